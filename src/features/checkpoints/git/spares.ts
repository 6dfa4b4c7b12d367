// The first snapshot of a folder reads every file, which takes seconds. A turn need not wait for those of which the user's
// repository has a copy: if one changes before it has been read, that copy stands in.
import type { Stats } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { statsOf } from "../../../platform/files.ts";
import { gitFoldersOf } from "../../../platform/git-layout.ts";
import { records } from "../../changes/repository.ts";
import { STATS_AT_ONCE } from "./disk.ts";
import { EXECUTABLE, indexLine, MARK, unrecordedId } from "./entries.ts";
import type { Store } from "./store.ts";

export interface Spare {
  path: string;
  /** The id of its blob in the user's repository. */
  id: string;
  stats: Stats;
}

/** "H" is an entry that git compares with the disk, and 0 one that is in no conflict. */
const PLAIN_ENTRY = /^H 100\d{3} ([\da-f]{40}) 0\t(.+)$/s;

/** Those of `files` that are as the user's index has them. There are none if our store cannot read that index. */
export async function findSpares(store: Store, root: string, files: Map<string, Stats>): Promise<Spare[]> {
  const folders = gitFoldersOf(root);
  if (!folders) return [];
  const call = { root, index: join(folders.own, "index"), borrows: join(folders.common, "objects") };
  const [listed, differing] = await Promise.all([
    store.tryGit(["ls-files", "-z", "--stage", "-v"], call),
    store.tryGit(["diff-files", "-z", "--name-only", "--ignore-submodules"], call),
  ]);
  if (listed.code !== 0 || differing.code !== 0) return [];
  const touched = new Set(records(differing.stdout));
  const clean = records(listed.stdout).flatMap((line) => {
    const [, id = "", path = ""] = PLAIN_ENTRY.exec(line) ?? [];
    const stats = files.get(path);
    return stats && !touched.has(path) ? { path, id, stats } : [];
  });
  // A blob of another size has been through a filter, or has other line ends.
  const input = clean.map(({ id }) => `${id}\n`).join("");
  const { stdout } = await store.tryGit(["cat-file", "--buffer", "--batch-check=%(objectsize)"], { ...call, input });
  const sizes = stdout.split("\n");
  return clean.filter(({ stats }, index) => sizes[index] === String(stats.size));
}

/** The spares whose files have not changed. */
export async function unchanged(root: string, spares: Spare[]): Promise<Spare[]> {
  const same: Spare[] = [];
  for (const [index, spare] of spares.entries()) {
    if (index % STATS_AT_ONCE === 0) await setImmediate();
    const [was, now] = [spare.stats, statsOf(join(root, spare.path))];
    if (now?.ino === was.ino && now.ctimeMs === was.ctimeMs && now.size === was.size) same.push(spare);
  }
  return same;
}

/** Copies their blobs into the store, and gives their lines for its index. With the repository gone, they are unrecorded. */
export async function takeSpares(store: Store, root: string, spares: Spare[]): Promise<string> {
  const common = gitFoldersOf(root)?.common;
  const args = ["pack-objects", "--quiet", join(store.folder, "objects", "pack", "pack")];
  const input = spares.map(({ id }) => `${id}\n`).join("");
  const isCopied = common && (await store.tryGit(args, { borrows: join(common, "objects"), input })).code === 0;
  const lineOf = ({ path, id, stats }: Spare): string =>
    indexLine(
      path,
      isCopied ? { mode: stats.mode & 0o100 ? EXECUTABLE : "100644", id } : { mode: MARK, id: unrecordedId(stats) },
    );
  return spares.map(lineOf).join("");
}
