// For a screen reader, Gemini draws no frames, puts the footer above what is in progress, and always ends at the cursor.
import type { Screen } from "../../platform/tmux/screen.ts";
import type { Layout } from "./layout.ts";

const PROMPT = /^(>|Accepting edits|Plan mode|YOLO mode|Shell mode) {1,2}(?= |\S|$)/;
const PLACEHOLDER = /^(>|Accepting edits|\w+ mode) {3,4}(Type your |Press ')/;
const HINTS = /^(\S+ to accept edits|auto-accept edits |plan \S+ to |YOLO |shell mode enabled)/;
const CHECKED = /^\(checked\) (?=\d+\. )/;
const FOOTER = { first: /^workspace \(\/directory\)$/, model: /(^| )\/model$/ };
const QUESTIONS = /^(Answer Questions|Ready to start implementation\?)( \d+ of \d+)?$/;
const NOT_A_REPLY = /^(User: |Success: |Canceled: |Error: |Confirming: |ℹ |Queued \(press)/;
const CURSOR = "\x1b[7m";

export function readPlainLayout(screen: Screen): Layout | undefined {
  const rows = screen.lines.slice(0, screen.cursor.y + 1);
  const isEmpty = PLACEHOLDER.test(rows.at(-1) ?? "");
  const first = isEmpty
    ? rows.length - 1
    : rows.findLastIndex((row, index) => PROMPT.test(row) && HINTS.test(rows[index - 1] ?? ""));
  // Nothing is indented, so a command that waits for approval could quote a composer.
  if (first < 0 || rows.slice(first).some((row) => CHECKED.test(row))) return undefined;
  const hints = HINTS.test(rows[first - 1] ?? "") ? rows[first - 1] : undefined;
  const top = first - (hints ? 1 : 0);
  // Suggestions follow the row that has the composer's own cursor.
  const cursor = screen.styled.findIndex((row, index) => index >= first && row.includes(CURSOR));
  const input = rows.slice(first, cursor < 0 ? undefined : cursor + 1).join("\n");
  const model = rows.findLastIndex((row, index) => index < top && FOOTER.model.test(row));
  return {
    transcript: asUsual(rows.slice(0, Math.max(0, top - 1)), model),
    status: rows[top - 1] ?? "",
    hints,
    input: input.replace(PROMPT, ""),
    isShell: input.startsWith("Shell mode"),
    mayBeEmpty: isEmpty,
    model: model < 0 ? undefined : rows[model + 1],
  };
}

/** A dialog's rows, with its selection marked as usual. Undefined if the screen does not look like one of these. */
export function readPlainDialog(screen: Screen): string[] | undefined {
  const rows = screen.lines.slice(0, screen.cursor.y + 1);
  const footer = rows.findLastIndex((row) => FOOTER.model.test(row));
  const isApproval = rows.slice(-8).some((row) => row.endsWith("1. Allow once"));
  // The first heading, since a command may quote a second one.
  const heading = isApproval
    ? rows.findIndex((row) => row.startsWith("? "))
    : rows.findLastIndex((row, index) => index > footer && QUESTIONS.test(row));
  const isPlain = heading >= 0 || footer >= 0 || rows.some((row) => CHECKED.test(row)) || screen.title.startsWith("✋");
  const start = heading >= 0 ? heading : isApproval ? 0 : footer >= 0 ? footer + 2 : -20;
  const shown = rows.slice(start);
  if (!isPlain || (heading < 0 && shown.some((row) => /^ ?[╭│╰]|^[─▄]{10}/.test(row)))) return undefined;
  return shown.map((row) => row.replace(CHECKED, "● "));
}

/** Without the footer, which ends after the row `model`, and with replies marked and indented. */
function asUsual(rows: string[], model: number): string[] {
  const footer = rows.findLastIndex((row, index) => index < model && FOOTER.first.test(row));
  return rows
    .filter((_, index) => footer < 0 || index < footer || index > model + 1)
    .map((row) => (row.startsWith("Model:  ") ? `✦ ${row.slice(8)}` : NOT_A_REPLY.test(row) ? row : row && `  ${row}`));
}
