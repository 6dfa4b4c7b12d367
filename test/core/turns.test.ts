import { describe, expect, test } from "vitest";
import { Rig } from "./support/rig.ts";

test("an agent with no terminal, no files and no facet is a session, with its history in the journal", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ prompt: "hello" });
  expect(await chat.outcomeOf("first")).toMatchObject({
    outcome: "completed",
    summary: "echo: hello",
    messageId: "first",
  });
  expect(chat.session).toMatchObject({ state: "idle", hasTerminal: false, takesMessages: true, byHand: undefined });
  expect(() => rig.core.controls.terminal(chat.id)).toThrow("has no terminal");

  const { conversationId } = chat.session;
  await rig.settle(rig.core.sessions.close(chat.id));
  await rig.crash();
  expect(chat.session).toMatchObject({ state: "saved", lastTurn: { outcome: "completed" } });
  await chat.say("again");
  expect(chat.agent.launch.resume).toBe(conversationId);
  expect((await chat.items()).map((item) => "text" in item && item.text)).toEqual([
    "hello",
    "echo: hello",
    "again",
    "echo: again",
  ]);
  expect(chat.turns.map(({ messageId }) => messageId)).toEqual(["first", "again"]);
});

test.each([
  ["#fail", { outcome: "failed", reason: "The model is overloaded" }, "The turn failed"],
  [
    "#limit",
    { outcome: "limited", reason: "Resets at noon", resetsAt: expect.any(Number) },
    "The plan's limit was reached",
  ],
  ["#refuse", { outcome: "refused", reason: "No secrets in prompts" }, "A hook refused the prompt"],
  ["fine", { outcome: "completed", summary: "echo: fine" }, "Finished"],
])("%s is stored, shown and told as it ended", async (prompt, ending, title) => {
  const rig = await Rig.create();
  const chat = await rig.start();
  expect(await chat.say(prompt)).toMatchObject(ending);
  expect(rig.daemon.view.sessions[chat.id]).toMatchObject({ state: "idle", lastTurn: ending });
  await rig.clock.pass(1000);
  const words = "reason" in ending ? ending.reason : ending.summary;
  expect(rig.notices).toMatchObject([{ title: `project: ${title}`, body: expect.stringContaining(words) }]);
});

test("a turn that is typed at the desk counts, and a command is none", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  chat.agent.take("at the desk #fail");
  await rig.until("its end", () => chat.session.lastTurn?.endedAt);
  expect(await chat.say("/cost")).toBeUndefined();
  expect(chat.turns).toEqual([expect.objectContaining({ outcome: "failed" })]);
  expect(chat.turns[0]?.messageId).toBeUndefined();
});

test("nobody sees a message delivered and its session idle before the turn has ended", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.say("hello");
  const story = rig.daemon.changes.flatMap((change) => {
    if (change.type === "message" && change.message.state === "delivered") return "delivered";
    return change.type === "session" && change.session.lastTurn
      ? `${change.session.state} ${change.session.lastTurn.outcome}`
      : [];
  });
  expect([...new Set(story)].filter((line) => line !== "busy completed")).toEqual([
    "busy running",
    "delivered",
    "idle completed",
  ]);
});

test("a turn ends with its reply although work goes on in the background, and the next message goes", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  expect(await chat.say("#background")).toMatchObject({ outcome: "completed" });
  await rig.clock.pass(1000);
  expect([chat.session.state, rig.notices]).toEqual(["busy", []]);
  expect(await chat.say("next")).toMatchObject({ summary: "echo: next" });
});

test("an agent that never says how a turn ended has not completed it", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.send("#mute");
  await rig.clock.pass(4000);
  expect(chat.session).toMatchObject({ state: "busy", lastTurn: { outcome: "running" } });
  await rig.clock.pass(2000);
  expect(chat.session).toMatchObject({
    state: "idle",
    lastTurn: { outcome: "interrupted", reason: expect.stringContaining("without saying") },
  });
});

test("all that followed a message is found, however many tool calls it took", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.say("before");
  await chat.say("#tools:1010");
  await chat.say("after");
  const { items } = await rig.core.outcomes.withItems(chat.id, "#tools:1010");
  expect(items).toHaveLength(1011);
  expect(items.at(-1)).toMatchObject({ text: "echo: #tools:1010" });
});

test("a reply that was stopped stays, marked, through later turns and a restart", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold();
  await rig.settle(rig.core.controls.stop(chat.id));
  await chat.say("next");
  const kept = [
    { text: "#hold" },
    { kind: "assistant", text: "echo: ", interrupted: true },
    { text: "next" },
    { text: "echo: next" },
  ];
  expect(await chat.items()).toMatchObject(kept);
  await rig.settle(rig.core.sessions.close(chat.id));
  await rig.crash();
  expect(await chat.items()).toMatchObject(kept);
  expect(chat.turns.map(({ outcome }) => outcome)).toEqual(["interrupted", "completed"]);
});

describe("the end of an agent", () => {
  test("in a turn fails the turn, and is told once", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    expect(await chat.say("#die")).toMatchObject({
      outcome: "failed",
      cause: "agent_ended",
      reason: expect.stringContaining("Out of memory"),
    });
    await rig.clock.pass(1000);
    expect(rig.notices.map(({ title }) => title)).toEqual(["project: The agent ended unexpectedly"]);
  });

  test("that the user asked for with /exit is no fault", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    await chat.say("/exit");
    await rig.clock.pass(30_000);
    expect(rig.core.outbox.get(chat.id, "/exit").state).toBe("delivered");
    expect([chat.session.exit?.code, rig.notices]).toEqual([0, []]);
  });
});

describe("while no daemon runs", () => {
  test("each turn that ends gets its own outcome", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    await chat.hold("#fail");
    const { agent } = chat;
    await rig.crash(async () => {
      agent.goOn();
      await rig.clock.pass(100);
      agent.take("at the desk");
      await rig.clock.pass(100);
    });
    expect(chat.turns).toMatchObject([
      { outcome: "failed", messageId: "#hold #fail" },
      { outcome: "completed", summary: "echo: at the desk" },
    ]);
  });

  test("a turn that goes on is the same turn afterwards", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    await chat.hold();
    await rig.crash();
    await rig.clock.pass(60_000);
    expect(chat.session).toMatchObject({ state: "busy", lastTurn: { outcome: "running" } });
    chat.agent.goOn();
    await chat.reach("idle");
    expect(chat.turns).toMatchObject([{ outcome: "completed", summary: "echo: #hold" }]);
  });

  test("a turn whose end was saved has completed, although its agent has died since", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    await chat.hold();
    const { agent } = chat;
    rig.daemon.db.room = 0;
    agent.goOn();
    await rig.clock.pass(100);
    expect(chat.session.lastTurn?.outcome).toBe("running");
    await rig.crash(() => agent.exit({ code: null }));
    expect(chat.session).toMatchObject({ state: "saved", lastTurn: { outcome: "completed" } });
  });
});

test("turns go with their conversation", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.say("#fail");
  const { conversationId } = chat.session;
  chat.agent.listener?.({ type: "conversation", id: "cleared" });
  expect([chat.session.lastTurn, chat.turns]).toEqual([undefined, []]);
  expect(rig.core.catalog.session(conversationId!)).toMatchObject({ state: "saved", lastTurn: { outcome: "failed" } });
  chat.agent.listener?.({ type: "conversation", id: conversationId! });
  expect(chat.turns).toMatchObject([{ outcome: "failed" }]);
});

test("a turn gets its own outcome although the clock was set back before it, or during it", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.say("first");
  rig.clock.setBack(60_000);
  expect(await chat.say("#fail")).toMatchObject({ outcome: "failed" });
  await chat.hold("#limit");
  rig.clock.setBack(60_000);
  chat.agent.goOn();
  await chat.outcomeOf("#hold #limit");
  await rig.crash();
  await rig.clock.pass(10_000);
  expect(chat.turns.map(({ outcome }) => outcome)).toEqual(["completed", "failed", "limited"]);
  expect(chat.session.lastTurn?.outcome).toBe("limited");
});

test.each(["runs", "is down"])("work that finishes after its turn, while the daemon %s, is no turn", async (daemon) => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold();
  const { agent } = chat;
  const finish = async (): Promise<void> => {
    agent.goOn();
    await rig.clock.pass(1000);
    agent.finishLate();
  };
  await (daemon === "runs" ? finish() : rig.crash(finish));
  await rig.clock.pass(60_000);
  expect(chat.turns).toMatchObject([{ outcome: "completed", summary: "echo: #hold" }]);
});
