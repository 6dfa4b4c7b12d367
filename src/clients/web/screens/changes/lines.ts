import { escapeMentions } from "../../../../protocol/text.ts";
import type { Highlighter, Token } from "../../ui/highlight-engine.ts";

export interface Line {
  /** A `gap` stands for the lines between two hunks. */
  kind: "added" | "removed" | "context" | "gap";
  /** In the file as it is now; for a removed line, as it was. */
  number: number;
  /** For a line that a diff leaves as it is: its number before. */
  before?: number;
  text: string;
}

export function fileLines(text: string): Line[] {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line, index) => ({ kind: "context", number: index + 1, text: line }));
}

export function diffLines(hunks: string): Line[] {
  const lines: Line[] = [];
  let [before, after] = [0, 0];
  for (const row of hunks.split("\n")) {
    const text = row.slice(1).replace(/^\ufeff|\r$/g, "");
    const hunk = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)/.exec(row);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      if (after > 1) lines.push({ kind: "gap", number: after, text: hunk[3] ?? "" });
    } else if (row.startsWith("+")) lines.push({ kind: "added", number: after++, text });
    else if (row.startsWith("-")) lines.push({ kind: "removed", number: before++, text });
    else if (row.startsWith(" ")) {
      lines.push({ kind: "context", number: after++, before: before++, text });
    }
  }
  return lines;
}

/** The rows of a view with two sides, as indexes into `lines`. Removed lines face the added ones that follow them. */
export function pairLines(lines: readonly Line[]): [left?: number, right?: number][] {
  const rows: [number?, number?][] = [];
  let unanswered = 0;
  for (const [index, { kind }] of lines.entries()) {
    const faced = kind === "added" && unanswered > 0 ? rows.at(-unanswered--) : undefined;
    if (faced) faced[1] = index;
    else rows.push([kind === "added" ? undefined : index, kind === "removed" ? undefined : index]);
    if (kind !== "added") unanswered = kind === "removed" ? unanswered + 1 : 0;
  }
  return rows;
}

/** Highlights the old and the new side of each hunk separately, since a mix of both is not valid code. */
export function colourLines(lines: readonly Line[], highlight: Highlighter): Map<Line, Token[]> {
  const hunks: Line[][] = [[]];
  for (const line of lines) {
    if (line.kind === "gap") hunks.push([]);
    else hunks.at(-1)?.push(line);
  }
  const tokens = new Map<Line, Token[]>();
  for (const hunk of hunks) {
    for (const without of hunk.some(({ kind }) => kind === "removed") ? ["added", "removed"] : ["removed"]) {
      const side = hunk.filter(({ kind }) => kind !== without);
      const coloured = highlight(side.map(({ text }) => text).join("\n"));
      for (const [index, line] of side.entries()) tokens.set(line, coloured[index] ?? []);
    }
  }
  return tokens;
}

/** Such as `3` or `3-5`. */
export function lineRange(lines: readonly Line[]): string {
  const code = lines.filter(({ kind }) => kind !== "gap");
  const present = code.filter(({ kind }) => kind !== "removed");
  const numbers = (present.length > 0 ? present : code).map(({ number }) => number);
  return numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : String(numbers[0]);
}

/**
 * Quotes lines for a message, with a blank line after them. An `@` is escaped, or the agent would attach a file for
 * it.
 */
export function quoteLines(path: string, lines: readonly Line[]): string {
  const isDiff = lines.some(({ kind }) => kind === "added" || kind === "removed");
  const signs = { added: "+", removed: "-", context: " " };
  const quoted = lines.map(({ kind, text }) => (kind === "gap" ? "> …" : `> ${isDiff ? signs[kind] : ""}${text}`));
  return `${escapeMentions([`${path}:${lineRange(lines)}`, ...quoted].join("\n"))}\n\n`;
}
