// Streamed text and the agent's file reach the daemon by different ways, and either may be the slower.
import { expect, test } from "vitest";
import { LiveTimeline } from "../../../src/core/live/live-timeline.ts";
import type { Item } from "../../../src/protocol/item.ts";

const PROMPT: Item = { id: "prompt", kind: "user", text: "Say hello" };
const REPLY: Item = { id: "reply", kind: "assistant", text: "hello" };

function following(items: Item[]): { timeline: LiveTimeline; save: (item: Item) => void } {
  const timeline = new LiveTimeline(() => {});
  timeline.show({ newestPage: () => ({ items, before: null }) });
  const save = (item: Item): void => {
    items.push(item);
    timeline.fileChanged({ type: "added", item });
  };
  return { timeline, save };
}

test("a stream that comes after its turn has ended does not double the reply", () => {
  const { timeline, save } = following([PROMPT]);
  save(REPLY);
  timeline.turnEnded();
  timeline.addText("stream", "assistant", "hello");
  expect(timeline.page().items).toEqual([PROMPT, REPLY]);
});

test("nor does one whose reply was in the file when it was first read", () => {
  const { timeline } = following([PROMPT, REPLY]);
  timeline.addText("stream", "assistant", "hello");
  expect(timeline.page().items).toEqual([PROMPT, REPLY]);
});

test("the same words in answer to a new prompt do stream", () => {
  const { timeline, save } = following([PROMPT, REPLY]);
  save({ ...PROMPT, id: "again" });
  timeline.addText("stream", "assistant", "hello");
  expect(timeline.page().items.at(-1)).toMatchObject({ id: "stream", provisional: true });
});

test("text from the screen is replaced by the next saved reply, whatever its markup", () => {
  const { timeline, save } = following([PROMPT]);
  timeline.putScreenText("**hel");
  timeline.putScreenText("hello");
  timeline.putScreenText("hello you");
  expect(timeline.page().items).toEqual([PROMPT, expect.objectContaining({ text: "hello you", fromScreen: true })]);
  const saved = { ...REPLY, text: "# [hello](https://example.com) you" };
  save(saved);
  timeline.putScreenText("hello you.");
  expect(timeline.page().items).toEqual([PROMPT, saved]);
});
