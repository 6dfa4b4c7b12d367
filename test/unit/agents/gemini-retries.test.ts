import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Retries } from "../../../src/agents/gemini/retries.ts";
import { BLANK_SCREEN, type Screen, toScreen } from "../../../src/platform/tmux/screen.ts";

const BUSY = (JSON.parse(readFileSync("test/fixtures/screens/gemini.json", "utf8")) as Record<string, Screen>)[
  "busy 200"
]!;
const COOLING = withStatus("Rate limit reached. Cooling down... Retrying in 6s (Attempt 5/10)");
const NAMED = "Retrying (attempt 5/10): the rate limit was reached";

function withStatus(status: string): Screen {
  const styled = BUSY.styled.map((row) => (row.includes("esc to cancel") ? ` ⠋ ${status} (esc to cancel, 9s)` : row));
  return toScreen(styled, BUSY.title, BUSY.cursor);
}

test("the cause of a retry lasts through a redraw, the next attempt, and a status that no longer names it", () => {
  const retries = new Retries();
  const screens = [COOLING, BLANK_SCREEN, withStatus("Thinking..."), withStatus("This is taking a bit longer")];
  expect(screens.map((screen) => retries.read(screen, "prompt", 0))).toEqual([
    NAMED,
    NAMED,
    NAMED,
    "Retrying: the rate limit was reached",
  ]);
});

test.each([
  ["the turn gets on", "reply", 0],
  ["the turn ends", undefined, 0],
  ["an attempt lasts", "prompt", 60_000],
])("a retry is over once %s", (_name, progress, now) => {
  const retries = new Retries();
  expect(retries.read(COOLING, "prompt", 0)).toBe(NAMED);
  expect(retries.read(withStatus("Thinking..."), progress, now)).toBeUndefined();
});
