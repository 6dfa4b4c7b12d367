import { oneLine } from "../../../protocol/text.ts";
import { width } from "../output.ts";

/** They could make one row read as another. */
const BIDI = /[\u202a-\u202e\u2066-\u2069]/g;

/** Anyone's text as one harmless line of at most so many columns. */
export function cut(text: string, columns: number): string {
  const chars = Array.from(oneLine(text.replace(BIDI, ""), 500));
  if (width(chars.join("")) <= columns) return chars.join("");
  chars.length = Math.min(chars.length, Math.max(0, columns));
  while (chars.length > 0 && width(chars.join("")) >= columns) chars.pop();
  return `${chars.join("")}…`;
}

export function cell(text: string, columns: number): string {
  const shown = cut(text, columns);
  return shown + " ".repeat(Math.max(0, columns - width(shown)));
}

/** Breaks lines and drops nothing. Any character that a terminal might draw wide counts so, lest one fall off the edge. */
export function breakLines(text: string, columns: number): string[] {
  const rows: string[] = [];
  for (const line of text.replaceAll("\t", "    ").split("\n")) {
    let [row, used] = ["", 0];
    for (const char of line) {
      const size = char < "\u1100" ? 1 : 2;
      if (used + size > columns) {
        rows.push(row);
        [row, used] = ["", 0];
      }
      row += char;
      used += size;
    }
    rows.push(row);
  }
  return rows;
}
