// How a checkpoint's tree says what git's own cannot. Each mark is a gitlink, since that needs no object behind its id.
import type { Stats } from "node:fs";
import { digestOf } from "../../../platform/home.ts";

/** What a tree has at one path. */
export interface Entry {
  mode: string;
  id: string;
  /** Set only for a file that nobody but its owner may read. */
  permissions?: number;
}

export const MARK = "160000";
export const LINK = "120000";
export const EXECUTABLE = "100755";
/** Something was there, a file or a folder, which git ignores. */
export const IGNORED = "1".repeat(40);
/**
 * The mark with a file's permissions stands beside it, under its name and this. Its id changes whenever the file does, so
 * that a comparison lists both.
 */
export const BESIDE = "\u0001";

/** The mark of a file that is too large or unreadable. Any write to the file gives another id. */
export function unrecordedId({ size, mtimeMs }: Stats): string {
  return `2${digestOf(`${size} ${mtimeMs}`).slice(0, 39)}`;
}

/** The mark of a private file. It is undefined if others may read the file, as is usual for one that git checks out. */
export function privateId(stats: Stats): string | undefined {
  if (!stats.isFile() || (stats.mode & 0o044) !== 0) return undefined;
  return idOfPermissions(stats.mode & 0o777, digestOf(`${stats.size} ${stats.ctimeMs}`));
}

export function permissionsOf(id: string): number {
  return Number.parseInt(id.slice(-3), 8);
}

export function isUnrecorded(entry: Entry | undefined): boolean {
  return entry?.mode === MARK;
}

export function isSame(one: Entry | undefined, other: Entry | undefined): boolean {
  return one?.id === other?.id && one?.mode === other?.mode;
}

/** For `update-index --index-info`. With no entry, the path is removed. */
export function indexLine(path: string, entry: Entry | undefined): string {
  const line = `${entry?.mode ?? 0} ${entry?.id ?? "0".repeat(40)}\t${path}\0`;
  if (entry?.permissions === undefined) return line;
  return line + indexLine(path + BESIDE, { mode: MARK, id: idOfPermissions(entry.permissions, entry.id) });
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function idOfPermissions(permissions: number, version: string): string {
  return `3${version.slice(0, 36)}${permissions.toString(8).padStart(3, "0")}`;
}
