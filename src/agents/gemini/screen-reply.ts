// Gemini saves a reply only at its end, and a hook on each chunk slows it, so live text is read from its screen.
import type { Screen } from "../../platform/tmux/screen.ts";
import { transcriptRows } from "./screen.ts";

const FIRST_ROW = "✦ ";
const INDENT = 2;
/** A tool call with no box, such as `✓  ReadFile`. */
const TOOL_ROW = /^ {2}[^\s│] {2}\S/;
const CODE_ROW = /^ +\d+(?: |$)/;
const LIST_ROW = /^ +([-*+]|\d+\.) /;
const GAP = ["", "…", ""];
/** How far back the top of the screen is looked for. */
const RECENT_ROWS = 300;

/** The reply at the foot of the screen, put together with its rows that have scrolled away. */
export class ScreenReply {
  #rows: string[] = [];
  /** Where the top of the screen last was in them. */
  #top = 0;
  #text = "";
  #width = 0;

  /** Gives the reply as Markdown, but only when it has changed. */
  read(screen: Screen): string | undefined {
    const shown = transcriptRows(screen);
    if (!shown) return undefined;
    const first = shown.findLastIndex((row) => TOOL_ROW.test(row) || !/^( {2}|$)/.test(row));
    const rows = shown.slice(Math.max(first, 0)).map((row) => row.slice(INDENT));
    // The composer's frame spans the pane. A screen reader gets none.
    const width = screen.lines.findLast((line) => /^[─▀]/.test(line))?.length ?? Infinity;
    // Rows that are wrapped anew match none of the old ones.
    if (width !== this.#width && this.#rows.length > 0) this.#rows = ["…"];
    this.#width = width;
    if (first >= 0) [this.#rows, this.#top] = [shown[first]?.startsWith(FIRST_ROW) ? rows : [], 0];
    else if (this.#rows.length > 0 && rows.length > 0) this.#continueWith(rows);
    const [was, text] = [this.#text, toMarkdown(this.#rows, width - INDENT)];
    this.#text = text;
    return text && text !== was ? text : undefined;
  }

  /** Ends the reply. What follows may fill the screen and look like more of it, as a tall diff does. */
  end(): void {
    this.#rows = [];
  }

  #continueWith(rows: string[]): void {
    const known = this.#rows;
    let best = { top: known.length, matched: 0 };
    for (let top = Math.max(0, known.length - RECENT_ROWS); top < known.length; top++) {
      const end = rows.findIndex((row, index) => row !== known[top + index]);
      const matched = rows.slice(0, end < 0 ? undefined : end).filter(Boolean).length;
      if (matched > best.matched || (matched === best.matched && matched > 0 && top <= this.#top))
        best = { top, matched };
    }
    const before = best.matched > 0 ? known.slice(0, best.top) : [...known, ...(known.at(-1) === "…" ? [""] : GAP)];
    [this.#rows, this.#top] = [[...before, ...rows], before.length];
  }
}

/** Brings back code blocks, tables and wrapped paragraphs. Emphasis and headings wait for the saved reply. */
function toMarkdown(rows: string[], width: number): string {
  const lines: string[] = [];
  let gutter = 0;
  for (const [index, row] of rows.entries()) {
    const number = CODE_ROW.exec(row)?.[0].trimEnd();
    const isCode = number !== undefined || (gutter > 0 && row.startsWith(" ".repeat(gutter)));
    if (isCode !== gutter > 0) lines.push("````");
    gutter = number ? number.length + 1 : isCode ? gutter : 0;
    const isWrapped = !LIST_ROW.test(row) && row !== "" && wouldOverflow(rows[index - 1] ?? "", row, width);
    if (/^[┌├└│]/.test(row)) lines.push(...tableLines(row, lines));
    else if (isWrapped && number === undefined) lines.push(`${lines.pop() ?? ""} ${row.trim()}`);
    else lines.push(row.slice(gutter));
  }
  return lines.join("\n").trimEnd();
}

function wouldOverflow(above: string, row: string, width: number): boolean {
  const word = row.trim().split(" ", 1)[0] ?? "";
  return above !== "" && !/^[┌├└│]/.test(above) && above.length + 1 + word.length > width;
}

function tableLines(row: string, above: string[]): string[] {
  if (row.startsWith("│")) return [row.replaceAll("│", "|")];
  if (!row.startsWith("├")) return [""];
  const isUnderHead = above.at(-2) === "";
  return isUnderHead ? [row.replace(/[├┼┤]/g, "|").replaceAll("─", "-")] : [];
}
