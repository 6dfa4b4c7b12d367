import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { DeviceTable } from "../../../src/daemon/access/table.ts";
import { Notifier } from "../../../src/features/notify/notifier.ts";
import type { Notice } from "../../../src/features/notify/notifier.ts";
import type { Outcome } from "../../../src/features/notify/push-service.ts";
import { Subscribers } from "../../../src/features/notify/subscribers.ts";
import { PushTable } from "../../../src/features/notify/table.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { join } from "node:path";
import { scratchFolder } from "../scratch.ts";

const NOTICE: Notice = {
  kind: "request",
  tag: "t",
  title: "shop",
  body: "npm test",
  summary: "Waiting",
  path: "/",
  sessionId: "s",
  options: [{ id: "allow", label: "Allow" }],
};
const HOSTS = { android: "fcm.googleapis.com", iphone: "web.push.apple.com" };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp() {
  const db = new Database(join(scratchFolder(), "db"));
  const store = { push: new PushTable(db), devices: new DeviceTable(db) };
  onTestFinished(() => db.close());
  const sent: string[] = [];
  const world = { atDesk: false, outcomes: [] as Outcome[] };
  const start = (): Notifier => {
    const subscribers = new Subscribers(store.push, async ({ endpoint }, message) => {
      const what =
        message.type === "show"
          ? `${message.shown.body}${message.shown.options?.some(({ id }) => id === "allow") ? " +" : ""}`
          : "clear";
      sent.push(`${new URL(endpoint).pathname.slice(1)}: ${what}`);
      return world.outcomes.shift() ?? { state: "sent" };
    });
    return new Notifier(subscribers, {
      badge: () => 0,
      isAtDesk: async () => world.atDesk,
      failed: (error) => sent.push(String(error)),
    });
  };
  const notifier = start();
  for (const [id, host] of Object.entries(HOSTS)) {
    store.devices.add({ id, name: id, pairedAt: 0, lastSeen: 0 }, id);
    notifier.subscribers.update(id, {
      subscription: { endpoint: `https://${host}/${id}`, keys: { p256dh: "", auth: "" } },
      choices: { allow: true },
    });
  }
  const after = async (ms: number): Promise<string[]> => (await vi.advanceTimersByTimeAsync(ms), sent.splice(0));
  return { notifier, start, world, after, store };
}

test("each device gets the kinds and the detail that it chose, and an iPhone no silent push", async () => {
  const { notifier, after } = setUp();
  notifier.subscribers.update("iphone", { choices: { details: false, finished: false } });
  notifier.raise(NOTICE);
  notifier.raise(NOTICE);
  expect(await after(0)).toEqual(["android: npm test +", "iphone: Waiting"]);
  notifier.withdraw("t");
  notifier.tell({ ...NOTICE, kind: "finished", tag: "other" });
  expect(await after(0)).toEqual(["android: clear", "android: npm test +"]);
});

test("at the desk, news is dropped and a request waits until the user has gone", async () => {
  const { notifier, world, after } = setUp();
  world.atDesk = true;
  notifier.raise(NOTICE);
  notifier.tell({ ...NOTICE, tag: "news", body: "news" });
  expect(await after(60_000)).toEqual([]);
  world.atDesk = false;
  expect(await after(60_000)).toEqual(["android: npm test +", "iphone: npm test +"]);
});

test("a page that has gone silent no longer counts as looking", async () => {
  const { notifier, after } = setUp();
  notifier.presence.report({}, "android", "s");
  notifier.presence.report({}, "iphone", "another session");
  notifier.raise(NOTICE);
  expect(await after(10_000)).toEqual(["iphone: npm test +"]);
  expect(await after(5000)).toEqual(["android: npm test +"]);
});

test("a passing fault is tried again, but not once the request is answered or the device revoked", async () => {
  const { notifier, world, after, store } = setUp();
  world.outcomes = Array.from({ length: 4 }, () => ({ state: "again", problem: "busy" }));
  notifier.raise(NOTICE);
  expect(await after(1000)).toHaveLength(4);
  expect(notifier.subscribers.status("android").problem).toBe("busy");
  store.devices.remove("android");
  notifier.withdraw("t");
  expect(await after(600_000)).toEqual([]);
});

test("an expired subscription gets nothing more, and keeps its choices for the next", async () => {
  const { notifier, world, after } = setUp();
  notifier.subscribers.update("android", { choices: { failure: false } });
  world.outcomes = [{ state: "expired", problem: "gone" }];
  notifier.tell(NOTICE);
  await after(0);
  notifier.tell(NOTICE);
  expect(await after(600_000)).toEqual(["iphone: npm test +"]);
  expect(notifier.subscribers.status("android")).toMatchObject({
    on: true,
    endpoint: undefined,
    choices: { failure: false },
  });
});

test("the next daemon repeats nothing, and clears what was answered while none ran", async () => {
  const { notifier, start, after } = setUp();
  for (const tag of ["open", "answered"]) notifier.raise({ ...NOTICE, tag });
  await after(0);
  notifier.stop();
  const next = start();
  next.raise({ ...NOTICE, tag: "open" });
  next.withdrawLapsed();
  expect(await after(0)).toEqual(["android: clear"]);
});

test("a request whose push failed is sent once it can be: later, by the next daemon, or to a new subscription", async () => {
  const { notifier, start, world, after, store } = setUp();
  store.devices.remove("iphone");
  world.outcomes = Array.from({ length: 5 }, () => ({ state: "again", problem: "offline" }));
  notifier.raise(NOTICE);
  expect(await after(600_000)).toHaveLength(6);

  world.outcomes = [{ state: "again", problem: "offline" }];
  notifier.raise({ ...NOTICE, tag: "cut short" });
  await after(0);
  notifier.stop();
  const next = start();
  next.raise({ ...NOTICE, tag: "cut short" });
  expect(await after(600_000)).toEqual(["android: npm test +"]);

  for (const state of ["expired", "refused"] as const) {
    world.outcomes = [{ state, problem: "no" }];
    next.raise({ ...NOTICE, tag: state });
    expect(await after(600_000)).toHaveLength(1);
    const subscription = { endpoint: `https://${HOSTS.android}/${state}`, keys: { p256dh: "", auth: "" } };
    next.subscribers.update("android", { subscription });
    next.offerStanding();
    expect(await after(600_000)).toEqual([`${state}: npm test +`]);
  }
});

test.each([
  ["is taken", true, false, []],
  ["fails", false, true, ["android: clear"]],
  ["fails as the request closes", true, true, ["android: clear"]],
])("a device whose answer %s is cleared only if it must be", async (_, closes, fails, cleared) => {
  const { notifier, after } = setUp();
  notifier.raise(NOTICE);
  await after(0);
  const answered = notifier.answerOn("android", "t", async () => {
    if (closes) notifier.withdraw("t");
    if (fails) throw new Error("no");
  });
  expect(
    await answered.then(
      () => false,
      () => true,
    ),
  ).toBe(fails);
  notifier.withdraw("t");
  expect(await after(0)).toEqual(cleared);
});

test("Allow is off for a new device and for one that subscribed under 0.1.0, until each turns it on", async () => {
  const { notifier, after, store } = setUp();
  const { subscription } = store.push.find("android")!;
  store.push.save({
    deviceId: "android",
    subscription,
    choices: { request: true, finished: true, failure: true, details: true },
  });
  const iphone = store.push.find("iphone")!.subscription;
  store.push.remove("iphone");
  notifier.subscribers.update("iphone", { subscription: iphone });
  expect(Object.keys(HOSTS).map((id) => notifier.subscribers.status(id).choices.allow)).toEqual([false, false]);
  notifier.raise(NOTICE);
  expect(await after(0)).toEqual(["android: npm test", "iphone: npm test"]);
  notifier.subscribers.update("android", { choices: { allow: true } });
  notifier.raise({ ...NOTICE, tag: "next" });
  expect(await after(0)).toEqual(["android: npm test +", "iphone: npm test"]);
});
