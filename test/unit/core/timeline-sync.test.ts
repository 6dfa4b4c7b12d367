// The real timeline, event stream and link, joined by a wire that loses, repeats and reorders frames.
import { EventEmitter } from "node:events";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Api } from "../../../src/clients/api/api.ts";
import { Link, type OpenSocket } from "../../../src/clients/api/link.ts";
import { Hub } from "../../../src/core/hub.ts";
import { LiveTimeline } from "../../../src/core/live/live-timeline.ts";
import { EventStream } from "../../../src/daemon/server/event-stream.ts";
import type { Item } from "../../../src/protocol/item.ts";

const n = fc.nat(4);
const step = fc.oneof(
  fc.record({
    do: fc.constantFrom("delta", "save reply", "start tool", "save tool", "end tool", "save prompt", "echo prompt"),
    n,
  }),
  fc.record({ do: fc.constantFrom("turn starts", "turn ends", "rewind", "new conversation"), n }),
  fc.record({ do: fc.constantFrom("pass", "pass", "pass", "lose", "repeat", "swap", "cut", "wait"), n }),
);
type Step = { do: string; n: number };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function createServer() {
  const hub = new Hub({ afterCommit: (step) => step() });
  const timeline = new LiveTimeline((change) => hub.publish({ ...change, sessionId: "s" }));
  let saved: Item[] = [];
  const file = { newestPage: (limit: number) => ({ items: saved.slice(-limit), before: null }) };
  timeline.show(file);
  const tool = (id: number, status: "running" | "done") =>
    ({ id: `t${id}`, kind: "tool", name: "sh", category: "shell", summary: "", status }) as const;
  const save = (item: Item): void => {
    const known = saved.some(({ id }) => id === item.id);
    saved = known ? saved.map((other) => (other.id === item.id ? item : other)) : [...saved, item];
    timeline.fileChanged({ type: known ? "updated" : "added", item });
  };
  const agent: Record<string, (id: number) => void> = {
    delta: (id) => timeline.addText(`stream${id}`, "assistant", `word${id} `),
    "save reply": (id) => save({ id: `a${id}`, kind: "assistant", text: `word${id} `.repeat(9) }),
    "start tool": (id) => timeline.putTool(tool(id, "running")),
    "save tool": (id) => save(tool(id, "running")),
    "end tool": (id) => save(tool(id, "done")),
    "save prompt": (id) => save({ id: `u${id}`, kind: "user", text: `prompt${id}` }),
    "echo prompt": (id) => timeline.addText(`message:${id}`, "user", `prompt${id}`),
    "turn starts": () => timeline.turnStarted(),
    "turn ends": () => timeline.turnEnded(),
    rewind(count) {
      saved = saved.slice(0, count);
      timeline.fileChanged({ type: "reset" });
    },
    "new conversation"() {
      saved = [];
      timeline.show(file);
    },
  };
  const services = {
    core: { hub },
    history: { indexing: { subscribe: () => () => {} } },
    machines: { describe: () => [], subscribe: () => () => {} },
    limits: { known: () => [], subscribe: () => () => {} },
    tasks: { list: () => [] },
    catalog: { snapshot: () => ({ sessions: [], requests: [], messages: [] }) },
    access: { mayReach: () => true, onRevoke: () => () => {} },
    lifecycle: { get: () => ({ newestPage: () => timeline.page() }) },
  };
  return { timeline, agent, services };
}

function createWire(services: object) {
  let frames: string[] = [];
  let ends = { deliver(_text: string) {}, cut() {} };
  const open: OpenSocket = (on) => {
    const mine: string[] = (frames = []);
    const socket = Object.assign(new EventEmitter(), {
      OPEN: 1,
      readyState: 1,
      bufferedAmount: 0,
      send: (text: string) => mine.push(text),
    });
    const close = (): void => {
      socket.readyState = 3;
      mine.length = 0;
      socket.emit("close");
    };
    ends = { deliver: (text) => on.message(text), cut: () => (close(), on.close(1006)) };
    new EventStream(socket as never, { kind: "owner" }, services as never).open("epoch");
    return { send: (text) => socket.emit("message", Buffer.from(text)), close };
  };
  const deliver = (text: string | undefined): unknown => text && ends.deliver(text);
  const faults: Record<string, () => unknown> = {
    pass: () => deliver(frames.shift()),
    lose: () => frames.shift(),
    repeat: () => deliver(frames[0]),
    swap: () => frames.unshift(...frames.splice(0, 2).toReversed()),
    cut: () => ends.cut(),
    wait: () => vi.advanceTimersByTime(1000),
  };
  const heal = (): void => {
    for (let second = 0; second < 40; second++) {
      while (frames.length > 0) deliver(frames.shift());
      vi.advanceTimersByTime(1000);
    }
  };
  return { open, faults, heal };
}

test("any order of events, duplicates and reconnects leaves client and server with the same timeline", () => {
  const run = (steps: Step[]): void => {
    const { timeline, agent, services } = createServer();
    const wire = createWire(services);
    const link = new Link(new Api(async () => ({ status: 200, body: "[]" })), wire.open);
    link.watch("s");
    for (const { do: name, n: id } of steps) (agent[name] ?? wire.faults[name])!(id);
    wire.heal();

    const { items } = timeline.page();
    expect(link.view.status).toBe("online");
    expect(link.view.timelines.s?.items).toEqual(items);
    expect(new Set(items.map(({ id }) => id)).size).toBe(items.length);
    link.close();
    vi.clearAllTimers();
  };
  fc.assert(fc.property(fc.array(step, { maxLength: 80, size: "max" }), run), { seed: 1, numRuns: 500 });
  // With a sound wire nothing is fixed by a new snapshot, so every single change must be right.
  const connected = [{ do: "pass", n: 0 }];
  const sound = fc
    .array(step, { maxLength: 80, size: "max" })
    .map((steps) => steps.filter((one) => !/lose|repeat|swap|cut|wait/.test(one.do)));
  fc.assert(
    fc.property(sound, (steps) => run([...connected, ...steps])),
    { seed: 2, numRuns: 500 },
  );
});
