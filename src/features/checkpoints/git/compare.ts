import type { ChangedFile } from "../../../protocol/changes.ts";
import { records } from "../../changes/repository.ts";
import { parseComparison } from "../../changes/status.ts";
import { BESIDE, foldersOf, IGNORED, isUnrecorded, permissionsOf } from "./entries.ts";
import type { Entry } from "./entries.ts";
import type { Store } from "./store.ts";

export interface Sides {
  before?: Entry;
  after?: Entry;
}

export interface Comparison {
  files: ChangedFile[];
  /** They changed, but one side of them was too large or unreadable. */
  leftOut: string[];
}

const RAW = /:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g;

/** Each path that differs between two trees. A path that git ignored on one side only may not have changed at all. */
export async function differences(store: Store, before: string, after: string): Promise<Map<string, Sides>> {
  if (before === after) return new Map();
  const raw = await store.git(["diff-tree", "-r", "-z", "--raw", "--no-renames", before, after]);
  const all = new Map<string, Sides>();
  for (const [, oldMode = "", newMode = "", oldId = "", newId = "", path = ""] of raw.matchAll(RAW))
    all.set(path, { before: entryOf(oldMode, oldId), after: entryOf(newMode, newId) });
  const isIgnored = (path: string): boolean => [all.get(path)?.before?.id, all.get(path)?.after?.id].includes(IGNORED);
  const found = new Map<string, Sides>();
  for (const [path, sides] of all) {
    if (path.endsWith(BESIDE) || isIgnored(path) || foldersOf(path).some(isIgnored)) continue;
    const beside = all.get(path + BESIDE);
    found.set(path, {
      before: withPermissions(sides.before, beside?.before),
      after: withPermissions(sides.after, beside?.after),
    });
  }
  return found;
}

/** Compares two trees as the list of changes shows them, with renames and line counts. */
export async function compare(store: Store, before: string, after: string): Promise<Comparison> {
  if (before === after) return { files: [], leftOut: [] };
  const count = (...how: string[]): Promise<string> =>
    store.git(["diff-tree", "-r", "-z", "--numstat", "--ignore-submodules", ...how, before, after]);
  const [changed, counted] = await Promise.all([differences(store, before, after), count("-M", "--raw")]);
  const leftOut = [...changed].flatMap(([path, sides]) => (Object.values(sides).some(isUnrecorded) ? path : []));
  const hidden = new Set(leftOut);
  const isShown = (path: string): boolean => changed.has(path) && !hidden.has(path);
  const files = parseComparison(counted).flatMap((file): ChangedFile[] => {
    const { path, from = path } = file;
    if (isShown(path) && isShown(from)) return [file];
    if (isShown(path)) return [{ path, status: "added" }];
    return isShown(from) ? [{ path: from, status: "deleted" }] : [];
  });
  const mayBeLineEnds = ({ path, status, added, removed }: ChangedFile): boolean => {
    const sides = changed.get(path);
    return status === "modified" && Boolean(added) && added === removed && sides?.before?.mode === sides?.after?.mode;
  };
  if (!files.some(mayBeLineEnds)) return { files, leftOut };
  const others = records(await count("--no-renames", "--ignore-cr-at-eol")).filter(
    (line) => !line.startsWith("0\t0\t"),
  );
  const differ = new Set(others.map((line) => line.replace(/^\S+\t\S+\t/, "")));
  return {
    files: files.map((file) =>
      mayBeLineEnds(file) && !differ.has(file.path) ? { ...file, onlyLineEnds: true } : file,
    ),
    leftOut,
  };
}

function entryOf(mode: string, id: string): Entry | undefined {
  return Number(mode) === 0 ? undefined : { mode, id };
}

function withPermissions(entry: Entry | undefined, beside: Entry | undefined): Entry | undefined {
  return entry && beside ? { ...entry, permissions: permissionsOf(beside.id) } : entry;
}
