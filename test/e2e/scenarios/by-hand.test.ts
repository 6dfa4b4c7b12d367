import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { READY } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import type { Desk } from "../../support/desk.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { agentSettings } from "../../support/homes.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/world.ts";

eachAgent(({ agent, world, start }) => {
  async function byHand(cwd: string, ...args: string[]): Promise<Desk> {
    const desk = await world().terminal([agent, ...args], { cwd });
    await desk.waitFor(READY[agent]);
    return desk;
  }

  test("one-writer: a conversation that is open elsewhere is left alone, and not resumed unasked", async () => {
    const chat = await start();
    await chat.say("mine first");
    const { conversationId } = await chat.session();
    await chat.close();
    const desk = await byHand(chat.cwd, FACTS[agent].resume[0]!, conversationId!);
    await desk.waitFor("mine first");

    const refusal = { code: "open_elsewhere", message: expect.stringContaining("open in another") };
    await expect(world().api.resume({ sessionId: chat.id })).rejects.toMatchObject(refusal);
    await expect(chat.send("say:from afar")).rejects.toMatchObject(refusal);
    expect(await world().api.activeSessions()).toEqual([]);

    await desk.close();
    await waitFor("the other to have gone", () => world().api.resume({ sessionId: chat.id }));
    await chat.say("mine again");
  });

  test("with the hooks installed it shows as live, raises requests, and takes what answers it can", async () => {
    const cwd = await world().project();
    // As Codex is by default: on a daemon of its own.
    const config = join(world().home, ".codex/config.toml");
    const shared = readFileSync(config, "utf8").replace("daemon_auto_start = false", "daemon_auto_start = true");
    world().sandbox.writeFile(config, `thread_unload_delay_secs = 2\n${shared}`);
    const before = agentSettings(world().home);
    expect(await world().cli(["hooks", "install"])).toMatchObject({ code: 0, stdout: expect.stringContaining(agent) });

    const desk = await byHand(cwd);
    await desk.submit("run:touch asked");
    const [session] = await waitFor("a live session", async () => {
      const sessions = await world().api.activeSessions();
      return sessions.length > 0 && sessions;
    });
    expect(session).toMatchObject({ adapter: agent, cwd, byHand: true });
    const chat = new Chat(world(), session!.sessionId, cwd);
    const { takesAnswers, takesMessages } = FACTS[agent].byHand;
    const request = await chat.request(takesAnswers ? "approval" : "dialog", "touch asked");
    await (takesAnswers ? world().api.answer(request.id, { option: "allow" }) : desk.approve());
    await chat.replied("done");
    expect(chat.has("asked")).toBe(true);

    await world().killDaemon();
    await world().startDaemon();
    await desk.submit("say:still here");
    await chat.replied("still here");
    const { unreadSince, lastTurn } = await chat.session();
    expect(unreadSince).toBe(lastTurn?.startedAt);
    const message = await chat.send("say:from afar");
    await (takesMessages ? chat.replied("from afar") : chat.message(message, "failed", "its own terminal"));

    // Our own launches do not show a second time.
    const ours = await start({ cwd });
    await ours.say("ours");
    expect(await world().api.activeSessions()).toHaveLength(2);
    await ours.close();

    await desk.close();
    expect(await chat.until("saved")).toMatchObject({ unread: false });
    expect((await world().cli(["hooks", "uninstall"])).code).toBe(0);
    expect(agentSettings(world().home)).toEqual(before);
    expect(existsSync(join(world().codetapHome, "guests", agent))).toBe(false);
  });
});

test("installing keeps the user's settings, a broken file stays as it is, and a headless run is not held up", async () => {
  const world = await testWorld({ agents: ["claude", "gemini"] });
  const [claude, gemini] = [".claude", ".gemini"].map((folder) => join(world.home, folder, "settings.json")) as [
    string,
    string,
  ];
  const own = {
    statusLine: { type: "command", command: "echo my own line" },
    permissions: { defaultMode: "default" },
    hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "touch own-hook-ran" }] }] },
  };
  world.sandbox.writeFile(claude, JSON.stringify(own));
  world.sandbox.writeFile(gemini, '{ "security": oops }');

  const installed = await world.cli(["hooks", "install", "--json"]);
  expect(installed.code).toBe(1);
  expect(JSON.parse(installed.stdout)).toMatchObject([
    { adapter: "claude", ok: true },
    {
      adapter: "gemini",
      ok: false,
      message: expect.stringMatching(/Nothing was changed.*settings\.json is not valid JSON \(line 1/),
    },
  ]);
  expect(readFileSync(gemini, "utf8")).toBe('{ "security": oops }');

  const cwd = await world.project();
  await world.sandbox.output(["claude", "-p"], { cwd, input: "run:touch unasked" });
  // It is history, and was never live: one that was followed has ended, or still has to.
  const run = await waitFor("the run to be listed", async () => (await world.api.sessions()).sessions[0]);
  expect([run.state, run.exit]).toEqual(["saved", undefined]);

  const chat = await Chat.start(world, "claude");
  await chat.say("hello");
  expect(chat.has("own-hook-ran")).toBe(true);
  await waitFor("the user's status line", async () => (await world.tmux.screens()).join().includes("my own line"));
  await chat.sessionWhere("the cost, which comes by the status line", ({ usage }) => usage.costUsd);
});
