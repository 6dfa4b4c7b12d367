// Reads and writes single files of the user's folder. Nothing here follows a link, so nothing leaves that folder.
import { chmodSync, mkdirSync, renameSync, rmSync } from "node:fs";
import fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { statsOf } from "../../../platform/files.ts";
import { isInside } from "../../../platform/folders.ts";
import { nameFiles } from "../../../protocol/restore-text.ts";
import { differences } from "./compare.ts";
import type { Sides } from "./compare.ts";
import { realFolders, withoutAliases } from "./disk.ts";
import { BESIDE, EXECUTABLE, foldersOf, indexLine, LINK, MARK, privateId } from "./entries.ts";
import type { Entry } from "./entries.ts";
import { EMPTY_TREE } from "./store.ts";
import type { Store } from "./store.ts";

/** A path whose entry is undefined has no file. */
export type Entries = Map<string, Entry | undefined>;

export interface WriteOptions {
  /** A folder that must stay, even if the write empties it. */
  keep?: string;
  /** It is asked just before each file is touched. The write stops at a file that has changed. */
  hasChanged?: (path: string) => boolean;
}

/** A write that was cut off leaves this name behind, and the next write in that folder takes it again. */
const DRAFT = ".codetap-restore";
/** The only copy of what a restore overwrites must outlast a power cut. */
const DURABLY = ["-c", "core.fsync=loose-object", "-c", "core.fsyncMethod=batch"];

/** Stores these paths as they are on disk, whatever their size and whoever ignores them. */
export async function saveFiles(store: Store, root: string, paths: string[]): Promise<Entries> {
  await store.create();
  const isReal = realFolders(root);
  const present = withoutAliases(root, paths).flatMap((path) => {
    const stats = foldersOf(path).every(isReal) ? statsOf(join(root, path)) : undefined;
    return stats?.isFile() || stats?.isSymbolicLink() ? { path, size: stats.size, id: privateId(stats) } : [];
  });
  if (present.length === 0) return new Map();
  store.needRoom(present.reduce((bytes, { size }) => bytes + size, 0));
  const tree = await store.withScratch(async (scratch) => {
    const at = { root, index: join(scratch, "index") };
    const marks = present.map(({ path, id }) => (id ? indexLine(path + BESIDE, { mode: MARK, id }) : ""));
    const input = present.map(({ path }) => `${path}\0`).join("");
    await store.git([...DURABLY, "update-index", "--add", "-z", "--stdin"], { ...at, input });
    await store.git(["update-index", "-z", "--index-info"], { ...at, input: marks.join("") });
    return (await store.git(["write-tree"], at)).trim();
  });
  return sideOf(await differences(store, EMPTY_TREE, tree), "after");
}

export function sideOf(changes: Map<string, Sides>, side: keyof Sides): Entries {
  return new Map([...changes].map(([path, sides]) => [path, sides[side]]));
}

export function treeOf(store: Store, entries: Entries): Promise<string> {
  return store.withScratch(async (scratch) => {
    const index = await indexOf(store, entries, scratch);
    return (await store.git([...DURABLY, "write-tree"], { index })).trim();
  });
}

/** What lies where a file or its folder must go, and would not be removed by the same write. */
export async function inTheWay(root: string, targets: Entries): Promise<string[]> {
  const isRemoved = (path: string): boolean => targets.has(path) && !targets.get(path);
  const isReal = realFolders(root);
  const found = new Set<string>();
  for (const [path, entry] of targets) {
    if (!entry) continue;
    const broken = foldersOf(path).find((folder) => !isReal(folder));
    if (broken !== undefined && statsOf(join(root, broken)) && !isRemoved(broken)) found.add(broken);
    if (broken !== undefined || !isReal(path)) continue;
    for (const inner of await filesBelow(root, path)) if (!isRemoved(inner)) found.add(inner);
  }
  return [...found];
}

/** Each file changes in one step. A folder that this empties is removed. */
export async function writeFiles(store: Store, root: string, targets: Entries, options?: WriteOptions): Promise<void> {
  const { keep = root, hasChanged } = options ?? {};
  const check = (path: string): void => {
    if (hasChanged?.(path)) throw changedMeanwhile([path]);
  };
  const isReal = realFolders(root);
  for (const [path, entry] of targets) {
    const full = join(root, path);
    if (entry || !foldersOf(path).every(isReal) || statsOf(full)?.isDirectory() !== false) continue;
    check(path);
    await fs.rm(full);
    for (const folder of foldersOf(path).toReversed())
      if (!isInside(join(root, folder), keep)) await fs.rmdir(join(root, folder)).catch(() => undefined);
  }
  await store.withScratch(async (scratch) => {
    const staged = join(scratch, "files");
    await fs.mkdir(staged);
    await store.git(["checkout-index", "--all"], { root: staged, index: await indexOf(store, targets, scratch) });
    for (const [path, entry] of targets) {
      if (!entry) continue;
      const draft = await draftOf(join(staged, path), root, path, entry);
      try {
        check(path);
        renameSync(draft, join(root, path));
      } catch (error) {
        await fs.rm(draft, { force: true });
        throw error;
      }
    }
  });
}

export function changedMeanwhile(paths: string[]): Error {
  return new Error(`${nameFiles(paths)} changed meanwhile`);
}

/** Puts the new file beside its place, so that only a rename is left to do. */
async function draftOf(source: string, root: string, path: string, entry: Entry): Promise<string> {
  const full = join(root, path);
  const link = foldersOf(path).find((folder) => statsOf(join(root, folder))?.isSymbolicLink());
  if (link !== undefined) throw new Error(`"${link}" has become a link`);
  const draft = join(dirname(full), DRAFT);
  const present = statsOf(full);
  // On a busy machine each wait for a worker thread takes far longer than these calls do, so only the copy waits.
  mkdirSync(dirname(full), { recursive: true });
  rmSync(draft, { force: true });
  if (entry.mode === LINK) {
    await fs.symlink(await fs.readlink(source, "buffer"), draft);
  } else {
    const permissions = entry.permissions ?? (present?.isFile() ? adjusted(present.mode, entry) : undefined);
    // The copy takes its source's permissions, so it is never more open than it should be.
    if (permissions !== undefined) chmodSync(source, permissions | 0o400);
    await fs.copyFile(source, draft, fs.constants.COPYFILE_FICLONE);
  }
  if (present?.isDirectory() && (await filesBelow(root, path)).length === 0) await fs.rm(full, { recursive: true });
  return draft;
}

function adjusted(mode: number, entry: Entry): number {
  return (mode & 0o666) | (entry.mode === EXECUTABLE ? (mode & 0o444) >> 2 : 0);
}

async function indexOf(store: Store, entries: Entries, scratch: string): Promise<string> {
  const index = join(scratch, "index");
  const input = [...entries].map(([path, entry]) => (entry ? indexLine(path, entry) : "")).join("");
  await store.git(["update-index", "-z", "--index-info"], { index, input });
  return index;
}

async function filesBelow(root: string, folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await fs.readdir(join(root, folder), { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    found.push(...(entry.isDirectory() ? await filesBelow(root, path) : [path]));
  }
  return found;
}
