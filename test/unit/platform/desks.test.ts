import { expect, test } from "vitest";
import { parseDesks, seenUpTo } from "../../../src/platform/tmux/desks.ts";

const OURS = "900 900 attached,focused,control-mode,UTF-8";

test.each([
  ["nobody", [OURS], 0],
  ["a terminal that has only attached", [OURS, "100 101 attached,focused"], 101_999],
  ["a key", [OURS, "100 200 attached,focused"], 215_000],
  ["a lost focus", [OURS, "100 200 attached"], 0],
  ["a tmux that does not tell the focus", ["900 900 attached,control-mode", "100 200 attached"], 215_000],
])("what has been seen after %s", (_, clients, upTo) => {
  expect(seenUpTo(parseDesks(clients))).toBe(upTo);
});
