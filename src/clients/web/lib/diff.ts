export interface DiffLine {
  kind: "file" | "hunk" | "added" | "removed" | "context";
  text: string;
}

const HUNK = /^@@ -\d+(?:,\d+)? \+\d+(?:,(\d+))? @@/;

/** No line is dropped: this is what the user approves. */
export function parseDiff(diff: string): DiffLine[] {
  // Inside a counted hunk, `+++ x` is an added line that starts with `++`, not the next file.
  let linesLeft = 0;
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((text): DiffLine => {
      if (text.startsWith("@@")) {
        const counts = HUNK.exec(text);
        linesLeft = counts ? Number(counts[1] ?? 1) : 0;
        return { kind: "hunk", text };
      }
      if (linesLeft <= 0 && text.startsWith("+++ ")) return { kind: "file", text: text.slice(4) };
      if (text.startsWith("-")) return { kind: "removed", text };
      if (!text.startsWith("\\")) linesLeft--;
      return { kind: text.startsWith("+") ? "added" : "context", text };
    });
}

/** Lines that are coloured and drawn together. */
export interface DiffPart {
  file: string | undefined;
  lines: DiffLine[];
}

const PART_LINES = 200;

/** Cuts a diff at each file and hunk, and within a long hunk. */
export function diffParts(lines: readonly DiffLine[], firstFile: string | undefined): DiffPart[] {
  const parts: DiffPart[] = [];
  let file = firstFile;
  for (const line of lines) {
    if (line.kind === "file") file = line.text;
    const last = parts.at(-1);
    if (last && line.kind !== "file" && line.kind !== "hunk" && last.lines.length < PART_LINES) last.lines.push(line);
    else parts.push({ file, lines: [line] });
  }
  return parts;
}
