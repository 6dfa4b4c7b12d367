// Which files of a worktree are still as a set-up or a check has left them, and so are not the worker's work.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { COARSE_MS, type Span } from "../changes/authorship.ts";

/** A digest of each file's content, by its path. That of a deleted file is empty. */
export type Marks = Record<string, string>;

export function wasWrittenIn(spans: Span[] | undefined, stats: fs.Stats | undefined): boolean {
  return (
    stats !== undefined &&
    (spans ?? []).some(([from, to]) => stats.ctimeMs >= from - COARSE_MS && stats.ctimeMs < to + 1)
  );
}

export async function markFiles(root: string, paths: string[]): Promise<Marks> {
  const entries: [string, string][] = [];
  for (const path of paths) entries.push([path, await digestOf(join(root, path))]);
  return Object.fromEntries(entries);
}

export async function unchanged(root: string, marks: Marks = {}): Promise<string[]> {
  const now = await markFiles(root, Object.keys(marks));
  return Object.keys(marks).filter((path) => now[path] === marks[path]);
}

async function digestOf(path: string): Promise<string> {
  const stats = await fs.promises.lstat(path).catch(() => undefined);
  if (!stats) return "";
  const hash = createHash("sha256");
  if (stats.isFile()) await pipeline(fs.createReadStream(path), hash, { end: false });
  else if (stats.isSymbolicLink()) hash.update(await fs.promises.readlink(path));
  return `${stats.mode} ${hash.digest("base64url")}`;
}
