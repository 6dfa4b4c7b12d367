import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import type { Item } from "../../../src/protocol/item.ts";
import type { RunFailure, RunResult } from "../../../src/protocol/run.ts";
import { Chat } from "../../support/chat.ts";
import { expectNoAgent, json, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { agentSettings } from "../../support/homes.ts";
import { RunningTurn } from "../../support/running-turn.ts";
import type { RunOptions } from "../../support/sandbox.ts";
import { unasked } from "../../support/tasks.ts";
import { waitFor, type World } from "../../support/world.ts";

const NO_KEY = { ANTHROPIC_API_KEY: undefined, SCRIPTED_API_KEY: undefined, GEMINI_API_KEY: undefined };

function run(world: World, cwd: string, args: string[], options?: RunOptions): Promise<RunResult> {
  return json(world, ["run", ...args], { cwd, ...options });
}

async function failure(world: World, cwd: string, args: string[], options?: RunOptions): Promise<RunFailure> {
  const { code, stdout, stderr } = await world.cli(["run", "--output", "json", ...args], { cwd, ...options });
  expect(code, stdout + stderr).toBe(1);
  const failed = JSON.parse(stdout) as RunFailure;
  expect(stderr).toContain(`[${failed.code}]`);
  return failed;
}

function lastPrompts(world: World): string[] | undefined {
  return world.model.requests.at(-1)?.prompts.map((text) => text.trim());
}

eachAgent(({ agent, world }) => {
  test("a turn streams the same events for every agent, and the next turn's request holds it", async () => {
    const cwd = await world().project();
    const first = new RunningTurn(world(), cwd, ["--name", "thread", "run:touch denied"]);
    expect(await first.exit()).toBe(0);
    const types = ["start", "tool_start", "tool_end", "message_start", "text_delta", "message_end", "result"];
    expect(first.events.map(({ type }) => type)).toEqual(types);
    const { sessionId, conversationId, ...result } = await first.event("result");
    const denied = [{ category: "shell", summary: "touch denied", status: "denied" }];
    expect(result).toMatchObject({ adapter: agent, text: "done", toolCalls: denied, deniedTools: denied });
    expect(existsSync(join(cwd, "denied"))).toBe(false);

    const prompt = "日本語 🙂 --help\nsay:second";
    const second = await run(world(), cwd, ["--name", "thread"], { input: `${prompt}\n` });
    expect(second).toMatchObject({ sessionId, conversationId, text: "second", toolCalls: [] });
    expect(second.usage).toMatchObject({ contextTokens: 12_020 });
    // The first turn called the model twice, and the second must not count those calls.
    expect(second.usage.inputTokens).toBeLessThan(result.usage.inputTokens!);
    if (FACTS[agent].tellsCost) expect(second.usage.costUsd).toBeCloseTo(result.usage.costUsd! / 2, 4);
    expect(lastPrompts(world())).toEqual(["run:touch denied", prompt]);

    const { items } = await json<{ items: Item[] }>(world(), ["show", sessionId]);
    expect(items.filter(({ kind }) => kind === "tool")).toMatchObject([{ id: result.toolCalls[0]?.id }]);
    await expectNoAgent(world());
  });
});

eachAgent(({ agent, world, start }) => {
  test("--continue and --resume go on, text is the reply alone, and a mode lets tools run", async () => {
    const cwd = await world().project();
    const before = agentSettings(world().home);
    expect(await failure(world(), cwd, ["--continue", "hi"])).toMatchObject({ code: "not_found" });
    const first = await run(world(), cwd, ["--mode", "edit", `write:${join(cwd, "a.txt")}`]);
    expect(first).toMatchObject({ toolCalls: [{ status: "done", added: 1 }], deniedTools: [] });
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("hello\n");
    const second = await world().cli(["run", "--continue", "--model", "made-up-model", "say:two"], { cwd });
    expect(second).toMatchObject({ code: 0, stdout: "two\n" });
    expect(world().model.requests.at(-1)?.model).toBe("made-up-model");

    // From another folder, with the agent's default model, and with fewer rights than the conversation had.
    const args = ["--resume", first.conversationId!, "--model", agent, "--mode", "ask", `write:${join(cwd, "b.txt")}`];
    const third = await run(world(), world().home, args);
    expect([third.deniedTools.length, existsSync(join(cwd, "b.txt"))]).toEqual([1, false]);
    expect(lastPrompts(world())).toHaveLength(3);
    expect(world().model.requests.at(-1)?.model).not.toBe("made-up-model");
    expect(agentSettings(world().home)).toEqual(before);
  });

  test("each failure has its own code, and one before the turn leaves no session", async () => {
    const cwd = await world().project(undefined, { trusted: false });
    const before = agentSettings(world().home);
    const untrusted = await failure(world(), cwd, ["say:hi"]);
    expect(untrusted).toEqual({ code: "untrusted_folder", error: expect.stringContaining("--trust") });
    expect(await failure(world(), cwd, ["--resume", "nothing", "hi"])).toMatchObject({ code: "not_found" });
    expect(await failure(world(), cwd, ["--trust", "hi", "--", "--unheard-of"])).toMatchObject({
      code: "agent_failed",
      error: expect.stringContaining("unheard-of"),
    });
    expect(await refusal(world(), 2, ["run"], { cwd })).toContain("no prompt");
    expect((await world().api.sessions({ cwd })).sessions).toEqual([]);

    expect(await failure(world(), cwd, ["--trust", "hi"], { env: NO_KEY })).toMatchObject({ code: "not_signed_in" });
    const failed = await failure(world(), cwd, ["--trust", "--mode", "edit", "--name", "n", "fail:400"]);
    expect(failed).toMatchObject({ code: "api_error", error: expect.stringContaining("scripted error 400") });
    expect(await run(world(), cwd, ["--name", "n", "say:again"])).toMatchObject({
      sessionId: failed.sessionId,
      text: "again",
    });
    expect(await failure(world(), cwd, ["--name", "n", "--timeout", "0.5", "mute:never"])).toMatchObject({
      code: "timeout",
    });
    expect(agentSettings(world().home)).toEqual(before);
    await expectNoAgent(world());
  });

  test("a run shows while it goes, outlives a daemon, and holds its conversation until it ends", async () => {
    const cwd = await world().project();
    const turn = new RunningTurn(world(), cwd, ["--name", "kept", "hold:crash"]);
    const chat = new Chat(world(), (await turn.event("start")).sessionId, cwd);
    await waitFor("the model call", () => chat.modelSaw("hold:crash"));
    const { pid } = await chat.sessionWhere(
      "it to be a live run",
      ({ headless, state }) => headless && state === "busy",
    );
    await chat.item("its prompt", (item) => item.kind === "user" && item.text === "hold:crash");
    await expect(world().api.attachment(chat.id)).rejects.toThrow("script");
    if (FACTS[agent].streamsHeadless) await turn.event("text_delta");

    await world().killDaemon();
    await waitFor("the run to start a daemon", () => chat.session());
    const next = new RunningTurn(world(), cwd, ["--name", "kept", "say:next"]);
    await world().api.resume({ sessionId: chat.id });
    expect(await world().api.activeSessions()).toMatchObject([{ sessionId: chat.id, pid, headless: true }]);
    world().model.release("crash");
    expect(await turn.exit()).toBe(0);
    expect(turn.text).toBe("holding crash\n\nreleased crash");
    expect(await next.event("result")).toMatchObject({ sessionId: chat.id, text: "next" });
    expect(lastPrompts(world())).toEqual(["hold:crash", "say:next"]);
  });

  test("a message from the phone waits for a run, which the phone can stop", async () => {
    const cwd = await world().project();
    const turn = new RunningTurn(world(), cwd, ["mute:phone"]);
    const chat = new Chat(world(), (await turn.event("start")).sessionId, cwd);
    await waitFor("the model call", () => chat.modelSaw("mute:phone"));
    expect(await chat.send("say:from the phone")).toMatchObject({ state: "queued" });
    await world().api.interrupt(chat.id);
    expect([await turn.exit(), (await turn.event("error")).code]).toEqual([1, "cancelled"]);
    await world().api.release(chat.id);
    await chat.replied("from the phone");
  });

  test("closing a run's session keeps the message that waited, and does not send it", async () => {
    const cwd = await world().project();
    const turn = new RunningTurn(world(), cwd, ["mute:closed"]);
    const chat = new Chat(world(), (await turn.event("start")).sessionId, cwd);
    await waitFor("the model call", () => chat.modelSaw("mute:closed"));
    const message = await chat.send("say:unasked");
    await chat.close();
    expect(await turn.exit()).toBe(1);
    // This waits behind whatever follows the run's end.
    await chat.close();
    expect(await world().api.message(chat.id, message.id)).toMatchObject({
      state: "queued",
      reason: expect.stringContaining("waits for you"),
    });
  });

  test("a name whose conversation the agent has deleted begins a new one", async () => {
    const cwd = await world().project();
    const first = await run(world(), cwd, ["--name", "monthly", "say:old"]);
    const files = readdirSync(join(world().home, `.${agent}`), { recursive: true, encoding: "utf8" });
    for (const file of files
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => join(world().home, `.${agent}`, name)))
      if (file.includes(first.conversationId!.slice(0, FACTS[agent].idInFileName))) rmSync(file);
    expect((await run(world(), cwd, ["--name", "monthly", "say:new"])).sessionId).not.toBe(first.sessionId);
    expect(lastPrompts(world())).toEqual(["say:new"]);
  });

  test.runIf(FACTS[agent].hasBackgroundSubagents)(
    "a run in a live session does not wait for its background work",
    async () => {
      const chat = await start();
      await chat.send("sub:mute:background");
      await waitFor("the subagent's call", () => world().model.subagentRequests.length);
      expect(await run(world(), chat.cwd, ["--resume", chat.id, "say:in between"])).toMatchObject({
        text: "in between",
      });
      expect((await chat.session()).state).toBe("busy");
    },
  );

  test.each(["SIGINT", "SIGKILL"] as const)("%s of the command ends all that the agent started", async (signal) => {
    const cwd = await world().project();
    world().sandbox.writeFile(
      join(cwd, "spawn.sh"),
      "(sleep 600 >/dev/null 2>&1 & echo $! >orphan)\necho $$ >child\nexec sleep 600\n",
    );
    const { ours, own } = FACTS[agent].allowShell;
    const turn = new RunningTurn(world(), cwd, [...ours, unasked(agent, "sh spawn.sh"), ...own]);
    const pidIn = (name: string): Promise<number> =>
      waitFor(name, () => Number(readFileSync(join(cwd, name), "utf8")) || false);
    const pids = [await pidIn("child"), await pidIn("orphan"), (await world().api.activeSessions())[0]!.pid!];
    await turn.event("tool_start");
    // Only /proc tells whose an orphan is.
    if (process.platform !== "linux") process.kill(pids[1]!);
    turn.child.kill(signal);
    expect(await turn.exit()).toBe(signal);
    if (signal === "SIGKILL")
      await waitFor("the run to end", async () => (await world().api.activeSessions()).length === 0);
    else expect(await turn.event("error")).toMatchObject({ code: "cancelled", toolCalls: [{ category: "shell" }] });
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test("one-writer: a run on a live conversation goes into that session, and cancels only its own turn", async () => {
    const chat = await start({ permissionMode: "ask" });
    await chat.say("at the desk");
    const { pid, conversationId } = await chat.session();
    const into = (...args: string[]): string[] => ["--resume", conversationId!, ...args];

    const turn = new RunningTurn(world(), chat.cwd, into("--mode", "ask", "run:touch asked"));
    await turn.event("notice");
    await world().api.answer((await chat.request("approval")).id, { option: "allow" });
    expect(await turn.event("result")).toMatchObject({
      sessionId: chat.id,
      text: "done",
      toolCalls: [{ status: "done" }],
    });
    expect([turn.events[0], turn.text]).toMatchObject([{ live: true }, "done"]);
    expect(chat.modelSaw("run:touch asked")).toEqual(["say:at the desk", "run:touch asked"]);
    for (const change of [
      ["--mode", "edit"],
      ["--model", "other"],
    ])
      expect(await failure(world(), chat.cwd, into(...change, "hi"))).toMatchObject({ code: "conflict" });

    // Behind somebody else's turn, a time-out takes back only its message.
    await chat.hold("theirs");
    expect(await failure(world(), chat.cwd, into("--timeout", "0.5", "say:late"))).toMatchObject({ code: "timeout" });
    const own = new RunningTurn(world(), chat.cwd, into("hold:ours"));
    await own.event("start");
    world().model.release("theirs");
    // What is only on the screen is not exact, so a script gets it when the reply ends.
    if (FACTS[agent].streamsOnScreen)
      await chat.item("the stream", (item) => "text" in item && item.text === "holding ours");
    else await own.event("text_delta");
    own.child.kill("SIGINT");
    expect(await own.event("error")).toMatchObject({ code: "cancelled" });
    expect(own.text.trim()).toBe("holding ours");
    await chat.replied("released theirs");

    expect(await failure(world(), chat.cwd, into("fail:400"))).toMatchObject({ code: "api_error" });
    expect(chat.modelSaw("say:late")).toBeUndefined();
    expect(await world().api.activeSessions()).toMatchObject([{ sessionId: chat.id, pid }]);
  });
});
