import { expect, test } from "vitest";
import { Rig } from "./support/rig.ts";

test("messages go one at a time and in order, each says what it waits for, and the same id goes once", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold();
  for (const text of ["a", "b", "a", "c"]) await chat.send(text);
  const behind = "Waiting for the message before it";
  expect(chat.queue.map(({ reason }) => reason)).toEqual(["Waiting for the turn to end", behind, behind]);
  rig.core.queue.cancel(chat.id, "a");
  rig.core.queue.edit(chat.id, "c", "changed");
  expect(chat.queue.map(({ reason }) => reason)).toEqual(["Waiting for the turn to end", behind]);
  chat.agent.goOn();
  await chat.outcomeOf("c");
  expect([rig.prompts, chat.queue]).toEqual([["#hold", "b", "changed"], []]);
  expect(() => rig.core.queue.edit(chat.id, "c", "late")).toThrow("too late");
});

test("a message waits for a request, and an answer's own words go ahead of it", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ prompt: "#ask" });
  await chat.reach("waiting");
  expect(await chat.send("queued")).toMatchObject({ reason: "Waiting for a request to be answered" });
  await chat.answer("deny", "use pnpm");
  await chat.outcomeOf("queued");
  expect(rig.prompts).toEqual(["#ask", "use pnpm", "queued"]);
});

test("the work for a message, a streamed word and a turn does not grow with the queue", async () => {
  const weigh = async (count: number): Promise<Record<string, number>> => {
    const rig = await Rig.create();
    const chat = await rig.start();
    const { db, changes } = rig.daemon;
    const costOf = async (work: () => unknown): Promise<number> => {
      const before = db.rows + changes.length;
      await work();
      return db.rows + changes.length - before;
    };
    await chat.hold();
    const fill = await costOf(() => {
      for (let index = 0; index < count; index++)
        rig.core.queue.enqueue(chat.id, { id: `m${index}`, text: `m${index}` }, { fromUser: true });
    });
    chat.agent.stream("reply", "first ");
    const word = await costOf(() => chat.agent.stream("reply", "word "));
    const look = await costOf(() => chat.agent.listener?.({ type: "state", ...chat.agent.state }));
    const turns = await costOf(async () => {
      chat.agent.goOn();
      await rig.until("three turns", () => rig.prompts.length > 3);
    });
    return { message: fill / count, word, look, turns };
  };
  const [short, long] = [await weigh(50), await weigh(500)];
  expect(long.message).toBeLessThan(short.message! + 1);
  // A word costs its event, and asking whether its session is a task's.
  expect([long.word, long.look, long.turns]).toEqual([2, short.look, short.turns]);
});

test("the work for a turn does not grow with the turns before it", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const costs: number[] = [];
  for (let index = 0; index < 40; index++) {
    const before = rig.daemon.db.rows;
    await chat.say(`turn ${index}`);
    costs.push(rig.daemon.db.rows - before);
  }
  // A turn's last reads may be counted with the next, so the least of several is compared.
  expect(Math.min(...costs.slice(-10))).toBeLessThanOrEqual(Math.max(...costs.slice(1, 10)));
});

test("a full queue refuses more, and says what to do", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold();
  for (let index = 0; index < 5; index++) await chat.send("x".repeat(1_000_000), `m${index}`);
  await expect(chat.send("one more")).rejects.toMatchObject({
    code: "too_large",
    message: expect.stringContaining("cancel them"),
  });
});

test("delivered messages are forgotten after a week, and those that wait never are", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold("#fail");
  await chat.send("held");
  chat.agent.goOn();
  const ids = (): unknown[] =>
    rig.core.db.all<{ id: string }>("SELECT id FROM messages ORDER BY position").map(({ id }) => id);
  await rig.clock.pass(6 * 24 * 3600_000);
  expect(ids()).toEqual(["#hold #fail", "held"]);
  await rig.clock.pass(2 * 24 * 3600_000);
  expect(ids()).toEqual(["held"]);
  rig.model.script = () => "";
  await chat.answer("retry");
  await chat.outcomeOf("held");
  expect(rig.prompts).toEqual(["#hold #fail", "#hold #fail", "held"]);
});

test("nothing is told that a failed transaction takes back", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const { db, queue } = rig.core;
  const told = rig.daemon.changes.length;
  expect(() =>
    db.transaction(() => {
      queue.enqueue(chat.id, { id: "lost", text: "lost" }, { fromUser: true });
      throw new Error("Taken back");
    }),
  ).toThrow("Taken back");
  await rig.clock.pass(1000);
  expect([rig.daemon.changes.slice(told), rig.prompts]).toEqual([[], []]);
});

test("on a full disk a message is refused, the running turn goes on, and all is stored once there is room", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold("#fail");
  await chat.send("queued");
  rig.daemon.db.room = 0;
  await expect(chat.send("refused")).rejects.toThrow("disk is full");
  chat.agent.goOn();
  await rig.clock.pass(10_000);
  rig.daemon.db.room = Infinity;
  await rig.clock.pass(10_000);
  expect(chat.session).toMatchObject({ state: "waiting", lastTurn: { outcome: "failed" } });
  expect([rig.prompts, chat.queue.map(({ id }) => id)]).toEqual([["#hold #fail"], ["queued"]]);
});
