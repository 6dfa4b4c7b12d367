// What is known of each plan, and how that ages.
import { expect, test } from "vitest";
import type { LimitFigure } from "../../src/agents/facets.ts";
import type { UsageReport } from "../../src/protocol/usage.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { ABLE, BARE } from "./support/adapters.ts";
import { type Chat, Rig } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const HOUR = 3600_000;

/** The five hours end in one hour, and the week in ten. */
function figureAt(at: number, hours: number, week: number): LimitFigure {
  const windows = [
    { minutes: 10_080, usedPercent: week, resetsAt: at + 10 * HOUR },
    { minutes: 300, usedPercent: hours, resetsAt: at + HOUR },
  ];
  return { at, windows };
}

function tell({ agent }: Chat, figure: LimitFigure): void {
  agent.listener?.({ type: "limits", figure });
}

test("a figure survives a crash, gives way only to a newer one, and is not used once its reset has passed", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ adapter: ABLE });
  expect(rig.work.limits.room(ABLE)).toEqual({});
  const at = rig.clock.now();
  tell(chat, figureAt(at, 100, 30));
  await rig.crash();
  tell(chat, figureAt(at - 1, 5, 5));
  expect(rig.work.limits.room(ABLE)).toEqual({ percent: 0, resetsAt: at + HOUR });
  expect(rig.work.limits.room(BARE)).toEqual({});

  await rig.clock.pass(HOUR);
  expect(rig.work.limits.of(ABLE)).toEqual({
    adapter: ABLE,
    account: "default",
    reportedAt: at,
    windows: [
      { minutes: 300, usedPercent: 0, resetsAt: null },
      { minutes: 10_080, usedPercent: 30, resetsAt: at + 10 * HOUR },
    ],
  });
  expect(rig.work.limits.room(ABLE)).toEqual({ percent: 70 });
});

test("with two windows used up there is room after the later reset, and a full disk loses no figure", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ adapter: ABLE });
  const at = rig.clock.now();
  rig.daemon.db.room = 0;
  tell(chat, figureAt(at, 104, 100));
  expect(rig.work.limits.room(ABLE)).toEqual({ percent: 0, resetsAt: at + 10 * HOUR });
});

test("a limited turn leaves no room, with no figure too, until its reset or until a turn gets through", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const limited = await chat.say("#limit");
  await rig.crash();
  expect(rig.work.limits.room(BARE)).toEqual({ percent: 0, resetsAt: limited?.resetsAt });
  await (await rig.start()).say("another model");
  expect(rig.work.limits.room(BARE)).toEqual({});

  await (await rig.start()).say("#limit");
  expect(rig.work.limits.room(BARE).percent).toBe(0);
  await rig.clock.pass(HOUR);
  expect(rig.work.limits.room(BARE)).toEqual({});
});

test("a saved figure counts only for a turn that ran elsewhere", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ adapter: ABLE });
  const endedAt = (await chat.say("ours"))?.endedAt ?? 0;
  const conversationId = chat.session.conversationId ?? "";
  await rig.settle(rig.core.sessions.close(chat.id));
  const { limits } = rig.work;
  limits.takeSaved([{ adapter: ABLE, conversationId, figure: figureAt(endedAt, 10, 0) }]);
  expect(limits.room(ABLE)).toEqual({});
  limits.takeSaved([{ adapter: ABLE, conversationId, figure: figureAt(endedAt + 1, 20, 0) }]);
  expect(limits.room(ABLE)).toEqual({ percent: 80 });
});

test("the figure that a conversation brings to another account is not that account's", async () => {
  const rig = await ServedRig.create();
  await rig.api.accounts.add({ adapter: ABLE, name: "work" });
  const chat = await rig.start({ adapter: ABLE });
  const endedAt = (await chat.say("under the first"))?.endedAt ?? 0;
  const { conversationId } = await rig.api.move(chat.id, { account: "work" });
  await rig.api.move(chat.id, { adapter: BARE });
  rig.work.limits.takeSaved([{ adapter: ABLE, conversationId: conversationId!, figure: figureAt(endedAt, 100, 0) }]);
  expect(rig.work.limits.room(ABLE, "work")).toEqual({});
});

test("`codetap usage` lists every agent, and says why one has no figure", async () => {
  const rig = await ServedRig.create();
  expect((await json<UsageReport>(rig, ["usage"])).limits).toEqual([
    { adapter: BARE, account: "default", windows: [], note: "Bare gives no figure for its limits." },
    { adapter: ABLE, account: "default", windows: [], note: "No figure yet. Able gives one with each reply." },
  ]);
  const chat = await rig.start({ adapter: ABLE });
  tell(chat, figureAt(rig.clock.now(), 99.6, 7));
  const text = await printed(rig, ["usage"]);
  expect(text).toMatch(
    /able-agent \(default\) +reported \S+ ago\n +5-hour limit +\S+ 99% used +resets .+\n +Weekly limit/,
  );
  expect(text).toContain("No saved conversation has a reply");
  expect(await refusal(rig, 2, ["usage", "--days", "0"])).toContain("from 1 to 1000");
  await expect(rig.api.usage({ timeZone: "Mars/Olympus" })).rejects.toThrow('There is no time zone "Mars/Olympus"');
  await expect(rig.apiWith(rig.tokenOf(chat)).usage()).rejects.toMatchObject({ code: "forbidden" });
});
