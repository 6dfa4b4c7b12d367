import { oneLine } from "../../../protocol/text.ts";
import { width } from "../output.ts";

/** These marks reorder text, and could make one row read as another. */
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

/** Breaks lines, after a space where there is one near the edge, and drops nothing. */
export function breakLines(text: string, columns: number): string[] {
  const rows: string[] = [];
  for (const line of text.replaceAll("\t", "    ").split("\n")) {
    let [row, used] = ["", 0];
    for (const char of line) {
      if (used + mostWidth(char) > columns) {
        const afterSpace = row.lastIndexOf(" ") + 1;
        const end = afterSpace > row.length / 2 ? afterSpace : row.length;
        rows.push(row.slice(0, end));
        row = row.slice(end);
        used = mostWidth(row);
      }
      row += char;
      used += mostWidth(char);
    }
    rows.push(row);
  }
  return rows;
}

/** Any character that a terminal might draw wide counts so, or one could fall off the edge unseen. */
function mostWidth(text: string): number {
  return Array.from(text).reduce((sum, char) => sum + (char < "\u1100" ? 1 : 2), 0);
}
