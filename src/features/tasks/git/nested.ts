import fs from "node:fs";
import { join } from "node:path";
import { records } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";
import { changedFiles, commitOf } from "../../changes/status.ts";

interface Opener {
  at(folder: string): Promise<Repository | undefined>;
}

/** The submodules that are checked out. */
export async function submodulesOf(repository: Repository): Promise<string[]> {
  return records(await repository.look(["ls-files", "--stage", "-z"]))
    .filter((entry) => entry.startsWith("160000 "))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1))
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

async function holdsWork(tree: Opener, inner: Repository): Promise<boolean> {
  if ((await changedFiles(inner)).length > 0 || (await nestedWork(tree, inner)).length > 0) return true;
  if (!(await commitOf(inner, "HEAD"))) return false;
  return (await inner.look(["rev-list", "-1", "HEAD", "--branches", "--not", "--remotes", "--tags", "--"])) !== "";
}
