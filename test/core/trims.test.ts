import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ABLE } from "./support/adapters.ts";
import { type Chat, Rig } from "./support/rig.ts";

async function withOutput(): Promise<{ rig: Rig; chat: Chat }> {
  const rig = await Rig.create();
  const chat = await rig.start({ adapter: ABLE });
  await chat.say("#tools:2");
  return { rig, chat };
}

const trimmable = async (rig: Rig, { id }: Chat): Promise<number> =>
  (await rig.settle(rig.work.trims.list(id, 10))).calls.length;

test("an agent with no facet for it cannot be trimmed, and says so", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await expect(rig.work.trims.list(chat.id, 10)).rejects.toMatchObject({ code: "unsupported" });
  expect(await rig.core.agents.list(rig.project.env)).toMatchObject([
    { canTrim: false, canReview: false },
    { canTrim: true },
  ]);
});

test("a trim waits for the turn, and the queue for the trim, and then goes to the new agent", async () => {
  const { rig, chat } = await withOutput();
  await chat.hold();
  const old = chat.agent;
  await chat.send("queued");
  expect(await rig.settle(rig.work.trims.trim(chat.id, { all: true }, false))).toMatchObject({ state: "waiting" });
  old.goOn();
  await chat.outcomeOf("queued");
  expect(rig.model.turns.map(({ agent }) => agent === old)).toEqual([true, true, false]);
  expect([rig.work.trims.job(chat.id)?.state, await trimmable(rig, chat)]).toEqual(["done", 0]);
});

test("a run that is queued behind a live session's trim goes to the restarted agent", async () => {
  const { rig, chat } = await withOutput();
  await chat.hold();
  const old = chat.agent;
  await rig.settle(rig.work.trims.trim(chat.id, { all: true }, false));
  const run = rig.run("#say:scripted", { resume: chat.id });
  await rig.until("its message", () => chat.queue.length);
  old.goOn();
  expect(await rig.settle(run)).toMatchObject({ type: "result", text: "scripted" });
  expect(rig.work.trims.job(chat.id)).toMatchObject({ state: "done", trimmed: { calls: 2 } });
  expect([rig.model.turns.at(-1)?.agent === old, await trimmable(rig, chat)]).toEqual([false, 0]);
});

test("a daemon that dies at any write of a trim leaves one that the next finishes, with its queue", async () => {
  for (let writes = 0, wasCutOff = true; wasCutOff; writes++) {
    const { rig, chat } = await withOutput();
    await chat.hold();
    await chat.send("queued");
    await rig.settle(rig.work.trims.trim(chat.id, { all: true }, false));
    const { db } = rig.daemon;
    db.room = writes;
    db.whenFull = () => void rig.daemon.kill();
    chat.agent.goOn();
    await rig.until(
      "the crash, or the trim's end",
      () => db.refused > 0 || rig.work.trims.job(chat.id)?.state === "done",
    );
    wasCutOff = db.refused > 0;
    await rig.crash();
    await rig.until(`the trim's end, after ${writes} writes`, () => rig.work.trims.job(chat.id)?.state === "done");
    await rig.clock.pass(30_000);
    expect([rig.prompts, await trimmable(rig, chat)], `after ${writes} writes`).toEqual([
      ["#tools:2", "#hold", "queued"],
      0,
    ]);
    await rig.dispose();
  }
});

test("a trim that needs consent lets the queue go on", async () => {
  const { rig, chat } = await withOutput();
  chat.agent.unfinished = ["npm run dev"];
  const job = await rig.settle(rig.work.trims.trim(chat.id, { all: true }, true));
  expect(job).toMatchObject({ state: "waiting", needsConsent: true, reason: expect.stringContaining("npm run dev") });
  expect(await chat.say("meanwhile")).toMatchObject({ outcome: "completed" });
  expect(await rig.settle(rig.work.trims.allow(chat.id))).toMatchObject({ state: "done" });
});

test("the old backups of a session in use stay, whatever its adapter's id", async () => {
  const { rig, chat } = await withOutput();
  await rig.settle(rig.work.trims.trim(chat.id, { all: true }, false));
  const backups = join(rig.core.home.root, "trims");
  for (const name of readdirSync(backups, { recursive: true, encoding: "utf8" })) utimesSync(join(backups, name), 0, 0);
  rig.work.trims.pruneBackups();
  await chat.reach("idle");
  expect(await rig.settle(rig.work.trims.undo(chat.id, {}))).toMatchObject({ state: "done" });
  expect(await trimmable(rig, chat)).toBe(2);
});
