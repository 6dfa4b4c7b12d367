import { expect, test, vi } from "vitest";
import type { ItemQuery } from "../../../src/clients/api/api.ts";
import { Reading } from "../../../src/clients/web/screens/chat/timeline/reading.ts";
import type { Timeline } from "../../../src/protocol/item.ts";

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

/** Items are numbered, and a cursor is a number. */
function conversation(length: number) {
  const file = { length, failing: false };
  function page(from: number, to: number): Timeline {
    const [start, end] = [Math.max(0, from), Math.min(file.length, to)];
    return {
      items: range(start, end).map((n) => ({ id: String(n), kind: "user", text: "" })),
      before: start > 0 ? String(start) : null,
      after: end < file.length ? String(end) : undefined,
    };
  }
  const load = vi.fn(async ({ before, after, around, limit = 50 }: ItemQuery) => {
    if (file.failing) throw new Error("offline");
    if (before) return page(Number(before) - limit, Number(before));
    return after ? page(Number(after), Number(after) + limit) : page(Number(around) - 25, Number(around) + 25);
  });
  const reading = new Reading(load);
  return {
    file,
    load,
    reading,
    newestFrom: (from: number, atEnd = false) => reading.follow(page(from, Infinity), atEnd),
    shown: () => reading.stretch.get().timeline?.items.map(({ id }) => Number(id)),
  };
}

test("earlier pages stay in front of the newest as it grows, and each loads once", async () => {
  const { file, load, reading, newestFrom, shown } = conversation(500);
  newestFrom(450);
  await Promise.all([reading.extend("before"), reading.extend("before")]);
  expect(load).toHaveBeenCalledTimes(1);
  expect(reading.stretch.get().prepended).toBe(true);
  file.length++;
  newestFrom(450, true);
  expect(shown()).toEqual(range(350, 501));
  expect(reading.stretch.get().prepended).toBeUndefined();
});

test.each([
  { missed: 10, atEnd: false, from: 350 },
  { missed: 150, atEnd: false, from: 350 },
  { missed: 400, atEnd: false, from: 850 },
  { missed: 10, atEnd: true, from: 460 },
])("after a reconnect that missed $missed items (at the end: $atEnd), it shows from $from", async (given) => {
  const { file, reading, newestFrom, shown } = conversation(500);
  newestFrom(450);
  await reading.extend("before");
  file.length += given.missed;
  newestFrom(file.length - 50, given.atEnd);
  await expect.poll(shown).toEqual(range(given.from, file.length));
  file.length++;
  newestFrom(file.length - 51);
  expect(shown()).toEqual(range(given.from, file.length));
});

test("a cleared conversation replaces all that was shown", async () => {
  const { file, reading, newestFrom, shown } = conversation(500);
  newestFrom(450);
  await reading.extend("before");
  file.length = 0;
  newestFrom(0);
  expect(shown()).toEqual([]);
});

test.each(["before", "after"])("a hit whose page comes %s the newest is read forward to the end", async (order) => {
  const { file, reading, newestFrom, shown } = conversation(300);
  const opened = reading.open("100");
  if (order === "before") await opened;
  newestFrom(250, true);
  await opened;
  file.length++;
  newestFrom(250);
  expect(shown()).toEqual(range(75, 125));
  await reading.extend("after");
  await reading.extend("after");
  file.length++;
  newestFrom(250);
  expect(shown()).toEqual(range(75, 302));
  expect(reading.stretch.get().timeline?.after).toBeUndefined();
});

test("a page that comes after the reader went to the end is dropped", async () => {
  const { reading, newestFrom, shown } = conversation(300);
  newestFrom(250);
  await reading.open("100");
  const late = [reading.extend("after"), reading.extend("before"), reading.open("30")];
  reading.showNewest();
  await Promise.all(late);
  expect(shown()).toEqual(range(250, 300));
  expect(reading.paging.get()).toEqual({});
});

test("a hit that does not open leaves the newest page, and a page that failed can be tried again", async () => {
  const { file, reading, newestFrom, shown } = conversation(300);
  newestFrom(250);
  file.failing = true;
  await expect(reading.open("100")).rejects.toThrow("offline");
  await reading.extend("before");
  expect([shown(), reading.paging.get().before]).toEqual([range(250, 300), "failed"]);
  file.failing = false;
  await reading.extend("before");
  expect([shown(), reading.paging.get().before]).toEqual([range(150, 300), undefined]);
});
