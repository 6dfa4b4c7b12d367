import type { Screen } from "../../platform/tmux/screen.ts";

/** The parts of a screen that has a composer, whichever way Gemini has drawn them. */
export interface Layout {
  /** The conversation, as the usual layout draws it. */
  transcript: string[];
  status: string;
  /** The hints about the mode. The minimal layout has none. */
  hints: string | undefined;
  /** The composer's rows, without its prompt. */
  input: string;
  isShell: boolean;
  /** Whether words in the composer can be its placeholder. */
  mayBeEmpty: boolean;
  model: string | undefined;
}

// Gemini indents everything that it quotes, so only its own rules and boxes start at the left edge.
const RULE = /^─{10,}$/;
const PROMPT = /^[ │]{1,2}([>*!])( |$)/;
const FRAME = /^[▄▀╭╰─]/;

/** The usual layout, and the minimal one that Tab twice switches to. */
export function readFramedLayout({ lines, cursor }: Screen): Layout | undefined {
  const first = lines.findLastIndex((line, row) => row <= cursor.y && PROMPT.test(line));
  const after = lines.findIndex((line, row) => row > first && (FRAME.test(line) || /^ \S/.test(line)));
  const end = after < 0 ? lines.length : after;
  if (first < 0 || cursor.y >= end) return undefined;
  // Under the last rule: a row or two of hints, then the prompt's rows, perhaps in a frame.
  const rule = lines.findLastIndex((line, row) => row < first - 1 && row >= first - 6 && RULE.test(line));
  const isFramed = [lines[first - 1], lines[end]].every((line = "") => FRAME.test(line));
  if (rule < 0 && !isFramed) return undefined;
  const top = rule < 0 ? first - 1 : rule;
  const status = lines.slice(Math.max(0, top - 3), top);
  return {
    transcript: withoutTrays(lines.slice(0, Math.max(0, lines.lastIndexOf("", top)))),
    status: status.slice(status.lastIndexOf("") + 1).join(" "),
    hints: rule < 0 ? undefined : lines.slice(rule + 1, first).join(" "),
    input: lines
      .slice(first, end)
      .map((row) => row.replace(/^│|\s*│$/g, "").slice(3))
      .join("\n"),
    isShell: PROMPT.exec(lines[first] ?? "")?.[1] === "!",
    mayBeEmpty: cursor.x <= 4,
    model: modelIn(lines.slice(end)),
  };
}

/** A dialog is the box at the foot of the screen; its top may have scrolled away. Undefined if there is none. */
export function readBox({ lines }: Screen): string[] | undefined {
  // In the alternate screen, a scroll bar stands beside it.
  const rows = lines.map((line) => line.replace(/(?<=^|[ │╮╯])[█▀▄]$/, "").trimEnd());
  const bottom = rows.findLastIndex((line) => /^ ?╰/.test(line));
  const below = rows.slice(bottom + 1).filter(Boolean);
  // A setting keeps the composer under an approval, without the focus.
  const composer = below.findIndex((line) => RULE.test(line) || line.startsWith("▄▄"));
  if (bottom < 0 || (composer < 0 ? below.length : composer) > 3) return undefined;
  const top = rows.findLastIndex((line, row) => row < bottom && /^ ?╭/.test(line));
  return rows.slice(top + 1, bottom).map((line) => line.replace(/^ ?│|\s*│$/g, ""));
}

/** The queue and the to-do list are no part of the conversation. */
function withoutTrays(rows: string[]): string[] {
  const trays = rows.findIndex(
    (row, index) => row.startsWith("  Queued (press") || (RULE.test(row) && rows[index + 1]?.startsWith(" Todo")),
  );
  const above = trays < 0 ? rows : rows.slice(0, trays);
  return above.slice(0, above.findLastIndex(Boolean) + 1);
}

function modelIn(footer: string[]): string | undefined {
  const heading = footer.findIndex((line) => line.endsWith("  /model"));
  return heading < 0 ? undefined : footer[heading + 1]?.split(/\s{2,}/).at(-1);
}
