// What every adapter must do with a turn.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import { ACP_AGENTS, EXTRA_IDS } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { allAgents } from "../../support/each-agent.ts";
import { agentSettings } from "../../support/homes.ts";
import { AGENTS_FOLDER, EXTRA_FOLDER } from "../../support/programs.ts";
import { waitFor } from "../../support/world.ts";

allAgents(
  ({ agent, isWhole, world, start, shared }) => {
    test("finds the binary and its version", async () => {
      const folder = EXTRA_IDS.includes(agent) ? EXTRA_FOLDER : AGENTS_FOLDER;
      const pinned = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).dependencies;
      const adapters = await world().api.adapters();
      const found = adapters.find(({ id }) => id === agent);
      expect(found).toMatchObject({ available: true, isDefault: true });
      expect(Object.values(pinned)).toContain(found?.version);
      expect(adapters.filter(({ available }) => available)).toHaveLength(1);
    });

    test.runIf(isWhole)("runs a first prompt, and reports model, mode and token use", async () => {
      const chat = await Chat.launch(world(), agent, { prompt: "say:hello" });
      await chat.replied("hello");
      expect((await chat.items()).map((item) => [item.kind, "text" in item && item.text])).toEqual([
        ["user", "say:hello"],
        ["assistant", "hello"],
      ]);
      const session = await chat.sessionWhere("token use", ({ usage }) => usage.contextTokens && usage.contextWindow);
      expect(session).toMatchObject({
        adapter: agent,
        cwd: chat.cwd,
        firstPrompt: "say:hello",
        branch: expect.any(String),
      });
      expect(session.model).toBeTruthy();
      // Asking a CLI about itself must never become a prompt.
      expect(world().model.requests.map(({ prompts }) => prompts)).toEqual([["say:hello"]]);
      expect(["ask", "edit"]).toContain(session.permissionMode);
      expect(isAlive(session.pid!)).toBe(true);
      expect((await world().api.session(session.conversationId!)).sessionId).toBe(chat.id);
    });

    test("streams text, which the saved item then replaces", async () => {
      const chat = await shared();
      await chat.hold("stream");
      expect((await chat.items()).at(-1)).toMatchObject({ kind: "assistant", provisional: true });
      expect(await chat.session()).toMatchObject({ state: "busy", step: "Writing" });
      world().model.release("stream");
      await chat.replied("released stream");
      const replies = (await chat.items()).filter((item) => item.kind === "assistant" && item.text.includes("stream"));
      expect(replies).toEqual([expect.objectContaining({ text: "holding stream\n\nreleased stream" })]);
    });

    test("shows thinking", async () => {
      const chat = await shared();
      await chat.send("think:tea");
      await chat.replied("tea");
      const last = (await chat.items()).slice(-3);
      expect(last.map(({ kind }) => kind)).toEqual(["user", "thinking", "assistant"]);
      expect(last[1]).toMatchObject({ text: expect.stringContaining("Thinking about tea") });
    });

    test("runs an allowed command, and shows its output", async () => {
      const chat = await shared();
      await chat.send("run:touch allowed && echo 4'4'2");
      const request = await chat.request("approval");
      expect(request.tool?.input).toContain("touch allowed && echo 4'4'2");
      expect(request.options.map(({ id }) => id)).toEqual(expect.arrayContaining(["allow", "deny"]));
      expect((await chat.session()).state).toBe("waiting");
      expect(chat.has("allowed")).toBe(false);
      await world().api.answer(request.id, { option: "allow" });
      expect(await chat.tool("touch allowed")).toMatchObject({
        status: "done",
        output: expect.stringContaining("442"),
      });
      await chat.until("idle");
      expect(chat.has("allowed")).toBe(true);
      await expect(world().api.answer(request.id, { option: "deny" })).rejects.toMatchObject({
        code: "already_answered",
      });
    });

    test("does not run a denied command", async () => {
      const chat = await shared();
      await chat.send("run:touch denied");
      await world().api.answer((await chat.request("approval")).id, { option: "deny" });
      expect(await chat.tool("touch denied")).toMatchObject({ status: "denied" });
      await chat.until("idle");
      await chat.say("after the denial");
      expect(chat.has("denied")).toBe(false);
    });

    test("shows a command that fails", async () => {
      const chat = await shared();
      await chat.send("run:touch no-such-folder/file");
      await world().api.answer((await chat.request("approval")).id, { option: "allow" });
      expect(await chat.tool("no-such-folder")).toMatchObject({
        status: "failed",
        output: expect.stringContaining("No such file"),
      });
      await chat.until("idle");
    });

    test("shows a model error, and goes on", async () => {
      const chat = await shared();
      await chat.send("fail:400");
      await chat.item(
        "the error",
        (item) => item.kind === "notice" && item.level === "error" && item.text.includes("400"),
      );
      await chat.until("idle");
      await chat.say("after the error");
    });

    test("interrupts a turn", async () => {
      const chat = await shared();
      await chat.hold("cut");
      await world().api.interrupt(chat.id);
      await chat.until("idle");
      await chat.say("after the interrupt");
      expect((await chat.items()).filter(({ provisional }) => provisional)).toEqual([]);
      expect((await chat.texts("user")).slice(-2)).toEqual(["hold:cut", "say:after the interrupt"]);
    });

    test.runIf(isWhole)("closes, keeps the items, and resumes with the history under the same id", async () => {
      const chat = await start();
      await chat.say("before");
      const [{ pid, conversationId }, items] = await Promise.all([chat.session(), chat.items()]);
      await chat.close();
      expect(isAlive(pid!)).toBe(false);
      const saved = await chat.session();
      expect([saved.state, saved.pid, saved.exit]).toEqual(["saved", undefined, undefined]);
      expect(await chat.items()).toEqual(items);

      const resumed = await Promise.all(
        [chat.id, conversationId!].map((sessionId) => world().api.resume({ sessionId })),
      );
      expect(resumed.map(({ sessionId }) => sessionId)).toEqual([chat.id, chat.id]);
      await chat.say("after");
      expect(chat.modelSaw("say:after")).toEqual(["say:before", "say:after"]);
      expect((await chat.session()).conversationId).toBe(conversationId);
      expect((await chat.items()).slice(0, items.length)).toEqual(items);
      expect(await chat.texts("assistant")).toEqual(["before", "after"]);
    });

    test.runIf(isWhole)("resumes a session in which nothing was said", async () => {
      const chat = await start();
      await chat.close();
      await chat.say("at last");
      expect(await chat.texts("user")).toEqual(["say:at last"]);
    });

    test.runIf(isWhole)(
      "twin-start: two sessions begun together in one folder each get their own messages",
      async () => {
        const cwd = await world().project();
        const twins = await Promise.all(
          ["left", "right"].map((word) => Chat.launch(world(), agent, { cwd, prompt: `say:${word}` })),
        );
        await Promise.all([twins[0]!.replied("left"), twins[1]!.replied("right")]);
        await Promise.all([twins[0]!.say("left again"), twins[1]!.say("right again")]);
        expect(await twins[0]!.texts("assistant")).toEqual(["left", "left again"]);
        expect(await twins[1]!.texts("assistant")).toEqual(["right", "right again"]);
        expect(twins[1]!.modelSaw("say:right again")).toEqual(["say:right", "say:right again"]);
      },
    );

    test.runIf(isWhole)("the same start id gives the same session, and its prompt once", async () => {
      const body = { id: "once", adapter: agent, cwd: await world().project(), prompt: "say:only once" };
      const [first, second] = await Promise.all([world().api.start(body), world().api.start(body)]);
      const chat = new Chat(world(), first.sessionId, body.cwd);
      await chat.replied("only once");
      expect([second.sessionId, (await world().api.start(body)).sessionId]).toEqual([chat.id, chat.id]);
      await chat.say("next");
      expect(chat.modelSaw("say:next")).toEqual(["say:only once", "say:next"]);
    });

    test.runIf(isWhole)(
      "starts in the mode and with the model that were asked for, and edits no settings",
      async () => {
        const cwd = await world().project();
        const { models, modes } = await world().api.choices((await shared()).id);
        const permissionMode = modes.includes("edit") ? "edit" : "yolo";
        const { id: model, efforts } = models.at(-1)!;
        const before = agentSettings(world().home);
        const chat = await start({ cwd, model, effort: efforts[0] ?? "low", permissionMode });
        await chat.send("write:made.txt");
        await waitFor("the file", () => chat.has("made.txt"));
        expect(await chat.tool("made.txt")).toMatchObject({
          status: "done",
          added: 1,
          diff: expect.stringContaining("+hello"),
        });
        // An agent with several providers puts one's name before the model's.
        expect(world().model.requests.at(-1)?.model).toBe(model.split("/").at(-1));
        expect(await chat.session()).toMatchObject({ permissionMode, model });
        await chat.close();
        expect(agentSettings(world().home)).toEqual(before);
      },
    );

    test.runIf(isWhole)("leaves nothing of a launch behind", async () => {
      const { codetapHome } = world();
      const files = (): string[] => ["launches", "run"].flatMap((folder) => readdirSync(join(codetapHome, folder)));
      const before = files();
      await (await start()).close();
      expect(files()).toEqual(before);
    });
  },
  { also: ["opencode", ...ACP_AGENTS], briefly: ["copilot"] },
);
