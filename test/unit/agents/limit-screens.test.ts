import { expect, test } from "vitest";
import { willContinue } from "../../../src/agents/claude/screen.ts";
import { codexScreen, isLimitOffer } from "../../../src/agents/codex/screen.ts";
import { toScreen } from "../../../src/platform/tmux/screen.ts";

const RULE = "─".repeat(60);
const TIMER = [
  "  ⚠ Usage limit reached · limit resets 12:16pm",
  "    Continuing automatically at 12:16pm · esc to cancel",
];

test("Claude Code's timer is read from its footer, and not from the conversation", () => {
  const screen = (above: string[], below: string[]) =>
    toScreen([...above, RULE, "❯ ", RULE, ...below, "  ⏸ manual mode on"], "", { x: 2, y: above.length + 1 });
  expect([willContinue(screen([], TIMER)), willContinue(screen(TIMER, []))]).toEqual([true, false]);
});

// Codex shows none of these against a scripted model. The titles are those in its binary.
test.each([
  ["Approaching rate limits", true],
  ["Usage limit reached", true],
  ["You've reached your workspace credit limit", true],
  ["Implement this plan?", false],
])("whether Codex's %j is an offer at a limit", (title, isOffer) => {
  const lines = ["• Done", "", `  ${title}`, "", "› 1. Yes", "  2. No"];
  expect(isLimitOffer(codexScreen.read(toScreen(lines, "", { x: 0, y: 5 })))).toBe(isOffer);
});
