import { expect, test } from "vitest";
import { foldRuns } from "../../../src/clients/web/screens/chat/timeline/runs.ts";
import type { Item, ToolItem } from "../../../src/protocol/item.ts";

const KINDS: Record<string, Partial<ToolItem>> = {
  t: {},
  r: { status: "running" },
  d: { status: "denied" },
  q: { category: "question" },
};

/** Each letter is an item: `a` a reply, `k` thinking, the others calls. A run comes back as its length. */
function fold(letters: string, marked = -1): string {
  const items = letters.split("").map((letter, index): Item => {
    const id = String(index);
    if (letter === "a" || letter === "k") return { id, kind: letter === "a" ? "assistant" : "thinking", text: "" };
    return { id, kind: "tool", name: "Bash", category: "shell", summary: "", status: "done", ...KINDS[letter] };
  });
  return foldRuns(items, (_, index) => index === marked)
    .map(({ first, run }) => run ?? letters[first])
    .join("");
}

test("three calls or more share a row, with the thinking between them", () => {
  expect(["atta", "attta", "atktkta", "tkt"].map((letters) => fold(letters))).toEqual(["atta", "a3a", "a5a", "tkt"]);
});

test("what runs, was denied, was asked or is marked stays in view", () => {
  expect(["tttr", "tttdttt", "ttqtt"].map((letters) => fold(letters))).toEqual(["3r", "3d3", "ttqtt"]);
  expect(fold("ttttt", 3)).toBe("3tt");
});
