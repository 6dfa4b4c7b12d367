import fs from "node:fs";
import { dirname, join } from "node:path";
import { names, withForeignLines, type Writes } from "../changes/authorship.ts";
import { MOST_TEXT } from "../changes/files.ts";
import { literalPath } from "../changes/repository.ts";
import type { Snapshot } from "./git/recorder.ts";
import type { Store } from "./git/store.ts";

const MOST_COMPARED = 200;

/** Who made the changes between a turn's two checkpoints. */
export interface Authors {
  /** The agent did not change these, so the user or another program did. */
  byOthers: string[];
  /** Its tool calls do not account for these. A command of its own may have changed them, or the user. */
  unexplained: string[];
}

/** `paths` are those that differ between the two snapshots. */
export async function authorsOf(
  store: Store,
  { root, before, after }: { root: string; before: Snapshot; after: Snapshot },
  paths: string[],
  writes: Writes | undefined,
): Promise<Authors> {
  if (!writes) return { byOthers: [], unexplained: paths };
  const unnamed = paths.filter((path) => !names(writes, join(root, path)));
  const edited = paths.filter((path) => writes.edited.has(join(root, path)));
  const uncompared = edited.splice(MOST_COMPARED);
  const args = ["diff-tree", "-r", "--patch", "--unified=0", before.tree, after.tree, "--", ...edited.map(literalPath)];
  const patch = edited.length > 0 ? await store.tryGit(args, { maxOutput: MOST_TEXT }) : undefined;
  const mixed = patch?.code === 0 && !patch.cut ? withForeignLines([writes], root, patch.stdout) : edited;
  const byOthers = notTheAgents(root, paths, writes);
  return { byOthers, unexplained: [...(byOthers.length > 0 ? [] : unnamed), ...mixed, ...uncompared] };
}

/** The paths that the agent has certainly not changed. */
export function notTheAgents(root: string, paths: string[], { isComplete, edited }: Writes): string[] {
  const changed = new Set(paths.map((path) => join(root, path)));
  const placed = new Set(
    [...edited].flatMap(([name, calls]) => (changed.has(name) || fs.existsSync(name) ? calls : [])),
  );
  // A call may name no real file, or reach one by another name, as through a link.
  const isCertain =
    isComplete && [...edited].every(([name, calls]) => isPlain(name) && calls.every((call) => placed.has(call)));
  return isCertain ? paths.filter((path) => !edited.has(join(root, path))) : [];
}

/** Whether a path goes through no link, and is spelled as it is on disk. */
function isPlain(path: string): boolean {
  if (!fs.existsSync(path)) return isPlain(dirname(path));
  return fs.realpathSync.native(path) === path;
}
