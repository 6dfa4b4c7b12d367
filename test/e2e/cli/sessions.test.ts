// The commands as a script uses them: no terminal.
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import type { OpenRequest } from "../../../src/protocol/request.ts";
import type { Session } from "../../../src/protocol/session.ts";
import { Chat } from "../../support/chat.ts";
import {
  closeAll,
  expectNoAgent,
  expectNothingRunning,
  json,
  newChat,
  printed,
  refusal,
} from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { sharedWorld } from "../../support/shared-world.ts";

eachAgent(({ world }) => {
  test("`send --wait` prints the reply to its own message, through a queue and an approval", async () => {
    const chat = await newChat(world(), ["--mode", "ask", "hold:first"]);
    const waiting = world().cli(["send", chat.id, "run:touch", "made", "--wait"]);
    await chat.item("the first turn", ({ kind }) => kind === "assistant");
    world().model.release("first");
    const { id } = await chat.request("approval");
    const inbox = await printed(world(), ["inbox"]);
    expect(inbox).toMatch(new RegExp(`touch made[^]*codetap answer ${id.slice(0, 8)} allow`));
    await printed(world(), ["answer", id.slice(0, 8), "allow"]);
    expect(await waiting).toMatchObject({ code: 0, stdout: "done\n" });
    expect(chat.has("made")).toBe(true);
    expect(await refusal(world(), 1, ["answer", id.slice(0, 8), "deny"])).toMatch(/already answered/i);

    const input = "two lines\nsay:from stdin\n";
    expect(await json(world(), ["send", chat.id, "-", "--wait"], { input })).toMatchObject({ text: "from stdin" });
    expect(chat.modelSaw(input.trim())).toBeDefined();
    const failed = await world().cli(["send", chat.id, "--wait", "fail:400"]);
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("scripted error 400") });
  });
});

describe("with two agents", () => {
  const world = sharedWorld({ agents: ["claude", "codex"] });
  const ids = async (args: string[], cwd?: string): Promise<string[]> =>
    (await json<Session[]>(world(), args, { cwd })).map(({ sessionId }) => sessionId);
  afterEach(() => closeAll(world()));

  test("`new` passes on its options, a prompt from stdin and the agent's own arguments", async () => {
    const cwd = await world().project("untrusted", { trusted: false });
    const options = ["--detach", "--adapter", "codex", "--model", "made-up", "--effort", "low", "--mode", "read-only"];
    const args = ["new", ...options, "--trust", "-", "--", "-c", 'developer_instructions="own argument"'];
    const chat = new Chat(world(), (await printed(world(), args, { cwd, input: "say:piped\n" })).trim(), cwd);
    await chat.replied("piped");
    expect(await chat.session()).toMatchObject({ cwd, model: "made-up", effort: "low", permissionMode: "ask" });
    expect(JSON.stringify(world().model.requests.at(-1)?.body)).toContain("own argument");
  });

  test("`new` says when the agent waits on a dialog", async () => {
    const cwd = await world().project("unknown", { trusted: false });
    const { code, stderr } = await world().cli(["new", "say:later"], { cwd });
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("codetap inbox") });
    expect(await printed(world(), ["inbox"])).toMatch(/trust[^]*codetap answer/i);
  });

  test("-a lists this project and -A all, with no colour in a pipe", async () => {
    const here = await Chat.start(world(), "claude");
    await here.say("listed");
    const there = await Chat.start(world(), "codex");
    expect(await ids(["-a"], join(here.cwd, ".git"))).toEqual([here.id]);
    expect(await ids(["-A"])).toEqual([there.id, here.id]);
    expect(await ids(["-A", "--adapter", "codex"])).toEqual([there.id]);
    expect(await printed(world(), ["-a"], { cwd: here.cwd })).toMatch(
      new RegExp(`^${here.id.slice(0, 8)}  claude  idle  project-\\d+ \\(main\\)  \\d+[sm]  [^\x1b]+\n$`),
    );
    expect(await printed(world(), ["-a"])).toContain("No live session in this project");

    const desk = await world().desk(["-A"]);
    expect(await desk.exitCode()).toBe(0);
    const coloured = await desk.tmux.run(["capture-pane", "-p", "-e", "-S", "-"]);
    await desk.close();
    expect(coloured).toMatch(/38;2;16;163;127m◎ codex[^]*38;2;217;119;87m✳ claude/);
  });

  test("`send` queues behind a turn, `interrupt` stops that turn, and `release` sends what waited", async () => {
    const chat = await Chat.start(world(), "claude");
    await chat.hold("stopped");
    expect(await printed(world(), ["send", chat.id, "--", "--not-an-option"])).toMatch(/^Queued. Waiting for the turn/);
    expect(await json(world(), ["interrupt", chat.id])).toEqual({ ok: true });
    await chat.until("idle");
    expect(chat.modelSaw("--not-an-option")).toBeUndefined();
    await printed(world(), ["release", chat.id]);
    await chat.replied("ok");
    expect(chat.modelSaw("--not-an-option")).toBeDefined();
    expect(await refusal(world(), 2, ["send", chat.id, "-"], { input: "" })).toContain("must not be empty");
    expect(await refusal(world(), 2, ["attach", chat.id])).toContain("needs a terminal");
  });

  test("`send --wait` outlasts a restart of the daemon, and fails when the agent ends", async () => {
    const chat = await Chat.start(world(), "claude");
    const holding = (name: string): Promise<unknown> =>
      chat.item(name, (item) => item.kind === "assistant" && item.text.includes(name));
    const first = world().cli(["send", chat.id, "--wait", "hold:restart"]);
    await holding("restart");
    await world().killDaemon();
    await world().startDaemon();
    world().model.release("restart");
    expect(await first).toMatchObject({ code: 0, stdout: expect.stringContaining("released restart") });

    const second = world().cli(["send", chat.id, "--wait", "hold:ending"]);
    await holding("ending");
    await chat.close();
    expect(await second).toMatchObject({ code: 1, stderr: expect.stringContaining("The session was closed") });
  });

  test("`answer` takes a choice, several replies, or a reason, and names the options", async () => {
    const chat = await Chat.start(world(), "claude");
    const answered = async (directive: string, kind: OpenRequest["kind"], ...args: string[]): Promise<string> => {
      await chat.send(directive);
      const { id } = await chat.request(kind);
      expect(await json(world(), ["inbox"])).toMatchObject([{ id, kind, sessionId: chat.id }]);
      expect(await refusal(world(), 2, ["answer", id, "maybe"])).toMatch(/no option "maybe". Choose one of: /);
      await printed(world(), ["answer", id, ...args]);
      await chat.until("idle");
      return world().model.requests.at(-1)!.toolResults.at(-1)!;
    };
    expect(await answered("ask", "question", "Blue")).toContain("Blue");
    const questions = [
      { header: "Size", question: "Size?", options: ["S", "L"] },
      { header: "Tops", question: "Tops?", options: ["Ham", "Egg", "Fig"], multiple: true },
    ];
    const replies = ["1=my own", "2=Ham", "2=Fig"].flatMap((reply) => ["--reply", reply]);
    expect(await answered(`ask:${JSON.stringify(questions)}`, "question", "submit", ...replies)).toMatch(
      /my own.*Ham.*Fig/s,
    );
    expect(await answered("run:touch no", "approval", "deny", "--text", "not today")).toContain("not today");
    expect(await printed(world(), ["inbox"])).toBe("Nothing is waiting for you.\n");
  });

  test("`stop` leaves the agents running, and `stop --all` ends them even with no daemon", async () => {
    const chats = [await Chat.start(world(), "claude"), await Chat.start(world(), "codex")];
    const pids = await Promise.all(chats.map(async (chat) => (await chat.session()).pid!));
    expect(await printed(world(), ["stop"])).toMatch(/has stopped. Agents left running: 2.*stop --all/);
    await expect(world().api.health()).rejects.toMatchObject({ code: "offline" });
    expect((await json<Session[]>(world(), ["-A"])).map(({ pid }) => pid)).toEqual(expect.arrayContaining(pids));
    expect(await json(world(), ["stop"])).toEqual({ stopped: true, agentsRunning: 2 });
    expect(await json(world(), ["stop"])).toEqual({ stopped: false, agentsRunning: 2 });

    await printed(world(), ["stop", "--all"]);
    expect(pids.filter(isAlive)).toEqual([]);
    await expectNothingRunning(world());
    await world().startDaemon();
    await expectNoAgent(world());
  });
});
