import fc from "fast-check";
import { expect, test } from "vitest";
import { claudeTyping } from "../../../src/agents/claude/screen.ts";
import { literal } from "../../../src/agents/shared/composer.ts";

test.each([
  ["/clear", true, "\\/clear"],
  [" \u200b/clear now", true, "\\\u200b/clear now"],
  ["/etc/hosts is a file", true, "/etc/hosts is a file"],
  ["!rm -r .", true, " !rm -r ."],
  ["see @notes.md", true, "see @notes.md"],
  ["see @notes.md, or write to me@example.com", false, "see \\@notes.md, or write to me@example.com"],
])("%j from the user (%s) is typed as %j", (text, fromUser, typed) => {
  expect(literal(text, fromUser)).toBe(typed);
});

test("Claude's pastes add up to the text, and none is long enough to be wrapped as someone else's", () => {
  const text = fc
    .array(fc.constantFrom("\n", "🎉".repeat(250), "a".repeat(399), " ", "\u2028"), { maxLength: 20 })
    .map((parts) => parts.join(""));
  const check = (whole: string): void => {
    const pieces = claudeTyping.pieces(whole);
    expect(pieces.join("")).toBe(whole);
    expect(
      pieces.filter((piece) => piece.length > 800 || piece.split("\n").length > 3 || !piece.isWellFormed()),
    ).toEqual([]);
  };
  fc.assert(fc.property(text, check), { seed: 1, numRuns: 200 });
});
