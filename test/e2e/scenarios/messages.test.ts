import { expect, test } from "vitest";
import { ACP_AGENTS } from "../../support/agents.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { waitFor } from "../../support/world.ts";

const ODD_TEXTS = {
  "many lines": Array.from({ length: 40 }, (_, line) => (line % 7 === 6 ? "" : `  line ${line}`)).join("\n"),
  "Japanese with emoji": "これはテストです 👩‍👩‍👧 🎉 naïve e\u0301",
  "100 KB": Array.from({ length: 10_000 }, (_, word) => `word${word + 10_000}${word % 20 === 19 ? "\n" : " "}`).join(
    "",
  ),
  "a final backslash": "the path is C:\\temp\\",
  "a final @na": "please ask @na",
  "a leading !": "!touch shell-ran",
  "a leading --": "--help me with this",
  "a leading ?": "? what now",
  "a path": "/etc/hosts is a file",
  "tabs, quotes and tmux's own signs": "a\tb 'c' \"d\" $HOME #{pane_id} ~ ;",
};

const loosely = (text = ""): string => text.replace(/\s+/g, " ").trim();

eachAgent(
  ({ agent, world, start, shared }) => {
    const lastPrompts = (count: number) =>
      world()
        .model.requests.slice(-count)
        .map(({ prompts }) => prompts.at(-1)?.trim());

    test("same-process: the phone and the desk share one process and one conversation", async () => {
      const chat = await shared();
      const { pid } = await chat.session();
      await chat.hold("mid-turn");
      const desk = await chat.desk();
      await desk.waitFor("holding mid-turn");
      world().model.release("mid-turn");
      await chat.replied("released mid-turn");
      await chat.say("from-A");
      await desk.waitFor("say:from-A");
      await desk.submit("say:from-B");
      await chat.replied("from-B");
      expect(await chat.texts("user")).toEqual(["hold:mid-turn", "say:from-A", "say:from-B"]);
      expect(chat.modelSaw("say:from-B")).toEqual(["hold:mid-turn", "say:from-A", "say:from-B"]);
      await desk.close();
      expect(await chat.session()).toMatchObject({ pid, state: "idle" });
    });

    test("locked-phone: messages queued during a turn run one by one, in order, equal ones too", async () => {
      const chat = await shared();
      await chat.hold("queue");
      const texts = ["say:q1", "say:q2", "say:q2", "say:q3"];
      for (const text of texts) {
        const reason = text === texts[0] ? "Waiting for the turn to end" : "Waiting for the message before it";
        expect(await chat.send(text)).toMatchObject({ state: "queued", reason });
      }
      world().model.release("queue");
      await chat.replied("q3");
      expect(lastPrompts(4)).toEqual(texts);
      expect((await chat.texts("assistant")).slice(-4)).toEqual(["q1", "q2", "q2", "q3"]);
    });

    test("desk-draft: half a line at the desk is neither merged nor lost", async () => {
      const chat = await shared();
      const desk = await chat.desk();
      await desk.paste("say:half a li");
      await desk.waitFor("say:half a li");
      const sent = await chat.send("say:from afar");
      const { state } = await waitFor("the message to go, or to say why not", async () => {
        const message = await world().api.message(chat.id, sent.id);
        return (message.state === "delivered" || message.reason?.includes("draft at the desk")) && message;
      });
      if (state === "delivered") await chat.replied("from afar");
      await desk.waitFor("say:half a li");
      await desk.submit("ne, now whole");
      await Promise.all([chat.replied("half a line, now whole"), chat.replied("from afar")]);
      expect((await chat.texts("user")).slice(-2).toSorted()).toEqual(["say:from afar", "say:half a line, now whole"]);
      await desk.close();
    });

    test.skipIf(FACTS[agent].hasNoUi)(
      "stop: by the phone and by Escape, before and after the first word, with no old prompt glued on",
      async () => {
        const chat = await shared();
        const desk = await chat.desk();
        const stops = { phone: () => world().api.interrupt(chat.id), desk: () => desk.stopTurn(FACTS[agent].stopKeys) };
        for (const [who, stop] of Object.entries(stops)) {
          await chat.hold(`${who} late`);
          await stop();
          await chat.until("idle");
          await chat.say(`next after ${who} late`);

          await chat.send(`mute:${who} early`);
          await waitFor("the model call", () => chat.modelSaw(`mute:${who} early`));
          await desk.waitFor(/esc (to )?(interrupt|cancel)/);
          await stop();
          await chat.until("idle");
          await chat.say(`next after ${who} early`);
          expect(lastPrompts(1)).toEqual([`say:next after ${who} early`]);
        }
        expect(await desk.screen()).not.toContain("stashed");
        await desk.close();
      },
    );

    test("stop: a command is shown as running exactly as long as it runs", async () => {
      const chat = await shared();
      await chat.send("run:while test ! -e stop-now; do touch beat; sleep 0.1; done");
      await world().api.answer((await chat.request("approval")).id, { option: "allow" });
      await waitFor("the command to run", () => chat.has("beat"));
      expect((await chat.sessionWhere("the step", ({ step }) => step?.includes("stop-now"))).state).toBe("busy");
      await world().api.interrupt(chat.id);
      await chat.until("idle");
      const isRunning = async () =>
        (await world().sandbox.run(["sh", "-c", "rm -f beat; sleep 0.5; test -e beat"], { cwd: chat.cwd })).code === 0;
      const isShown = async () =>
        (await chat.items()).some((item) => item.kind === "tool" && item.status === "running");
      await waitFor("the timeline to tell the truth", async () => (await isRunning()) === (await isShown()));
      world().sandbox.writeFile(`${chat.cwd}/stop-now`, "");
      await waitFor("the command to show as ended", async () => !(await isShown()));
      await chat.until("idle");
    });

    test("a lapsed sign-in holds the queue until the user says go on", async () => {
      const chat = await start();
      await chat.hold("before the failure");
      await chat.send("fail:403");
      const kept = await chat.send("say:not burnt");
      world().model.release("before the failure");
      const request = await chat.request("dialog", "queued messages wait");
      await chat.message(kept, "queued", "waits for you");
      await world().api.answer(request.id, { option: "continue" });
      await chat.replied("not burnt");
    });

    test("a message goes while a subagent works in the background, or waits for the turn that it is part of", async () => {
      const chat = await start();
      await chat.send("sub:mute:child");
      await waitFor("the subagent's call", () => world().model.subagentRequests.length);
      await chat.send("say:meanwhile");
      if (!FACTS[agent].waitsForSubagents)
        await chat.sessionWhere("the end of its turn", ({ lastTurn }) => lastTurn?.summary === "meanwhile");
      await world().api.interrupt(chat.id);
      await world().api.release(chat.id);
      await chat.replied("meanwhile");
    });

    test("odd-text: each reaches the model as one prompt in the user's own voice", async () => {
      const chat = await start();
      for (const [name, text] of Object.entries(ODD_TEXTS)) {
        const calls = world().model.requests.length;
        await chat.message(await chat.send(text), "delivered");
        await waitFor(`the model to get ${name}`, () => world().model.requests.length > calls);
        await chat.until("idle");
        const { prompts, body } = world().model.requests.at(-1)!;
        expect(loosely(prompts.at(-1)).normalize(), name).toBe(loosely(text).normalize());
        expect(JSON.stringify(body), name).not.toContain("<pasted_content id");
        expect(world().model.requests, name).toHaveLength(calls + 1);
      }
      expect(chat.has("shell-ran")).toBe(false);
      await waitFor(
        "every reply to be saved",
        async () => (await chat.texts("assistant")).length === Object.keys(ODD_TEXTS).length,
      );
      expect((await chat.items()).filter(({ kind }) => kind === "user")).toHaveLength(Object.keys(ODD_TEXTS).length);
    });

    test("text is never a command when it is sent as text", async () => {
      const chat = await shared();
      const { conversationId } = await chat.session();
      await chat.message(await world().api.send(chat.id, { id: "literal", text: "/clear", as: "text" }), "delivered");
      await waitFor("the model to get it", () => lastPrompts(1)[0]?.endsWith("/clear"));
      expect((await chat.until("idle")).conversationId).toBe(conversationId);
    });

    test.each([429, 500])("api-trouble: %i shows as a retry or a failure, with the reason", async (status) => {
      const chat = await shared();
      await chat.send(`fail:${status}`);
      await waitFor("a word about it", async () => {
        const last = (await chat.items()).at(-1);
        const said =
          (await chat.session()).trouble ?? (last?.kind === "notice" && last.level === "error" ? last.text : "");
        return new RegExp(`${status}|rate limit|call failed|high demand`).test(said);
      });
      await world().api.interrupt(chat.id);
      expect((await chat.until("idle")).trouble).toBeUndefined();
      await chat.say(`after ${status}`);
    });
  },
  { also: ["opencode", ...ACP_AGENTS] },
);
