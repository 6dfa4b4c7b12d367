import { type Dirent, existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { formsOf } from "../conversation/compressed.ts";
import type { FilePart } from "../conversation/format.ts";
import { parse } from "../conversation/lenient.ts";
import { readFirstRecord } from "../conversation/lines.ts";
import { Source } from "../conversation/source.ts";
import { SessionMeta } from "./records.ts";

const MAX_HEADER_BYTES = 1024 * 1024;
const FOLDERS = ["sessions", "archived_sessions"];

/** A forked or reverted thread has no copy of its past, only a pointer into another rollout, which may have one too. */
export function earlierRollouts(path: string): FilePart[] {
  const parts: FilePart[] = [];
  for (let current = path; ;) {
    const base = parse(SessionMeta, readFirstRecord(current, MAX_HEADER_BYTES))?.payload.history_base;
    const found = base && findRollout(current, base.thread_id);
    if (!base || !found || found === path || parts.some((part) => part.path === found)) return parts;
    const source = Source.open(found);
    const size = source?.size ?? 0;
    source?.close();
    parts.unshift({ path: found, length: Math.min(base.end_byte_offset, size) });
    current = found;
  }
}

/** The id is the last one in a file's name: a reverted thread's file is named `…-THREAD_ROLLOUT.jsonl`. */
export function findRollout(near: string, id: string): string | undefined {
  const name = `${id}.jsonl`;
  let root = dirname(near);
  while (!FOLDERS.includes(basename(root)) && root !== dirname(root)) root = dirname(root);
  const trees = root === dirname(root) ? [] : FOLDERS.map((folder) => join(dirname(root), folder));
  return trees.reduce((found, tree) => found ?? search(tree, name, 3), search(dirname(near), name, 0));
}

/** Folders are named by date, and the newest is the likeliest. */
function search(folder: string, suffix: string, depth: number): string | undefined {
  for (const entry of list(folder).toSorted((a, b) => (a.name < b.name ? 1 : -1))) {
    const path = join(folder, entry.name);
    if (formsOf(entry.name)[0].endsWith(suffix)) return formsOf(path).find((form) => existsSync(form));
    const found = depth > 0 && entry.isDirectory() ? search(path, suffix, depth - 1) : undefined;
    if (found) return found;
  }
  return undefined;
}

function list(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
