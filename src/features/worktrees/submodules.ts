import fs from "node:fs";
import { dirname, join } from "node:path";
import { isInside } from "../../platform/folders.ts";
import { change, commitOf, gitFolderOf, NO_HOOKS } from "../changes/refs.ts";
import type { Repository } from "../changes/repository.ts";
import { changedFiles } from "../changes/status.ts";
import { FILLED, gitlinksOf, holdsWork } from "./nested.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Gives `own` the submodules that the user has checked out in `source`, each at the commit that `own` names. They are
 * cloned from there, which needs no network and writes nothing to the user's config.
 */
export async function fillSubmodules(tree: Worktree, own: Repository, source: string): Promise<void> {
  await removeDropped(tree, own);
  for (const { path, commit } of await gitlinksOf(own)) {
    const [folder, from] = [join(own.root, path), join(source, path)];
    if (!fs.existsSync(join(from, ".git"))) continue;
    const failed = `The submodule ${path} could not be filled in`;
    const store = join(await gitFolderOf(own), "modules");
    if (!fs.existsSync(join(folder, ".git"))) {
      const gitFolder = join(store, path);
      await fs.promises.rm(gitFolder, { recursive: true, force: true });
      await fs.promises.mkdir(dirname(gitFolder), { recursive: true });
      const clone = ["clone", "--quiet", "--no-checkout", `--separate-git-dir=${gitFolder}`, "--", from, folder];
      await change(own, failed, [...NO_HOOKS, ...clone]);
    }
    const [inner, theirs] = [await tree.at(folder), await tree.at(from)];
    // A repository that the worker has put there has a config of its making.
    if (!inner || !theirs || !isInside(store, await gitFolderOf(inner))) continue;
    await moveTo(inner, theirs, commit, failed);
    await fillSubmodules(tree, inner, from);
  }
}

/** git leaves the folder of a submodule that a merge has removed. */
async function removeDropped(tree: Worktree, own: Repository): Promise<void> {
  if (!fs.existsSync(join(await gitFolderOf(own), "modules"))) return;
  for (const { path } of (await changedFiles(own)).filter((file) => file.path.endsWith("/"))) {
    const inner = await tree.at(join(own.root, path.slice(0, -1)));
    if (inner && (await commitOf(inner, FILLED)) && !(await holdsWork(tree, inner)))
      await fs.promises.rm(inner.root, { recursive: true });
  }
}

/** A submodule that somebody else has filled in or moved stays as it is. */
async function moveTo(inner: Repository, theirs: Repository, commit: string, failed: string): Promise<void> {
  const run = (...args: string[]): Promise<string> => change(inner, failed, [...NO_HOOKS, ...args]);
  const filled = await commitOf(inner, FILLED);
  const isEmpty = !fs.existsSync(join(await gitFolderOf(inner), "index"));
  if (!isEmpty && (filled === commit || filled !== (await commitOf(inner, "HEAD")))) return;
  const url = (await theirs.tryLook(["config", "remote.origin.url"])).stdout.trim();
  if (url && isEmpty) await run("config", "remote.origin.url", url);
  if (!(await commitOf(inner, commit)))
    await run("fetch", "--quiet", "--", (await commitOf(theirs, commit)) ? theirs.root : "origin", commit);
  await run("checkout", "--quiet", "--detach", ...(isEmpty ? ["--force"] : []), commit);
  await run("update-ref", FILLED, commit);
}
