// What is new: when a session is unread, who has seen it, and what the lists say.
import { expect, test } from "vitest";
import type { Session } from "../../src/protocol/session.ts";
import { json, printed } from "../support/commands.ts";
import { ABLE } from "./support/adapters.ts";
import { Chat, Rig } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const idsOf = (sessions: Session[]): string[] => sessions.map(({ sessionId }) => sessionId);

test("it is unread from the end of a turn until it is read, through a restart and a close", async () => {
  const rig = await ServedRig.create();
  const chat = await rig.start();
  await chat.hold();
  expect(chat.session.unread).toBe(false);
  await rig.crash(async () => {
    chat.agent.goOn();
    await rig.clock.pass(1000);
  });
  const [first, second] = [await chat.outcomeOf("#hold"), await chat.say("two")];
  expect(chat.session).toMatchObject({ unread: true, unreadSince: first?.startedAt });

  // The second ended after what this reader was shown.
  await rig.api.markRead(chat.id, first?.endedAt);
  expect(rig.daemon.view.sessions[chat.id]).toMatchObject({ unread: true, unreadSince: second?.startedAt });
  await rig.api.close(chat.id);
  await rig.crash();
  expect(idsOf((await rig.api.sessions({ unread: true })).sessions)).toEqual([chat.id]);
  await rig.api.markRead(chat.id);
  expect(rig.daemon.view.sessions[chat.id]?.unread).toBe(false);
  await rig.crash();
  expect([chat.session.unread, (await rig.api.sessions({ unread: true })).total]).toEqual([false, 0]);
});

test.each(["resumed", "left running by 0.1.0"])("the past of a session that was %s is no news", async (how) => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.say("long ago");
  await rig.clock.pass(1000);
  if (how === "resumed") await rig.settle(rig.core.sessions.close(chat.id));
  rig.core.db.run("DELETE FROM turns");
  if (how === "resumed") await rig.settle(rig.core.sessions.resume({ sessionId: chat.id }));
  else rig.core.db.run("UPDATE sessions SET details = json_remove(details, '$.openedAt')");
  await rig.crash();
  await chat.reach("idle");
  expect(chat.session).toMatchObject({ unread: false, lastTurn: { outcome: "completed" } });
  await chat.say("now");
  expect(chat.session.unread).toBe(true);
});

test("a command that prints the reply reads it, and no other does", async () => {
  const rig = await ServedRig.create();
  const chat = await rig.start();
  await printed(rig, ["send", chat.id, "one"]);
  await rig.until("the turn", () => chat.session.unread);
  await printed(rig, ["ls"]);
  await chat.items();
  expect(chat.session.unread).toBe(true);
  await printed(rig, ["show", chat.id]);
  expect(chat.session.unread).toBe(false);
  expect(await printed(rig, ["send", chat.id, "two", "--wait"])).toBe("echo: two\n");
  expect(chat.session.unread).toBe(false);
  expect(await printed(rig, ["run", "--resume", chat.id, "three"])).toBe("echo: three\n");
  expect([chat.session.unread, chat.session.scripted]).toEqual([false, undefined]);
});

test("an agent reads only for a session that it started", async () => {
  const rig = await ServedRig.create();
  const lead = await rig.start();
  const child = await rig.start({}, lead.id);
  const agent = rig.apiWith(rig.tokenOf(lead));
  for (const chat of [lead, child]) {
    await chat.say("work");
    await agent.markRead(chat.id);
  }
  expect([lead.session.unread, child.session.unread]).toEqual([true, false]);
  await rig.start();
  expect(idsOf(await agent.overview())).toEqual([lead.id, child.id]);
});

test("a worker's turns are its task's to tell, and a reviewer is read once its findings are shown or sent", async () => {
  const rig = await ServedRig.create({ files: { "a.txt": "a" } });
  const worker = await rig.task("#write:b.txt=b");
  await worker.reachTask("ready");
  expect(worker.session.unread).toBe(false);
  await printed(rig, ["task", "land", worker.id]);
  await worker.say("what did you do?");
  expect(worker.session.unread).toBe(true);

  const author = await rig.start();
  await author.say("work");
  rig.model.script = () => "#say:findings";
  for (const command of ["show", "send"]) {
    const { sessionId } = await rig.api.reviews.start(author.id, { adapter: ABLE, subject: "reply" });
    const reviewer = new Chat(rig, sessionId);
    await rig.until("the findings", () => reviewer.session.unread && rig.work.reviews.get(sessionId).state === "done");
    await printed(rig, ["review", command, sessionId]);
    expect(reviewer.session.unread).toBe(false);
  }
});

test("`ls` tells what needs an answer, what each turn came to, and what still works", async () => {
  const rig = await ServedRig.create();
  const started = async (prompt: string): Promise<Chat> => {
    const chat = await rig.start({ prompt });
    await rig.until(prompt, () => chat.session.unread || chat.requests[0] || chat.session.step === "Writing");
    return chat;
  };
  const waiting = await started("#ask");
  const [finished, failed] = [await started("#say:Fixed."), await started("#fail")];
  const [asking, working, read] = [await started("#say:Postgres?"), await started("#hold"), await started("seen")];
  rig.core.store.turns.saveChanges(finished.turns[0]!.id, { files: 3, added: 10, removed: 2 });
  await rig.api.close(finished.id);
  await rig.api.markRead(read.id);

  expect(idsOf(await json(rig, ["ls"]))).toEqual(
    [waiting, asking, failed, finished, working, read].map(({ id }) => id),
  );
  expect(idsOf(await json(rig, ["ls", "--unread"]))).toEqual([asking.id, failed.id, finished.id]);
  expect(await json(rig, ["ls", "--adapter", ABLE])).toEqual([]);
  const lines = [
    /Needs you\n.* waiting .*\n.*touch x\n\n/,
    /New\n.* idle +asks you .*\n +Postgres\?\n/,
    new RegExp(`.* idle +failed .*\\n +${failed.turns[0]?.reason}\\n`),
    /.* saved +finished .* · 3 files \+10 −2\n +Fixed\.\n\n/,
    /Working\n.* busy .*\n +Writing\n\n/,
    /Idle\n.* finished .*\n +echo: seen\n$/,
  ];
  expect(await printed(rig, ["ls"])).toMatch(new RegExp(lines.map(({ source }) => source).join("")));
});

test("scripted runs fold into one line, until the user goes on with one", async () => {
  const rig = await ServedRig.create();
  const own = await rig.start();
  const { sessionId } = await json<{ sessionId: string }>(rig, ["run", "--adapter", ABLE, "nightly"]);
  // Nobody hears the end of this one.
  await rig.settle(rig.run("#fail", { adapter: ABLE }));
  expect(await printed(rig, ["ls"])).toMatch(/^Idle\n.*\n\nScripted runs: 1 unread, 1 failed\./);
  expect(await printed(rig, ["ls", "--runs"])).toMatch(/^New\n.* failed /);
  expect(await printed(rig, ["history"])).toMatch(/^.*New session\nScripted runs: 2\./);
  expect(await json(rig, ["history"])).toHaveLength(3);
  expect(await json(rig, ["history", "--runs"])).toMatchObject([{ scripted: true }, { scripted: true, unread: false }]);
  await rig.api.resume({ sessionId });
  expect(idsOf((await rig.api.sessions({ scripted: false })).sessions)).toEqual([sessionId, own.id]);
});

test("a message moves a session up, and a resume does not, nor is that one closed as idle at once", async () => {
  const rig = await ServedRig.create({ config: { closeIdleAfterMinutes: 10 } });
  const [old, recent] = [await rig.start(), await rig.start()];
  for (const chat of [old, recent]) await chat.say("hello");
  await rig.clock.pass(20 * 60_000);
  await rig.api.resume({ sessionId: old.id });
  await rig.clock.pass(5 * 60_000);
  const order = async (): Promise<string[]> => idsOf((await rig.api.sessions()).sessions);
  expect([await order(), old.session.state]).toEqual([[recent.id, old.id], "idle"]);
  await old.say("again");
  expect(await order()).toEqual([old.id, recent.id]);
});

test("the page at a time holds the start of that turn, however far back it is", async () => {
  const rig = await ServedRig.create();
  const chat = await rig.start();
  for (const prompt of ["first", "#tools:30", "#tools:520", "last"]) await chat.say(prompt);
  for (const [index, text] of rig.prompts.entries()) {
    const { items } = await rig.api.items(chat.id, { at: chat.turns[index]?.startedAt, limit: 6 });
    expect(items).toContainEqual(expect.objectContaining({ kind: "user", text }));
  }
});
