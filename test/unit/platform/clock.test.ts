import { expect, onTestFinished, test, vi } from "vitest";
import { poll } from "../../../src/platform/async.ts";
import { systemClock } from "../../../src/platform/clock.ts";

const DAY_MS = 24 * 3600_000;

test("a delay of more than Node's longest is kept, and can be cancelled at any time", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const fired: string[] = [];
  systemClock.after(60 * DAY_MS, () => fired.push("kept"));
  const cancel = systemClock.after(60 * DAY_MS, () => fired.push("cancelled"));
  vi.advanceTimersByTime(60 * DAY_MS - 1);
  expect(fired).toEqual([]);
  cancel();
  vi.advanceTimersByTime(1);
  expect(fired).toEqual(["kept"]);
});

test("a wait with no time limit goes on until it has a value", async () => {
  let looks = 0;
  expect(await poll(() => ++looks > 3 && looks, Infinity, 5)).toBe(4);
});
