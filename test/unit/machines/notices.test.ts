import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Feed, NoticeRelay } from "../../../src/features/machines/notices.ts";
import type { StoredMachine } from "../../../src/features/machines/table.ts";
import { NoticeFeed } from "../../../src/features/notify/feed.ts";
import type { Notice, Notifier } from "../../../src/features/notify/notifier.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const notice = (tag: string): Notice => ({
  kind: "request",
  tag,
  title: "",
  body: "",
  summary: "",
  path: "/",
  sessionId: "s",
});

/** A front that follows one machine's feed. */
function setUp() {
  const world = {
    atDesk: false,
    cursor: undefined as string | undefined,
    standing: new Set<string>(),
    told: [] as string[],
  };
  const notifier: Pick<Notifier, "tell" | "raise" | "withdraw"> = {
    tell: ({ tag }) => world.told.push(tag),
    raise: ({ tag }) => world.standing.add(tag),
    withdraw: (tag) => world.standing.delete(tag),
  };
  const relay = new NoticeRelay({ id: "m", name: "far" } as StoredMachine, notifier as Notifier);
  const start = (): NoticeFeed =>
    new NoticeFeed({
      badge: () => 0,
      isAtDesk: async () => world.atDesk,
      failed: (error) => world.told.push(String(error)),
    });
  const follow = (feed: NoticeFeed): (() => void) =>
    feed.follow(world.cursor, (state) => {
      world.cursor = state.cursor;
      relay.take(Feed.parse(state));
    });
  const after = async (ms = 0): Promise<string[]> => (await vi.advanceTimersByTimeAsync(ms), [...world.standing]);
  return { world, start, follow, after };
}

test("what someone at the desk has seen is not passed on; a request is, once they have left", async () => {
  const { world, start, follow, after } = setUp();
  const feed = start();
  follow(feed);
  world.atDesk = true;
  feed.tell(notice("news"));
  feed.raise(notice("request"));
  expect(await after(10_000)).toEqual([]);
  world.atDesk = false;
  expect(await after(2000)).toEqual(["m/request"]);
  expect(world.told).toEqual([]);
});

test("after a cut the front hears what it missed, once, and what was answered meanwhile goes", async () => {
  const { world, start, follow, after } = setUp();
  const feed = start();
  const cut = follow(feed);
  feed.tell(notice("heard"));
  feed.raise(notice("answered"));
  await after();
  cut();
  for (const tag of ["missed", "missed"]) feed.tell(notice(tag));
  feed.withdraw("answered");
  feed.raise(notice("new"));
  expect(await after()).toEqual(["m/answered"]);
  follow(feed)();
  follow(feed);
  expect(await after()).toEqual(["m/new"]);
  expect(world.told).toEqual(["m/heard", "m/missed"]);
});

test("a machine that restarts has time to find its requests again", async () => {
  const { start, follow, after } = setUp();
  const [first, second] = [start(), start()];
  follow(first);
  for (const tag of ["kept", "lapsed"]) first.raise(notice(tag));
  await after();
  follow(second);
  second.raise(notice("kept"));
  expect(await after()).toEqual(["m/kept", "m/lapsed"]);
  second.markComplete();
  expect(await after()).toEqual(["m/kept"]);
});
