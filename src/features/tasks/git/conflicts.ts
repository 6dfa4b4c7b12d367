// Which of a merge's conflicts are still open in a worktree.
import fs from "node:fs/promises";
import { join } from "node:path";
import { records } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";

/**
 * Lists the conflicts in files that can hold no markers. Without it, nothing would show that the worker has decided
 * them.
 */
export const CONFLICT_NOTE = "CODETAP-CONFLICTS.md";

export async function unmerged(own: Repository): Promise<string[]> {
  const entries = records(await own.look(["ls-files", "--unmerged", "-z"]));
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
}

/** `asked` are the files that the worker was asked to resolve. It may add or commit one with its markers. */
export async function unresolved(own: Repository, asked: string[]): Promise<string[]> {
  const unasked = (await unmerged(own)).filter((path) => !asked.includes(path));
  const hasNote = await fs.lstat(join(own.root, CONFLICT_NOTE)).then(Boolean, () => false);
  return [...new Set([...(await withMarkers(own, asked)), ...unasked, ...(hasNote ? [CONFLICT_NOTE] : [])])];
}

/** Lists the new conflicts that have no markers in the note, and returns all that are open. */
export async function markConflicts(own: Repository, asked: string[]): Promise<string[]> {
  const unasked = (await unmerged(own)).filter((path) => !asked.includes(path));
  const marked = await withMarkers(own, unasked);
  const bare = unasked.filter((path) => !marked.includes(path));
  if (bare.length > 0) {
    const note = join(own.root, CONFLICT_NOTE);
    // The repository may have a link of that name.
    await fs.rm(note, { force: true });
    await fs.writeFile(note, noteOn(bare), { flag: "wx" });
  }
  return unresolved(own, asked);
}

async function withMarkers(own: Repository, paths: string[]): Promise<string[]> {
  const texts = await Promise.all(paths.map((path) => fs.readFile(join(own.root, path), "utf8").catch(() => "")));
  return paths.filter((_, index) => /^(<{7}|>{7}) /m.test(texts[index] ?? ""));
}

function noteOn(paths: string[]): string {
  return `These files have conflicts but no markers: they are binary, or one side deleted or moved them.

${paths.map((path) => `- ${path}`).join("\n")}

\`git show HEAD:FILE\` prints the task's version, and \`git show MERGE_HEAD:FILE\` the base's.
Keep, replace or delete each. Then delete this file: the task cannot land while it is here.
`;
}
