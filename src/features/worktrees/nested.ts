import fs from "node:fs";
import { join } from "node:path";
import { statsOf } from "../../platform/files.ts";
import { commitOf } from "../changes/refs.ts";
import { records } from "../changes/repository.ts";
import type { Repository } from "../changes/repository.ts";
import { changedFiles } from "../changes/status.ts";
import { wasWrittenIn } from "./marks.ts";
import type { Site } from "./site.ts";

interface Opener {
  site: Pick<Site, "setUpTimes" | "checkTimes">;
  at(folder: string): Promise<Repository | undefined>;
}

/** In a submodule: the commit that CodeTap has put there, which is no work of the worker's. */
export const FILLED = "refs/codetap/filled";

export async function gitlinksOf(repository: Repository): Promise<{ path: string; commit: string }[]> {
  return records(await repository.look(["ls-files", "--stage", "-z"])).flatMap((entry) => {
    const [, commit, path] = /^160000 (\S+) 0\t(.*)$/s.exec(entry) ?? [];
    return commit && path ? { path, commit } : [];
  });
}

/** The submodules that are checked out. */
export async function submodulesOf(repository: Repository): Promise<string[]> {
  return (await gitlinksOf(repository))
    .map(({ path }) => path)
    .filter((path) => fs.existsSync(join(repository.root, path, ".git")));
}

/**
 * Repositories inside this one that hold work of their own: a commit would take only their id, and leave their files.
 * git lists one that is no submodule as an untracked folder.
 */
export async function nestedWork(tree: Opener, outer: Repository): Promise<string[]> {
  const found = (await changedFiles(outer)).flatMap(({ path }) => (path.endsWith("/") ? [path] : []));
  for (const path of await submodulesOf(outer)) {
    const inner = await tree.at(join(outer.root, path));
    if (inner && (await holdsWork(tree, inner))) found.push(`${path}/`);
  }
  return found;
}

export async function holdsWork(tree: Opener, inner: Repository): Promise<boolean> {
  const ours = [...(tree.site.setUpTimes ?? []), ...(tree.site.checkTimes ?? [])];
  const edits = (await changedFiles(inner)).filter(({ path }) => !wasWrittenIn(ours, statsOf(inner.root, path)));
  if (edits.length > 0 || (await nestedWork(tree, inner)).length > 0) return true;
  if (!(await commitOf(inner, "HEAD"))) return false;
  const saved = ["--not", "--remotes", "--tags", `--glob=${FILLED}*`];
  return (await inner.look(["rev-list", "-1", "HEAD", "--branches", ...saved, "--"])) !== "";
}
