// Messages that are scheduled for later.
import { expect, test } from "vitest";
import { readTime } from "../../src/clients/cli/time.ts";
import { GO_ON } from "../../src/core/limits/wait.ts";
import type { Message } from "../../src/protocol/message.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { ABLE } from "./support/adapters.ts";
import type { Chat, RigOptions } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

async function inSession(options?: RigOptions) {
  const rig = await ServedRig.create(options);
  const chat = await rig.start({ adapter: ABLE });
  const later = (text: string, ms: number): Promise<Message> =>
    rig.api.send(chat.id, { id: text, text, sendAt: rig.clock.now() + ms });
  return { rig, chat, later };
}

test("they hold nothing up, are not held by a Stop, and go in the order of their times", async () => {
  const { rig, chat, later } = await inSession();
  expect(await later("last", 2 * HOUR)).toMatchObject({ state: "queued", sendAt: expect.any(Number) });
  await later("sooner", HOUR);
  await chat.hold();
  await rig.api.interrupt(chat.id);
  await chat.say("now");
  await rig.api.release(chat.id);
  await rig.clock.pass(HOUR - MINUTE);
  expect((await rig.api.messages(chat.id)).map(({ id, held }) => [id, held])).toEqual([
    ["sooner", undefined],
    ["last", undefined],
  ]);
  await rig.clock.pass(2 * HOUR);
  expect(rig.prompts).toEqual(["#hold", "now", "sooner", "last"]);
});

test.each<[string, (rig: ServedRig, chat: Chat) => unknown]>([
  ["a daemon that was down", (rig) => rig.crash(() => rig.clock.suspend(3 * HOUR))],
  ["a sleep", (rig) => rig.clock.suspend(3 * HOUR)],
])("an idle session is closed meanwhile, and resumed for them after %s", async (_, meanwhile) => {
  const { rig, chat, later } = await inSession({ config: { closeIdleAfterMinutes: 10 } });
  await later("two", 2 * HOUR);
  await rig.clock.pass(20 * MINUTE);
  await later("one", HOUR);
  expect([chat.session.state, rig.core.outcomes.now(chat.id, "one").isOver]).toEqual(["saved", false]);
  await meanwhile(rig, chat);
  await rig.clock.pass(MINUTE);
  expect(rig.prompts).toEqual(["one", "two"]);
});

test("one that comes due at a limit waits for the reset", async () => {
  const { rig, chat, later } = await inSession();
  rig.model.limit = { until: rig.clock.now() + HOUR };
  await chat.say("work");
  await later("later", MINUTE);
  await rig.clock.pass(2 * HOUR);
  expect(rig.prompts).toEqual(["work", GO_ON.text, "later"]);
});

test("one whose session cannot be resumed fails with the reason, and the user is told", async () => {
  const { rig, chat, later } = await inSession();
  await later("later", MINUTE);
  await rig.api.close(chat.id);
  rig.core.records.table.save({ ...rig.core.records.get(chat.id), cwd: rig.project.at("gone") });
  await expect(later("refused", HOUR)).rejects.toThrow("could not be resumed for a later message");
  await rig.clock.pass(2 * MINUTE);
  expect(chat.queue).toMatchObject([{ state: "failed", reason: expect.stringContaining("could not be resumed") }]);
  expect(rig.notices).toMatchObject([{ title: expect.stringContaining("not delivered") }]);
});

test("the commands schedule, list, edit, cancel and hurry them", async () => {
  const { rig, chat } = await inSession();
  const at = (time: string, text: string): Promise<Message> => json(rig, ["send", chat.id, "--at", time, text]);
  const [edited, cancelled, hurried] = [await at("+5h", "old"), await at("+1h", "never"), await at("+9d", "hurried")];
  expect(await printed(rig, ["queue", chat.id])).toMatch(/scheduled +never +Goes .*\n.*old.*\n.*hurried +Goes on/);
  await printed(rig, ["queue", chat.id, edited.id.slice(0, 8), "--text", "new", "--at", "+30m"]);
  await printed(rig, ["queue", chat.id, cancelled.id, "--cancel"]);
  await printed(rig, ["queue", chat.id, hurried.id, "--now"]);
  await rig.clock.pass(2 * HOUR);
  expect(rig.prompts).toEqual(["hurried", "new"]);
  expect(await refusal(rig, 2, ["send", chat.id, "--at", "soon", "x"])).toContain("is not a time");
  expect(await refusal(rig, 2, ["queue", chat.id, "--cancel"])).toContain("give its id");
  const inSeconds = { id: "x", text: "x", sendAt: Math.round(Date.now() / 1000) + 3600 };
  await expect(rig.api.send(chat.id, inSeconds)).rejects.toThrow("milliseconds");
});

const NOON = new Date(2030, 0, 31, 12).getTime();

test.each([
  ["12:30", new Date(2030, 0, 31, 12, 30)],
  ["07:30", new Date(2030, 1, 1, 7, 30)],
  ["7 PM", new Date(2030, 0, 31, 19)],
  ["12am", new Date(2030, 1, 1, 0)],
  ["tomorrow 14:00", new Date(2030, 1, 1, 14)],
  ["+1h30m", new Date(2030, 0, 31, 13, 30)],
  ["2030-02-03 07:30", new Date(2030, 1, 3, 7, 30)],
  ["2030-02-03T07:30:00.000+02:00", new Date("2030-02-03T05:30Z")],
])("%s is a time", (text, date) => {
  expect(readTime(text, NOON)).toBe(date.getTime());
});

test.each(["7", "24:00", "13pm", "7:60", "2h", "+0m", "+999d", "2030-02-30T07:00", "2030-01-01T07:00", ""])(
  "%j is none that a message can go at",
  (text) => {
    expect(() => readTime(text, NOON)).toThrow(/is not a time|has passed|over a year/);
  },
);

test("one for a conversation that was only found is not dropped with that conversation's file", async () => {
  const { rig, chat, later } = await inSession();
  await rig.api.close(chat.id);
  rig.core.db.run("UPDATE sessions SET only_found = 1");
  await later("later", HOUR);
  rig.core.records.table.files.lost(chat.id);
  expect(await rig.api.messages(chat.id)).toMatchObject([{ id: "later", state: "queued" }]);
});
