import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import { ACP_AGENTS } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { agentSettings } from "../../support/homes.ts";
import { waitFor } from "../../support/world.ts";

const SKILL = "---\nname: brew-tea\ndescription: Makes a pot of tea\n---\nWarm the pot first.\n";

/** An agent with several providers puts one's name before the model's. */
const ownName = (model: string): string | undefined => model.split("/").at(-1);

/** An agent may list its commands only a while after its start. */
function command({ world, id }: Chat, wanted: string): Promise<{ description: string }> {
  return waitFor(`/${wanted}`, async () => (await world.api.choices(id)).commands.find(({ name }) => name === wanted));
}

eachAgent(
  ({ agent, world, start, shared }) => {
    test.skipIf(FACTS[agent].lacksEditMode)(
      "switches model, effort and mode for the session, and leaves the user's defaults alone",
      async () => {
        const chat = await start();
        await chat.say("first");
        const before = agentSettings(world().home);
        const { models, modes } = await world().api.choices(chat.id);
        expect(modes).toEqual(expect.arrayContaining(["plan", "ask", "edit"]));
        const { id: model, efforts } = models.findLast(
          ({ id }) => ownName(id) !== world().model.requests.at(-1)?.model,
        )!;
        const effort = efforts.find((one) => one !== "none" && one !== "default") ?? "low";

        expect(await world().api.configure(chat.id, { model })).toMatchObject({ model });
        expect(await world().api.configure(chat.id, { effort })).toMatchObject({ model, effort });
        await chat.say("second");
        const request = world().model.requests.at(-1)!;
        expect(request.model).toBe(ownName(model));
        // An agent with no efforts has it on record only.
        expect(JSON.stringify(request.body).includes(`"effort":"${effort}"`)).toBe(efforts.length > 0);

        for (const permissionMode of ["plan", "ask", "edit"]) {
          expect(await world().api.configure(chat.id, { permissionMode })).toMatchObject({ permissionMode, model });
        }
        await chat.send("write:unasked.txt");
        await waitFor("the file", () => chat.has("unasked.txt"));
        await chat.until("idle");
        await expect(world().api.configure(chat.id, { permissionMode: "wild" })).rejects.toMatchObject({
          code: "bad_request",
        });
        expect(agentSettings(world().home)).toEqual(before);

        await chat.close();
        await chat.say("resumed");
        expect(world().model.requests.at(-1)?.model).toBe(ownName(model));
        expect(await chat.session()).toMatchObject({ permissionMode: "edit" });
      },
    );

    test.skipIf(FACTS[agent].hasNoUi)("desk-mode: a mode chosen at the desk holds, and shows", async () => {
      const chat = await shared();
      const { permissionMode: before } = await chat.session();
      const desk = await chat.desk();
      await desk.press("BTab");
      const { permissionMode } = await chat.sessionWhere(
        "the new mode",
        (session) => session.permissionMode !== before,
      );
      await chat.say("in the new mode");
      expect((await chat.session()).permissionMode).toBe(permissionMode);
      await desk.waitFor(
        permissionMode === "plan" ? (FACTS[agent].modeShows ?? /plan mode/i) : /accept edits on|auto-accept edits/,
      );
      await world().api.configure(chat.id, { permissionMode: before! });
      await desk.close();
    });

    test("clear: the same session follows the new conversation, and the old one is kept", async () => {
      const chat = await shared();
      await chat.say("old history");
      const old = await chat.session();
      await chat.message(await chat.send("/clear"), "delivered");
      await chat.say("new history");
      expect(chat.modelSaw("say:new history")).toEqual(["say:new history"]);
      expect(await chat.texts("assistant")).toEqual(["new history"]);
      const now = await chat.session();
      expect(now).toMatchObject({ sessionId: chat.id, pid: old.pid, firstPrompt: "say:new history" });
      expect(now.conversationId).not.toBe(old.conversationId);

      const left = await world().api.session(old.conversationId!);
      expect(left).toMatchObject({ state: "saved", firstPrompt: old.firstPrompt });
      expect(await new Chat(world(), left.sessionId, chat.cwd).texts("assistant")).toContain("old history");

      const desk = await chat.desk();
      expect(await desk.waitFor("say:new history")).not.toContain("old history");
      await desk.close();
    });

    test.runIf(FACTS[agent].resume)("/clear and /resume at the desk are followed", async () => {
      const chat = await start();
      await chat.say("chapter one");
      const first = (await chat.session()).conversationId!;
      const desk = await chat.desk();
      await desk.submit("/clear ");
      await chat.sessionWhere("the new conversation", ({ conversationId }) => conversationId !== first);
      await chat.say("chapter two");
      const { conversationId: second } = await chat.session();
      const left = await world().api.session(first);

      await desk.submit(FACTS[agent].resumesFromList ? "/resume " : `/resume ${first}`);
      if (FACTS[agent].resumesFromList) {
        await desk.waitFor("Chat Sessions");
        await desk.press("Down");
        await desk.waitFor(/❯ #2/);
        await desk.press("Enter");
      }
      await desk.waitFor("say:chapter one");
      await chat.until("idle");
      await chat.say("chapter one again");
      expect(chat.modelSaw("say:chapter one again")).toEqual(["say:chapter one", "say:chapter one again"]);
      expect(await chat.texts("assistant")).toEqual(["chapter one", "chapter one again"]);
      expect((await chat.session()).conversationId).toBe(first);
      expect((await world().api.session(left.sessionId)).sessionId).toBe(chat.id);
      expect((await world().api.session(second!)).state).toBe("saved");
      await desk.close();
    });

    test("compaction is followed, and doubles nothing", async () => {
      const chat = await start();
      // Gemini refuses a summary that is longer than what it replaces.
      await chat.say(`long ${Array.from({ length: 400 }, (_, word) => word * 7919).join(" ")}`);
      await chat.say("short");
      await command(chat, FACTS[agent].compact!.slice(1));
      await chat.send(FACTS[agent].compact!);
      await chat.item("the notice", (item) => item.kind === "notice" && /compact|compress/i.test(item.text));
      await chat.say("afterwards");
      expect((await chat.texts("assistant")).map((text) => text.slice(0, 5))).toEqual(["long ", "short", "after"]);
    });

    test("a skill is listed, and runs as a command", async () => {
      const cwd = await world().project();
      world().sandbox.writeFile(`${cwd}/${FACTS[agent].skills ?? `.${agent}/skills`}/brew-tea/SKILL.md`, SKILL);
      const chat = await start({ cwd, trust: FACTS[agent].asksTrustFor !== undefined || undefined });
      expect((await command(chat, "brew-tea")).description).toContain("pot of tea");
      await chat.message(await chat.send("/brew-tea"), "delivered");
      await waitFor("the model to get the skill", async () => {
        // Gemini asks before it loads one.
        for (const { id } of await chat.requests()) await world().api.answer(id, { option: "allow" });
        return JSON.stringify(world().model.requests.at(-1)?.body).includes("Warm the pot first");
      });
    });

    test.runIf(agent === "gemini")(
      "what a command prints only on the screen shows in the chat, and stays",
      async () => {
        const chat = await shared();
        await chat.send("/stats");
        const output = await waitFor("the output", async () =>
          (await chat.items())
            .flatMap((item) => (item.kind === "notice" ? item.text : []))
            .find((text) => text.startsWith("/stats\n") && text.includes("Wall Time")),
        );
        expect(output).not.toMatch(/[│╭─]| {12}/);
        await chat.say("after the stats");
        const end = [expect.stringMatching(/^\/stats\n/), "say:after the stats", "after the stats"];
        const texts = async (): Promise<unknown[]> =>
          (await chat.items()).slice(-3).map((item) => "text" in item && item.text);
        expect(await texts()).toEqual(end);
        await world().killDaemon();
        await world().startDaemon();
        await chat.until("idle");
        expect(await texts()).toEqual(end);
      },
    );

    test.runIf(agent === "gemini")("the model is told once of a denial that its agent has forgotten", async () => {
      const chat = await shared();
      await chat.send("run:touch unwanted");
      await world().api.answer((await chat.request("approval")).id, { option: "deny" });
      await chat.until("idle");
      await chat.say("something else");
      await chat.say("and more");
      const sent = JSON.stringify(world().model.requests.at(-1)?.body);
      expect(sent.match(/you tried `touch unwanted`\. The user denied that/g)).toHaveLength(1);
      expect((await chat.texts("user")).slice(-2)).toEqual(["say:something else", "say:and more"]);
    });

    test.runIf(agent === "codex")(
      "Stop ends its turn's command and no earlier one, whose row stays, also after a restart",
      async () => {
        const chat = await start({ permissionMode: "yolo" });
        const run = async (name: string, waitMs: number): Promise<number> => {
          const cmd = `echo $$ > ${name}; exec sleep 600`;
          await chat.send(`call:exec_command ${JSON.stringify({ cmd, yield_time_ms: waitMs })}`);
          return waitFor(name, () => Number(readFileSync(join(chat.cwd, name), "utf8")) || undefined);
        };
        const server = await run("server", 250);
        await chat.replied("done");
        for (const name of ["heard", "unheard"]) {
          const command = await run(name, 120_000);
          await chat.item("its row", (item) => item.kind === "tool" && item.summary.includes(`> ${name}`));
          if (name === "unheard") {
            await world().killDaemon();
            await world().startDaemon();
            await chat.until("busy");
          }
          await world().api.interrupt(chat.id);
          await waitFor(`the ${name} command to end`, () => !isAlive(command), { timeoutMs: 15_000 });
          expect((await chat.until("idle")).lastTurn).toMatchObject({ outcome: "interrupted" });
          await chat.tool(`> ${name}`);
        }
        expect(isAlive(server)).toBe(true);

        const rows = async (): Promise<string[]> =>
          (await chat.items()).flatMap((item) =>
            item.kind === "tool" && item.summary.includes("> server") ? `${item.status}: ${item.summary}` : [],
          );
        const running = ["running: echo $$ > server; exec sleep 600"];
        expect(await rows()).toEqual(running);
        await world().killDaemon();
        await world().startDaemon();
        await chat.until("idle");
        await waitFor("the server's row", async () => (await rows()).length > 0);
        expect(await rows()).toEqual(running);
        process.kill(server);
        await chat.tool("> server");
        expect(await rows()).toEqual([expect.stringMatching(/^failed: /)]);
      },
    );

    test.skipIf(FACTS[agent].keepsPickersToItself ?? FACTS[agent].hasNoUi)(
      "a picker opened at the desk is a dialog: nothing is typed into it, and the message waits",
      async () => {
        const chat = await shared();
        const desk = await chat.desk();
        await desk.submit("/model ");
        const { id, options, text = "" } = await chat.request("dialog");
        expect(options.length).toBeGreaterThan(2);
        expect(text).not.toMatch(/[│─]/);
        expect((await chat.session()).state).toBe("waiting");
        const message = await chat.send("say:after the picker");
        expect(message.state).toBe("queued");
        await world().api.answer(id, { option: "close" });
        await chat.replied("after the picker");
        expect(await chat.requests()).toEqual([]);
        await desk.close();
      },
    );
  },
  { also: ["opencode", ...ACP_AGENTS] },
);
