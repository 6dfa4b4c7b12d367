// Claude's screen-reader mode: flat text with no rules or marks, a `$` for a prompt, and menus that take a typed answer.
import type { Screen } from "../../platform/tmux/screen.ts";
import type { MenuOption } from "../shared/menu.ts";
import type { ComposerView } from "../shared/view.ts";
import { SHELL_MODE, withoutHint } from "./draft.ts";

/** Every entry of the conversation begins with its speaker. */
const ENTRY = /^(you|claude|thinking|tool|tool error|error|warning): |^\[Screen Reader Mode/;
const ANSWER_FIELD = /^(Select with numbers \[|Enter y\/n:)/;
const ANNOUNCEMENT = /^\[[^\]]+\]$/;
const OPTION = /^(\d+|[yn])\. (\(selected\) )?(.+?)(?: — .*)?$/;
const HEADING = /^(Permission Required|Question): /;
const PROMPT_WIDTH = 3;
const MOST_STATUS_ROWS = 10;

export function readFlatComposer(screen: Screen): ComposerView | undefined {
  const { lines, cursor } = screen;
  if (/^!( |$)/.test(lines[cursor.y] ?? "") && lines.some((line) => ENTRY.test(line)))
    return { kind: "composer", draft: "", problem: SHELL_MODE };
  const prompt = promptRow(screen);
  if (prompt === undefined) return undefined;
  if (lines[prompt] === "$") return { kind: "composer", draft: "" };
  const rows = lines.slice(prompt).filter((line, index) => prompt + index <= cursor.y || !ANNOUNCEMENT.test(line));
  const draft = rows.join("\n").slice(PROMPT_WIDTH).trimEnd();
  return { kind: "composer", draft: cursor.y === prompt ? withoutHint(draft, cursor.x - PROMPT_WIDTH) : draft };
}

/** What stands between the conversation and the prompt: the spinner's words, the mode and hints. */
export function flatStatusRows(screen: Screen): string[] {
  const above = screen.lines.slice(0, promptRow(screen) ?? 0).slice(-MOST_STATUS_ROWS);
  return above.slice(above.findLastIndex((line) => ENTRY.test(line)) + 1);
}

/** The rows of a dialog that waits for a number, or for y or n. */
export function readFlatDialog({ lines, cursor }: Screen): { lines: string[]; menu: MenuOption[] } | undefined {
  const field = lines.findLastIndex((line, row) => row <= cursor.y && ANSWER_FIELD.test(line));
  // In a narrow pane the field's words wrap.
  if (field < 0 || cursor.y - field > 1) return undefined;
  const first = lines.findLastIndex((line, row) => row < field && /^[1y]\. /.test(line));
  if (first < 0) return undefined;
  const start = lines.findLastIndex((line, row) => row < first && (HEADING.test(line) || ENTRY.test(line)));
  const own = lines.slice(HEADING.test(lines[start] ?? "") ? start : start + 1, lines.findLastIndex(Boolean) + 1);
  const offset = lines.findLastIndex(Boolean) + 1 - own.length;
  const menu = lines.slice(first, field).flatMap((line, index): MenuOption[] => {
    const [, typed, mark, label] = OPTION.exec(line) ?? [];
    return label ? [{ label, typed, selected: mark !== undefined, row: first + index - offset }] : [];
  });
  return { lines: own.map((line, row) => (row === 0 ? line.replace(HEADING, "") : line.replace(/^> /, ""))), menu };
}

/** A reply can hold a `$` too. Claude's own has the cursor on it, or a no-break space before the draft. */
function promptRow({ lines, styled, cursor }: Screen): number | undefined {
  const cursorRow = cursor.y - (ANNOUNCEMENT.test(lines[cursor.y] ?? "") ? 1 : 0);
  if (lines[cursorRow] === "$") return cursorRow;
  const row = lines.findLastIndex(
    (line, y) => y <= cursor.y && line.startsWith("$ ") && styled[y]?.includes("$\u00a0"),
  );
  return row >= 0 ? row : undefined;
}
