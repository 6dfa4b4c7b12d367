// What Copilot CLI and Qwen Code do beyond the shared suites: trust, sign-in, our tools, runs, tasks, moves and search.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { RunResult } from "../../../src/protocol/run.ts";
import { ACP_AGENTS, named } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { expectNoAgent, json, printed, refusal } from "../../support/commands.ts";
import { describeAgents } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { agentSettings } from "../../support/homes.ts";
import { callTool } from "../../support/mcp.ts";
import { Job, textOf } from "../../support/tasks.ts";
import { waitFor } from "../../support/world.ts";

/** A project's own hooks, which each agent runs over ACP without asking. */
const PROJECT_HOOKS = {
  ".github/hooks/h.json": { version: 1, hooks: { userPromptSubmitted: [{ type: "command", bash: "touch hook-ran" }] } },
  ".qwen/settings.json": { hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "touch hook-ran" }] }] } },
};

describeAgents(
  ACP_AGENTS.map(named),
  ({ agent, displayName, world, start }) => {
    test("new-folder: its hooks wait for the user's trust, the prompt goes once, and only CodeTap remembers", async () => {
      const cwd = await world().project(undefined, { trusted: false });
      for (const [name, hooks] of Object.entries(PROJECT_HOOKS))
        world().sandbox.writeFile(join(cwd, name), JSON.stringify(hooks));
      const before = agentSettings(world().home);
      expect(await refusal(world(), 1, ["run", "--adapter", agent, "hi"], { cwd })).toContain("--trust");
      const chat = await Chat.launch(world(), agent, { cwd, prompt: "say:trusted" });
      const { id } = await chat.request("dialog", "trust");
      await world().killDaemon();
      await world().startDaemon();
      expect(chat.has("hook-ran")).toBe(false);
      await world().api.answer(id, { option: "always" });
      await chat.replied("trusted");
      expect([chat.modelSaw("say:trusted"), chat.has("hook-ran")]).toEqual([["say:trusted"], true]);
      await chat.close();
      await chat.say("not asked again");
      expect(agentSettings(world().home)).toEqual(before);
    });

    test("a subagent's words are its call's output, and no part of the reply", async () => {
      const chat = await start({ permissionMode: "yolo" });
      await chat.send("sub:think:from below");
      await chat.replied("done");
      expect([await chat.texts("assistant"), await chat.texts("thinking")]).toEqual([["done"], []]);
      expect(await chat.items()).toContainEqual(
        expect.objectContaining({ output: expect.stringContaining("from below") }),
      );
    });

    test("with no credential it says how to sign in", async () => {
      const env = {
        PATH: world().env.PATH!,
        HOME: await world().project(),
        XDG_CACHE_HOME: join(world().home, ".cache"),
      };
      const chat = await Chat.launch(world(), agent, { env, trust: true });
      expect((await chat.until("saved")).exit?.reason).toContain(`${displayName} is not signed in. Run \`${agent}`);
    });

    test("it has our tools: reading needs no approval, and it cannot start an agent that may never ask", async () => {
      await world().api.addAdapter({ id: "unknown", command: ["cat"] });
      const chat = await start({ permissionMode: "ask", env: { ...world().env, COPILOT_ALLOW_ALL: "true" } });
      await chat.send(callTool(agent, "list_sessions"));
      expect(await chat.tool("list_sessions")).toMatchObject({
        status: "done",
        output: expect.stringContaining(chat.id),
      });
      await chat.send(callTool(agent, "start_session", { prompt: "hi", adapter: "unknown" }));
      await world().api.answer((await chat.request("approval", "start_session")).id, { option: "allow" });
      expect(await chat.tool("start_session")).toMatchObject({
        output: expect.stringContaining("cannot know whether"),
      });
    });

    test("its modes do what they say, a chosen one holds through /clear, and no setting is saved", async () => {
      const chat = await start({ permissionMode: "yolo" });
      const before = agentSettings(world().home);
      await chat.send("run:touch unasked");
      expect(await chat.tool("unasked")).toMatchObject({ status: "done" });
      await chat.until("idle");
      await world().api.configure(chat.id, { permissionMode: "plan" });
      await chat.message(await chat.send("/clear"), "delivered");
      await chat.send("Go on.\nwrite:planned.txt");
      await chat.item("the refusal", (item) => item.kind === "tool" && item.status === "failed");
      expect([(await chat.until("idle")).permissionMode, chat.has("planned.txt")]).toEqual(["plan", false]);
      expect(agentSettings(world().home)).toEqual(before);
    });

    test("a reply that only reads like an error is a reply", async () => {
      const chat = await start();
      await chat.say("Error: 401 is what you would get");
      expect((await chat.session()).lastTurn).toMatchObject({ outcome: "completed" });
    });

    test("a run goes on by name, leaves no process, and is found by the search", async () => {
      const cwd = await world().project();
      const run = (...args: string[]): Promise<RunResult> =>
        json(world(), ["run", "--adapter", agent, "--name", "n", ...args], { cwd });
      const first = await run(...FACTS[agent].allowShell.ours, "run:touch by-run");
      expect([first.text, existsSync(join(cwd, "by-run"))]).toEqual(["done", true]);
      expect(await run("say:okapi")).toMatchObject({ sessionId: first.sessionId, text: "okapi" });
      expect(world().model.requests.at(-1)?.prompts).toEqual(["run:touch by-run", "say:okapi"]);
      await expectNoAgent(world());
      const found = await waitFor("the search", async () => (await world().api.sessions({ q: "okapi" })).sessions[0]);
      expect(found.sessionId).toBe(first.sessionId);
    });

    test("as a worker it gets a failed check back, and its task lands", async () => {
      const cwd = await world().project();
      const checks = ["test -f fixed.txt || { echo /clear; echo write:fixed.txt; exit 3; }"];
      const job = await Job.create(world(), { cwd, adapter: agent, unattended: true, brief: "write:made.txt", checks });
      expect(await job.until("ready")).toMatchObject({ returns: 1, report: "done" });
      await printed(world(), ["task", "land", job.id]);
      expect([textOf(cwd, "made.txt"), textOf(cwd, "fixed.txt")]).toEqual(["hello\n", "hello\n"]);
      await printed(world(), ["task", "remove", job.id]);
    });

    test("a session moves to it and away again, and each model gets the earlier words", async () => {
      const chat = await Chat.start(world(), "claude");
      await chat.say("word-one");
      for (const [adapter, earlier, word] of [
        [agent, "word-one", "word-two"],
        ["claude", "word-two", "word-three"],
      ] as const) {
        await printed(world(), ["move", chat.id, "--adapter", adapter]);
        await chat.say(word);
        expect(world().model.requests.at(-1)?.agent).toBe(adapter);
        expect(JSON.stringify(world().model.requests.at(-1)?.body)).toContain(`Agent: ${earlier}`);
        expect((await chat.session()).permissionMode).toBe("ask");
      }
    });
  },
  { agents: ["claude", ...ACP_AGENTS] },
);
