import type { Finished } from "../../platform/programs.ts";
import type { DiffQuery, FileDiff } from "../../protocol/changes.ts";
import { checkInside, MOST_TEXT, readUntracked } from "./files.ts";
import { gitFailed, literalPath, records } from "./repository.ts";
import type { Repository } from "./repository.ts";
import { DIFF_INDEX, startingPoint } from "./status.ts";

const CUT = "This diff is too long to show whole. Its end is left out.";
const CONVERTED = "Only the line ends differ, and git turns them from CRLF to LF when it commits.";
const BINARY = "This file is binary or very large, so it has no diff.";

/** The diff of one file that `changedFiles` lists. */
export async function readDiff(repository: Repository, { path, from, base }: DiffQuery): Promise<FileDiff> {
  const paths = from === undefined ? [path] : [from, path];
  for (const one of paths) checkInside(repository.root, one);
  const start = await startingPoint(repository, base);
  const [, , filter = "", , , driver = ""] = records(
    (await repository.tryLook(["check-attr", "-z", "filter", "diff", "--", `./${path}`])).stdout,
  );
  // What git-crypt stores is encrypted, so both sides are compared as they would be checked out.
  const decrypt = driver.startsWith("git-crypt") ? ["--textconv"] : [];
  const args = [...DIFF_INDEX, ...decrypt, "--patch", start, "--", ...paths.map(literalPath)];
  const result = await repository.tryLook(args, { maxOutput: MOST_TEXT });
  if (decrypt.length > 0 && result.stdout.includes("\0")) return { hunks: "", note: BINARY };
  const diff = readPatchOutput(result);
  if (diff)
    return !result.cut && (await repository.skippedFilters()).includes(filter)
      ? { ...diff, note: unfiltered(filter) }
      : diff;
  const untracked = await repository.look(["ls-files", "--others", "--exclude-standard", "--", literalPath(path)]);
  if (untracked) return newFile(repository.root, path);
  // git lists a file whose line ends it would convert, but prints no diff.
  const ends = await repository.look(["ls-files", "--eol", "--", literalPath(path)]);
  const isConverted = /^i\/lf +w\/(crlf|mixed) /.test(ends);
  return { hunks: "", note: isConverted ? CONVERTED : "This file has no changes." };
}

/** Undefined if git has printed no patch. */
export function readPatchOutput(result: Finished): FileDiff | undefined {
  if (result.cut) return { hunks: readPatch(wholeLines(result.stdout)).hunks, note: CUT };
  if (result.code !== 0) throw gitFailed("git cannot compare this file", result);
  return result.stdout ? readPatch(result.stdout) : undefined;
}

function unfiltered(filter: string): string {
  return `This is compared without git's filter "${filter}", which an agent could have set. If it is yours, set it with \`git config --global\` too.`;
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
  return { hunks: hunks.join("\n"), note: noteOn(header, hunks.length > 0) ?? noteOnLineEnds(hunks) };
}

/** If only line ends changed, the diff shows each line replaced by one that looks the same. */
function noteOnLineEnds(hunks: string[]): string | undefined {
  const side = (sign: string): string[] =>
    hunks.filter((line) => line.startsWith(sign) || line.startsWith(" ")).map((line) => line.slice(1));
  const [before, after] = [side("-"), side("+")];
  const bare = (line = ""): string => line.replace(/\r$/, "");
  if (before.length !== after.length || before.some((line, at) => bare(line) !== bare(after[at]))) return undefined;
  const returns = (lines: string[]): number => lines.filter((line) => line.endsWith("\r")).length;
  const more = returns(after) - returns(before);
  if (more !== 0) return `Only the line ends changed, from ${more > 0 ? "LF to CRLF" : "CRLF to LF"}.`;
  return hunks.length > 0 ? "Only the line ends changed." : undefined;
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
