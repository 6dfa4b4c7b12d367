import { describe, expect, test } from "vitest";
import { withoutOptions } from "../../../src/agents/shared/options.ts";
import { outcomeOf } from "../../../src/features/reviews/outcome.ts";
import { reviewPrompt } from "../../../src/features/reviews/prompts.ts";
import { readReply } from "../../../src/features/reviews/subject.ts";
import type { Item } from "../../../src/protocol/item.ts";
import { AT_START, placeReviews } from "../../../src/protocol/review-marks.ts";
import type { Review } from "../../../src/protocol/review.ts";

const said = (kind: "user" | "assistant" | "thinking", text: string, at?: number): Item => ({
  id: text,
  kind,
  text,
  at,
});
const TOOL: Item = { id: "tool", kind: "tool", name: "Read", category: "read", summary: "a", status: "done" };
const PROMPT = said("user", "prompt");

test("a review waits for a prompt that is on its way, but not for one that outlived its agent", () => {
  expect(outcomeOf({ state: "idle" }, [{ state: "queued" }], undefined).state).toBe("working");
  const exit = { code: 1, reason: "It exited with status 1." };
  expect(outcomeOf({ state: "saved", exit }, [{ state: "queued", heldBy: "ended" }], undefined)).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("status 1"),
  });
  expect(outcomeOf({ state: "idle" }, [{ state: "failed", reason: "Why" }], undefined).reason).toContain("Why");
});

describe("a review's prompt", () => {
  const ofDiff = (text: string) => reviewPrompt("Codex", { kind: "diff", text });

  test("holds a short subject in a fence that it cannot close, and ends with the instructions", () => {
    const { text, file } = reviewPrompt("Codex", { kind: "reply", text: "a\n````\nb @ c" }, "Be brief");
    expect(text).toMatch(/\n`````\na\n````\nb @ c\n`````\n\n.*\nBe brief$/);
    expect([file, ofDiff("@@ -1 +1 @@ é\n+日本").file]).toEqual([undefined, undefined]);
  });

  test.each(["+\tindented", "+@decorator", "+x@.env", "+a\r\n", "+a\u200bb", "+x\n".repeat(201), "x".repeat(16_001)])(
    "attaches one that typing would change or slow: %#",
    (text) => {
      expect(ofDiff(text)).toEqual({ text: expect.not.stringContaining(text), file: { name: "changes.diff", text } });
    },
  );
});

test("a reply and its prompt are found on any page", async () => {
  const pages = [[said("user", "old prompt")], [said("assistant", "old"), PROMPT], [said("assistant", "new"), TOOL]];
  const catalog = {
    items: (_: string, { before = "2" }: { before?: string }) => ({
      items: pages[Number(before)]!,
      before: before === "0" ? null : String(Number(before) - 1),
    }),
  };
  expect(await readReply(catalog, "s", "old")).toMatchObject({ text: "old", asked: "old prompt" });
  expect(await readReply(catalog, "s", undefined)).toMatchObject({ text: "new", asked: "prompt" });
  await expect(readReply(catalog, "s", "tool")).rejects.toThrow('no reply "tool"');
});

test("a mark follows its item, or its time once that is gone, and stays off pages that it is not on", () => {
  const items = [said("user", "a", 10), said("assistant", "b", 20), said("user", "c", 30)];
  const placeOf = (review: Partial<Review>, page: { before?: string; after?: string } = {}): string[] => [
    ...placeReviews({ items, before: null, ...page }, [{ subject: "diff", ...review } as Review]).keys(),
  ];
  expect(placeOf({ afterItem: "a", createdAt: 99 })).toEqual(["a"]);
  expect(placeOf({ afterItem: "gone", createdAt: 25 })).toEqual(["b"]);
  expect(placeOf({ createdAt: 5 })).toEqual([AT_START]);
  expect(placeOf({ createdAt: 5 }, { before: "more" })).toEqual([]);
  expect(placeOf({ createdAt: 99 }, { after: "more" })).toEqual([]);
  expect(placeOf({ subject: "reply", afterItem: "earlier", createdAt: 25 }, { before: "more" })).toEqual([]);
});

test("an option is dropped with all its values, however it is written", () => {
  const args = ["--tools", "Bash", "Edit", "--model", "tools", "--tools=Write", "-v"];
  expect(withoutOptions(args, /^--tools\b/)).toEqual(["--model", "tools", "-v"]);
});
