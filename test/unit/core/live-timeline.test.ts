import { expect, test } from "vitest";
import { LiveTimeline } from "../../../src/core/live/live-timeline.ts";
import type { Item } from "../../../src/protocol/item.ts";

function create() {
  const saved: Item[] = [];
  const timeline = new LiveTimeline(() => {});
  timeline.show({ newestPage: () => ({ items: [...saved], before: null }) });
  const save = (id: string, kind: "user" | "assistant", text: string): void => {
    saved.push({ id, kind, text });
    timeline.fileChanged({ type: "added", item: saved.at(-1)! });
  };
  return { timeline, save, ids: () => timeline.page().items.map(({ id }) => id) };
}

test("a saved reply replaces its stream, and what the stream still brings is dropped", () => {
  const { timeline, save, ids } = create();
  timeline.addText("stream", "assistant", "Hello ");
  save("prompt", "user", "hi");
  expect(ids()).toEqual(["prompt", "stream"]);
  save("reply", "assistant", "Hello world");
  timeline.addText("stream", "assistant", "world");
  expect(ids()).toEqual(["prompt", "reply"]);
});

test("text that an interrupt kept from being saved stays until the next turn", () => {
  const { timeline, ids } = create();
  timeline.addText("cut short", "assistant", "Half a");
  timeline.turnEnded();
  expect(ids()).toEqual(["cut short"]);
  timeline.turnStarted();
  expect(ids()).toEqual([]);
});

test("a command that outlives its turn stays on show", () => {
  const { timeline, ids } = create();
  timeline.putTool({
    id: "server",
    kind: "tool",
    name: "shell",
    category: "shell",
    summary: "npm start",
    status: "running",
  });
  timeline.turnEnded();
  timeline.turnStarted();
  expect(ids()).toEqual(["server"]);
});
