// Claude Code's recorded screens, changed as another system or another release might draw them.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import type { AgentTerminal, DriverContext } from "../../../src/agents/adapter.ts";
import { claudeReader, retryOnScreen, waitsForBackground } from "../../../src/agents/claude/screen.ts";
import { ClaudeTui } from "../../../src/agents/claude/tui.ts";
import type { View } from "../../../src/agents/shared/view.ts";
import { type Screen, toScreen } from "../../../src/platform/tmux/screen.ts";

const RECORDED = JSON.parse(readFileSync("test/fixtures/screens/claude.json", "utf8")) as Record<string, Screen>;

function redrawn(name: string, change: (row: string, y: number, cursorY: number) => string): Screen {
  const { styled, title, cursor } = RECORDED[`${name} 80`]!;
  const rows = styled.map((row, y) => change(row, y, cursor.y));
  return toScreen(rows, title, cursor);
}

function read(screen: Screen, hasDialog: boolean | undefined): View {
  return claudeReader({ hasDialog: () => hasDialog, ours: () => [] }).read(screen);
}

test.each([
  ["✻", true],
  ["●", false],
  ["⏺", false],
])("a row that begins with %s is the spinner's (%s), and else a reply", (sign, isSpinner) => {
  const above = (text: string): Screen =>
    redrawn("idle", (row, y, cursorY) => (y === cursorY - 2 ? `${sign} ${text}` : row));
  expect(waitsForBackground(above("Waiting for 2 background agents to finish"))).toBe(isSpinner);
  expect(retryOnScreen(above("500 boom · retrying in 1s · attempt 3/10")) !== undefined).toBe(isSpinner);
});

test("a composer in an unknown frame takes text only while Claude says that no dialog is open", () => {
  const unframed = (name: string): Screen => redrawn(name, (row) => row.replaceAll("─", "~"));
  expect(read(unframed("idle"), false)).toEqual({ kind: "composer", draft: "" });
  expect(read(unframed("draft"), false)).toMatchObject({ draft: expect.stringMatching(/^half a line.*narrow$/s) });
  for (const hasDialog of [true, undefined]) expect(read(unframed("idle"), hasDialog).kind).toBe("dialog");
  // The session file can lag behind the screen.
  for (const name of ["trust", "approval", "picker"]) expect(read(unframed(name), false).kind).toBe("dialog");
});

test("the dialog of an answered hook is no second request while it closes, and is one if it stays", () => {
  vi.useFakeTimers({ toFake: ["performance", "setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const terminal = { screen: redrawn("approval", (row) => row) } as AgentTerminal;
  const context = { launch: { env: {} }, conversation: () => undefined } as unknown as DriverContext;
  const tui = new ClaudeTui(context, terminal, () => false, vi.fn());
  const after = (ms: number, isHeld = false) => (vi.advanceTimersByTime(ms), tui.requests(isHeld, false, []).length);
  expect([after(0, true), after(0), after(1000), after(1500)]).toEqual([0, 0, 0, 1]);
});

test("in screen-reader mode, a `$` in a reply is no composer, and a list in it no menu", () => {
  const reply = ["you: hi", "claude: Run this:", "$", "$ ls", "1. one", "2. two"];
  const question = ["Permission Required: Bash command", "> ls", "1. Yes", "2. No", "Select with numbers [1-2]:"];
  const ending = (rows: string[]): Screen => toScreen(rows, "", { x: 1, y: rows.length - 1 });
  expect(read(ending([...reply, "Something new"]), false)).toMatchObject({ kind: "dialog", menu: [] });
  expect(read(ending([...reply, "manual mode on", "$"]), false)).toEqual({ kind: "composer", draft: "" });
  expect(read(ending([...reply, ...question]), false)).toMatchObject({
    title: "Bash command",
    menu: [
      { label: "Yes", typed: "1" },
      { label: "No", typed: "2" },
    ],
  });
});
