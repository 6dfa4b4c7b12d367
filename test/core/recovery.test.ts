import { expect, test } from "vitest";
import { Rig } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

test("a request keeps its id and its age across a crash, and only the first answer counts", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ prompt: "#ask" });
  await chat.reach("waiting");
  const asked = chat.requests;
  await rig.crash(() => rig.clock.pass(5000));
  expect(chat.requests).toEqual(asked);
  const answers = ["allow", "deny"].map((option) => rig.core.controls.answer(asked[0]!.id, { option }));
  expect(await Promise.allSettled(answers)).toMatchObject([
    { status: "fulfilled" },
    { reason: { code: "already_answered" } },
  ]);
  expect(await chat.outcomeOf("first")).toMatchObject({ summary: "answered allow" });
});

test("a message arrives once, at whatever moment the daemon dies", async () => {
  for (let moment = 0; moment < 16; moment++) {
    const rig = await Rig.create();
    const chat = await rig.start();
    rig.core.queue.enqueue(chat.id, { id: "once", text: "once" }, { fromUser: true });
    await rig.clock.pass(moment);
    await rig.crash(() => rig.clock.pass(moment % 2 ? 100 : 0));
    await rig.clock.pass(30_000);
    expect(rig.core.outbox.get(chat.id, "once").state).toBe("delivered");
    expect(rig.prompts).toEqual(["once"]);
    expect(chat.turns).toMatchObject([{ messageId: "once", outcome: "completed" }]);
    await rig.dispose();
  }
});

test("a message goes on while the daemon keeps dying, also if each death comes just before it is handed over", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const state = () => rig.core.outbox.get(chat.id, "once").state;
  rig.core.queue.enqueue(chat.id, { id: "once", text: "once" }, { fromUser: true });
  const passUntil = async (wanted: string, mostMs: number) => {
    for (let ms = 0; ms < mostMs && state() !== wanted; ms++) await rig.clock.pass(1);
    expect(state()).toBe(wanted);
  };
  for (let round = 0; round < 4; round++) {
    await passUntil("sent", 10);
    await rig.crash();
    for (let restart = 0; restart < 3; restart++) {
      await rig.clock.pass(6000);
      await rig.crash();
    }
    await rig.clock.pass(1900);
    expect([state(), rig.prompts]).toEqual(["sent", []]);
    await passUntil("queued", 200);
  }
  await chat.outcomeOf("once");
  expect(rig.prompts).toEqual(["once"]);
});

test("an agent that could not be taken over gets no second process, and closing its session ends it", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold();
  const { agent } = chat;
  rig.machine.isUnreachable = true;
  await rig.crash();
  expect(rig.errors.splice(0)).toEqual([expect.stringContaining("Could not take over")]);
  await expect(chat.send("hello")).rejects.toThrow("cannot be reached");
  expect([rig.machine.agents.size, agent.ending]).toEqual([1, undefined]);

  await rig.settle(rig.core.sessions.close(chat.id));
  expect(agent.ending).toBeDefined();
  expect(chat.session).toMatchObject({ state: "saved", exit: undefined, lastTurn: { outcome: "interrupted" } });
  expect(await chat.say("hello")).toMatchObject({ outcome: "completed" });
});

test("a session whose agent was killed can still be read and listed once the indexer has seen its file", async () => {
  const rig = await ServedRig.create();
  const chat = await rig.start();
  await chat.say("hello");
  chat.agent.exit({ code: null, signal: "SIGKILL" });
  await rig.until("its end", () => chat.session.exit);
  const { table } = rig.core.records;
  const { adapter, cwd, project, conversationId, conversationPath = "/file", exit } = table.find(chat.id)!;
  const rest = { title: null, firstPrompt: null, homeVariables: {}, modifiedAt: 1, stamp: "1" };
  table.files.found(chat.id, project, {
    adapter,
    cwd,
    conversationId: conversationId!,
    path: conversationPath,
    ...rest,
  });
  expect(exit?.code).toBeNull();
  expect((await rig.api.session(chat.id)).exit).toEqual(exit);
  expect((await rig.api.sessions({})).sessions).toMatchObject([{ exit }]);
});

test("two resumes at once start one process", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.say("hello");
  await rig.settle(rig.core.sessions.close(chat.id));
  await rig.settle(Promise.all(["a", "b"].map((text) => rig.core.sessions.send(chat.id, { id: text, text }, true))));
  await chat.outcomeOf("b");
  expect([rig.machine.agents.size, rig.prompts]).toEqual([2, ["hello", "a", "b"]]);
});

test("a first prompt whose agent never started waits for the user", async () => {
  const rig = await Rig.create();
  void rig.core.sessions.start({ cwd: rig.project.root, prompt: "hello" });
  const { sessionId } = await rig.until("the session", () => rig.core.outbox.unsettled()[0]);
  await rig.crash();
  await rig.clock.pass(60_000);
  expect(rig.daemon.view.messages).toMatchObject([{ sessionId, text: "hello", held: true }]);
  expect(rig.prompts).toEqual([]);
});
