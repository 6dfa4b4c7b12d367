import type { Screen } from "../../platform/tmux/screen.ts";

const FRAME_ROW = /^[\s─━═╌▔▁▀▄╭╮╰╯┌┐└┘├┤┬┴┼│]*$/;
const LIST_ITEM = /^\s*(?:[-+*•●○❯›>ℹ⚠✕✓]|\d+[.)]?)\s/;
/** Frames and padding keep wrapped text this far from the screen's edge, at most. */
const MARGIN = 8;
const LEAST_COLUMNS = 80;

/** Rows of a screen as text for any width: no frames, no padding between columns, and no breaks that only wrapping made. */
export function reflow(rows: string[], screen: Pick<Screen, "lines">): string {
  // Some rule or frame nearly always spans the screen.
  const columns = Math.max(LEAST_COLUMNS, ...screen.lines.map(({ length }) => length));
  const lines: string[] = [];
  let above = "";
  for (const framed of rows) {
    const row = FRAME_ROW.test(framed) ? "" : framed.replace(/^\s*│|\s*│\s*$/g, "").trimEnd();
    const words = row.trim();
    const isFull = above.length + 1 + (words.split(" ", 1)[0] ?? "").length > columns - MARGIN;
    // A row with columns is full because it is padded.
    const isWrapped = words && isFull && !/\S {3}/.test(above) && above.length > columns / 2 && !LIST_ITEM.test(row);
    if (isWrapped) lines.push(`${lines.pop()}${/\s/.test(above.trim()) ? " " : ""}${words}`);
    else if (row || (lines.at(-1) && !/[─━═╌]/.test(framed))) lines.push(row.replace(/(?<=\S) {3,}/g, "  "));
    above = row;
  }
  const indent = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S/)));
  return lines
    .map((line) => line.slice(indent).replace(/^ {9,}/, " ".repeat(8)))
    .join("\n")
    .trim();
}
