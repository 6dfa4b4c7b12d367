import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import { basename, join } from "node:path";
import { ADAPTERS } from "../../agents/registry.ts";
import { errnoOf } from "../../platform/files.ts";
import { records } from "../changes/repository.ts";
import type { Repository } from "../changes/repository.ts";

/** Only a package manager writes many files into these, but a person may patch or add one. */
const PACKAGE_FOLDERS = new Set(["node_modules", "bower_components", "Pods", ".venv", "venv"]);
/** Builds fill the others, but so do scripts and people. */
const BUILT_FOLDERS = new Set([
  ...PACKAGE_FOLDERS,
  ...["dist", "build", "out", ".output", ".cache", "vendor", "deps", "_build", "target", "obj", "coverage"],
]);
/** Each of these belongs to one tool. */
const CACHES = new Set([
  ...["__pycache__", "DerivedData", ".build", ".tox", ".terraform", ".dart_tool", ".gradle"],
  ...[".next", ".nuxt", ".svelte-kit", ".astro", ".angular", ".expo"],
  ...[".turbo", ".nx", ".vite", ".parcel-cache", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  ...[".react-router", ".docusaurus", ".nitro", ".tanstack", ".vinxi"],
]);
const SHARED_CACHE = /(^|\/)node_modules\/\.cache$/;
const BUILT_FILE =
  /^(\.DS_Store|\.eslintcache|\.coverage|(next|expo)-env\.d\.ts)$|\.(pyc|o|class|tsbuildinfo|egg-info)$/;
const MOST_IN_FOLDER = 20;
/** Nobody writes so many files by hand, each so soon after the last. */
const BURST = { files: 20, gapMs: 2000 };

export interface IgnoredFile {
  path: string;
  stats: Stats;
}

export interface Ignored {
  path: string;
  /** Set for a folder with so many files that it stands for them. */
  count?: number;
}

export interface IgnoredFiles {
  /** Those outside the folders of builds and packages. */
  files: IgnoredFile[];
  /** Those folders, which have not been looked into. */
  built: string[];
  caches: string[];
}

export interface Candidates {
  folder: string;
  candidates: IgnoredFile[];
  /** The folder has no other file. */
  areAll: boolean;
}

/** What git ignores in a work tree. */
export async function ignoredIn(own: Repository): Promise<IgnoredFiles> {
  const listed = records(
    await own.look(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
  );
  // git names a folder that holds only ignored files, and then those files too.
  const tops: string[] = [];
  for (const path of listed) {
    const last = tops.at(-1);
    if (!last?.endsWith("/") || !path.startsWith(last)) tops.push(path);
  }
  return walk(own.root, tops, BUILT_FOLDERS);
}

/**
 * The files of a built folder that may be somebody's own work. In a package manager's folder that is one that was not
 * written along with many more. In the others it is any file.
 */
export async function candidatesIn(root: string, folder: string): Promise<Candidates> {
  const { files } = await walk(root, [folder], new Set());
  const bursts: IgnoredFile[][] = [];
  for (const file of files.toSorted((a, b) => a.stats.ctimeMs - b.stats.ctimeMs)) {
    const burst = bursts.at(-1);
    if (burst && file.stats.ctimeMs - (burst.at(-1)?.stats.ctimeMs ?? 0) < BURST.gapMs) burst.push(file);
    else bursts.push([file]);
  }
  const found = PACKAGE_FOLDERS.has(basename(folder))
    ? bursts.filter(({ length }) => length < BURST.files).flat()
    : files;
  // A file with a second hard link is in a package manager's store too.
  const candidates = found.filter(({ stats }) => stats.isFile() && stats.nlink === 1);
  return { folder, candidates, areAll: files.length > 0 && candidates.length === files.length };
}

/** Sorts the paths, and lists a folder with many of them in their place. */
export function grouped(paths: string[], depth = 0): Ignored[] {
  const byName = new Map<string, string[]>();
  for (const path of paths.toSorted()) {
    const name = path.split("/", depth + 1).join("/");
    const inside = byName.get(name) ?? [];
    inside.push(path);
    byName.set(name, inside);
  }
  return [...byName].flatMap(([name, inside]) => {
    if (inside[0] === name) return { path: name };
    return inside.length > MOST_IN_FOLDER ? { path: `${name}/`, count: inside.length } : grouped(inside, depth + 1);
  });
}

async function walk(root: string, tops: string[], closed: Set<string>): Promise<IgnoredFiles> {
  const found: IgnoredFiles = { files: [], built: [], caches: [] };
  const visit = async (path: string): Promise<void> => {
    const name = basename(path);
    const stats = await fs.lstat(join(root, path)).catch(() => undefined);
    if (!stats || BUILT_FILE.test(name)) return;
    if (!stats.isDirectory()) {
      if (!isAgents(join(root, path))) found.files.push({ path, stats });
    } else if (CACHES.has(name) || SHARED_CACHE.test(path)) found.caches.push(join(path, "/"));
    else if (closed.has(name)) found.built.push(join(path, "/"));
    else await Promise.all((await namesIn(join(root, path))).map((inner) => visit(join(path, inner))));
  };
  await Promise.all(tops.map(visit));
  return found;
}

/** A dev server may delete a folder of its build while it is being walked. */
function namesIn(folder: string): Promise<string[]> {
  return fs.readdir(folder).catch((error: unknown) => {
    if (errnoOf(error) === "ENOENT") return [];
    throw error;
  });
}

/** Whether an agent generates this file. Any agent may have been in a worktree, as its worker or as a reviewer. */
function isAgents(path: string): boolean {
  return ADAPTERS.some(({ isGenerated }) => isGenerated?.(path));
}
