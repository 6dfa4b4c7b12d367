import type { DiffQuery, FileDiff } from "../../protocol/changes.ts";
import { checkInside, MOST_TEXT, readUntracked } from "./files.ts";
import { gitFailed, literalPath } from "./repository.ts";
import type { Repository } from "./repository.ts";
import { DIFF_INDEX, startingPoint } from "./status.ts";

const CUT = "This diff is too long to show whole. Its end is left out.";
const BINARY = "This file is binary or very large, so it has no diff.";

/** One file's part of `changedFiles`. */
export async function readDiff(repository: Repository, { path, from, base }: DiffQuery): Promise<FileDiff> {
  const paths = from === undefined ? [path] : [from, path];
  for (const one of paths) checkInside(repository.root, one);
  const start = await startingPoint(repository, base);
  const args = [...DIFF_INDEX, "--patch", start, "--", ...paths.map(literalPath)];
  const result = await repository.tryLook(args, { maxOutput: MOST_TEXT });
  if (result.cut) return { hunks: readPatch(wholeLines(result.stdout)).hunks, note: CUT };
  if (result.code !== 0) throw gitFailed("git cannot compare this file", result);
  if (result.stdout) return readPatch(result.stdout);
  const untracked = await repository.look(["ls-files", "--others", "--exclude-standard", "--", literalPath(path)]);
  return untracked ? newFile(repository.root, path) : { hunks: "", note: "This file has no changes." };
}

/** A file that became a link, or the other way round, has two headers. */
function readPatch(patch: string): FileDiff {
  const header: string[] = [];
  const hunks: string[] = [];
  let part = header;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    if (line.startsWith("diff --git ")) part = header;
    if (line.startsWith("@@")) part = hunks;
    part.push(line);
  }
  return { hunks: hunks.join("\n"), note: noteOn(header, hunks.length > 0) };
}

function noteOn(header: string[], hasHunks: boolean): string | undefined {
  const valueOf = (key: string): string | undefined => header.find((line) => line.startsWith(key))?.slice(key.length);
  if (valueOf("Binary files ")) return BINARY;
  const mode = valueOf("new mode ");
  if (mode) return mode === "100755" ? "It was made executable." : "It is no longer executable.";
  if (hasHunks) return undefined;
  return valueOf("rename from ") ? "It was renamed, and its content is the same." : "This file is empty.";
}

async function newFile(root: string, path: string): Promise<FileDiff> {
  const entry = await readUntracked(root, path);
  if (entry.kind === "folder") return { hunks: "", note: "This folder is a git repository of its own." };
  if (entry.kind !== "text") return { hunks: "", note: BINARY };
  if (entry.text === "") return { hunks: "", note: "This file is empty." };
  const lines = entry.text.replace(/\n$/, "").split("\n");
  const hunks = [`@@ -0,0 +1,${lines.length} @@`, ...lines.map((line) => `+${line}`)].join("\n");
  return { hunks, note: entry.truncated ? CUT : undefined };
}

function wholeLines(text: string): string {
  return text.slice(0, text.lastIndexOf("\n", MOST_TEXT) + 1);
}
