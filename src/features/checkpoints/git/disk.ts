// Looks at the user's files without reading them. Nothing here follows a link.
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder, statsOf } from "../../../platform/files.ts";
import { foldersOf } from "./entries.ts";

/** After so many looks, the daemon gets a moment for other work. */
export const STATS_AT_ONCE = 500;

/** Tells whether a path from the root is a folder, and not a link to one. */
export function realFolders(root: string): (path: string) => boolean {
  return remembering((path) => statsOf(join(root, path))?.isDirectory() === true);
}

/** When a path last changed. For one that is gone, the time of its folder counts. */
export function changedAt(path: string): number {
  return statsOf(path)?.ctimeMs ?? changedAt(dirname(path));
}

export function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** Returns a function that tells whether a file has been written or replaced since this call. */
export function watchFiles(root: string, paths: string[]): (path: string) => boolean {
  const stampOf = (path: string): string | undefined => {
    const stats = statsOf(join(root, path));
    return stats && !stats.isDirectory() ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : undefined;
  };
  const stamps = new Map(paths.map((path) => [path, stampOf(path)]));
  return (path) => ![undefined, stamps.get(path)].includes(stampOf(path));
}

/** On a disk that ignores case, as a Mac's does, `a` and `A` are one file. Of such paths, this keeps the one that it has. */
export function withoutAliases(root: string, paths: string[]): string[] {
  const namesIn = remembering((folder) => new Set(listFolder(join(root, folder)).map((name) => name.normalize())));
  const isSpelled = (path: string): boolean =>
    [...foldersOf(path), path].every((part) => namesIn(dirname(part)).has(basename(part).normalize()));
  const alike = new Map<string, string[]>();
  for (const path of paths) alike.set(path.toLowerCase(), [...(alike.get(path.toLowerCase()) ?? []), path]);
  return [...alike.values()].flatMap((group) => {
    const spelled = group.length > 1 ? group.filter(isSpelled) : group;
    return spelled.length > 0 ? spelled : group.filter((path) => statsOf(join(root, path))).slice(0, 1);
  });
}

function remembering<T>(ask: (path: string) => T): (path: string) => T {
  const answers = new Map<string, T>();
  return (path) => {
    const answer = answers.get(path) ?? ask(path);
    answers.set(path, answer);
    return answer;
  };
}
