import { onlineManager, QueryObserver } from "@tanstack/react-query";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { LinkView } from "../../../src/clients/api/link.ts";
import { cache } from "../../../src/clients/web/connection/cache.ts";
import { keepCurrent } from "../../../src/clients/web/connection/outdated.ts";
import { CodeTapError } from "../../../src/protocol/errors.ts";
import type { Session } from "../../../src/protocol/session.ts";
import { EMPTY_STATE } from "../../../src/protocol/state.ts";
import type { Task } from "../../../src/protocol/task.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  cache.clear();
  onlineManager.setOnline(true);
  vi.useRealTimers();
});

const session = (change: Partial<Session> = {}) => ({ s: { sessionId: "s", state: "busy", ...change } as Session });
const task = (passed: number) => [{ taskId: "t", sessionId: "t", state: "checking", checks: { passed } } as Task];

function machine(id: string) {
  const listeners = new Set<() => void>();
  const link = {
    view: { ...EMPTY_STATE, status: "online", sessions: session(), tasks: task(0) } as LinkView,
    subscribe: (listener: () => void) => (listeners.add(listener), () => void listeners.delete(listener)),
  };
  const closing = new AbortController();
  keepCurrent(id, link, closing.signal);
  async function hear(change: Partial<LinkView>): Promise<void> {
    link.view = { ...link.view, ...change };
    for (const listener of listeners) listener();
    await vi.advanceTimersByTimeAsync(0);
  }
  return { hear, close: () => closing.abort() };
}

/** Puts a query on screen. */
async function show(queryKey: string[], queryFn: () => Promise<unknown> = () => Promise.resolve("answer")) {
  const read = vi.fn(queryFn);
  const observer = new QueryObserver(cache, { queryKey, queryFn: read });
  const leave = observer.subscribe(() => undefined);
  await vi.advanceTimersByTimeAsync(0);
  return { read, leave, result: () => observer.getCurrentResult() };
}

const KEYS = ["daemon", "sessions", "session s", "reviews s", "files s", "files other", "trim s", "task t"];

test.each<[string, Partial<LinkView>, string[]]>([
  ["a streamed word", { timelines: {} }, []],
  ["a new title", { sessions: session({ title: "New" }) }, []],
  ["a step", { sessions: session({ step: "Editing" }) }, ["files s"]],
  ["the end of a turn", { sessions: session({ state: "idle" }) }, ["files s", "trim s"]],
  ["a pin", { sessions: session({ pinned: true }) }, ["sessions"]],
  ["a session that leaves", { sessions: {} }, ["sessions", "files s", "trim s"]],
  ["a change of the history", { history: {} }, ["sessions", "session s"]],
  ["a review", { reviewed: {} }, ["reviews s"]],
  ["a check that passes", { tasks: task(1) }, ["task t"]],
  ["a lost link", { status: "offline" }, KEYS],
])("%s asks again for what it outdates, on its own machine only", async (_, change, outdated) => {
  const { hear } = machine("a");
  const own = await Promise.all(KEYS.map((key) => show(["a", ...key.split(" ")])));
  const others = await Promise.all(KEYS.map((key) => show(["", ...key.split(" ")])));
  await hear(change);
  expect(KEYS.filter((_key, index) => own[index]!.read.mock.calls.length > 1)).toEqual(outdated);
  for (const { read } of others) expect(read).toHaveBeenCalledTimes(1);
});

test("a burst of news lists the sessions at once, and once more after a second", async () => {
  const { hear } = machine("a");
  const { read } = await show(["a", "sessions"]);
  for (let count = 0; count < 20; count++) await hear({ history: {} });
  expect(read).toHaveBeenCalledTimes(2);
  await vi.advanceTimersByTimeAsync(5000);
  expect(read).toHaveBeenCalledTimes(3);
});

test("a first answer that set out before the news is not accepted", async () => {
  const { hear } = machine("a");
  const answer: ((value: string) => void)[] = [];
  const { result } = await show(["a", "task", "t"], () => new Promise((resolve) => answer.push(resolve)));
  await hear({ tasks: task(1) });
  answer[1]!("new");
  answer[0]!("old");
  await vi.advanceTimersByTimeAsync(0);
  expect(result().data).toBe("new");
});

test("a screen that was left keeps an outdated list, but not a task's outdated results", async () => {
  const { hear } = machine("a");
  (await show(["a", "sessions"])).leave();
  (await show(["a", "task", "t"])).leave();
  expect(cache.getQueryData(["a", "task", "t"])).toBe("answer");
  await hear({ history: {}, tasks: task(1) });
  expect(cache.getQueryData(["a", "sessions"])).toBe("answer");
  expect(cache.getQueryData(["a", "task", "t"])).toBeUndefined();
});

test("a browser that believes it is offline still asks, and a refusal shows at once", async () => {
  onlineManager.setOnline(false);
  const { read, result } = await show(["a", "spec"], () => Promise.reject(new CodeTapError("not_found", "No spec.")));
  expect(result().error?.message).toBe("No spec.");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(read).toHaveBeenCalledTimes(1);
});

test("a connection that ends takes its machine's data along", async () => {
  const { close } = machine("a");
  await show(["a", "sessions"]);
  await show(["b", "sessions"]);
  close();
  expect(cache.getQueryData(["a", "sessions"])).toBeUndefined();
  expect(cache.getQueryData(["b", "sessions"])).toBe("answer");
});
