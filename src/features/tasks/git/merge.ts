import fs from "node:fs";
import { join } from "node:path";
import { CodeTapError } from "../../../protocol/errors.ts";
import { plainText } from "../../../protocol/text.ts";
import { gitFailed, records } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";
import { changedFiles, commitOf } from "../../changes/status.ts";
import { Obstructed } from "./obstacle.ts";
import { change, isAncestor, refOf } from "./refs.ts";
import type { Work } from "./work.ts";
import type { Worktree } from "./worktree.ts";

export interface MergeOptions {
  message: string;
  /** Edits below this folder do not make the checkout dirty. git still refuses to overwrite them. */
  ignoring?: string;
}

/**
 * Merges a task's work into its base. The merge is made among git's objects, away from every checkout, and the base
 * then only moves forward to it. So a refusal changes nothing, and a kill leaves no half-made merge.
 */
export async function merge(
  tree: Worktree,
  work: Work,
  options: MergeOptions,
): Promise<{ commit: string; fork: string }> {
  const { main, site } = tree;
  const before = await baseTip(tree);
  if (work.draft === site.startCommit) throw nothingToLand();
  if (await isAncestor(main, work.draft, before))
    return { commit: await work.commit(options.message), fork: site.startCommit };

  const folder = (await tree.list()).find(({ ref }) => ref === refOf(site.base))?.folder;
  const checkout = folder === undefined ? undefined : await tree.at(folder);
  const trial = await combine(tree, before, work.draft);
  if (checkout) await refuseIfDirty(checkout, before, trial, options.ignoring);

  const commit = await work.commit(options.message);
  // Hooks take time, and may change files.
  const tip = await baseTip(tree);
  const fork = (await main.look(["merge-base", tip, commit])).trim();
  const result = fork === tip ? commit : await mergeCommit(tree, tip, commit, options.message);
  const what = `The work is committed on "${site.branch}", but "${site.base}" could not take it`;
  if (checkout)
    await change(checkout, what, [
      ...(await tree.usersHooks()),
      "merge",
      "--quiet",
      "--ff-only",
      "--no-overwrite-ignore",
      "--no-autostash",
      result,
    ]);
  // Unlike update-ref, this leaves alone a branch that is being rebased, and only moves forward.
  else
    await change(main, what, [
      "fetch",
      "--quiet",
      "--no-tags",
      "--no-write-fetch-head",
      "--no-recurse-submodules",
      ".",
      `${result}:${refOf(site.base)}`,
    ]);
  return { commit, fork };
}

export function nothingToLand(): CodeTapError {
  return new CodeTapError("conflict", "The task has changed nothing, so there is nothing to land. Remove it.");
}

async function baseTip({ main, site }: Worktree): Promise<string> {
  const tip = await commitOf(main, refOf(site.base));
  if (tip) return tip;
  throw new CodeTapError("conflict", `The base branch "${site.base}" is gone. Merge "${site.branch}" by hand.`);
}

/** What the base would hold. */
async function combine({ main, site }: Worktree, tip: string, commit: string): Promise<string> {
  if (await isAncestor(main, tip, commit)) return `${commit}^{tree}`;
  const result = await main.change(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", tip, commit]);
  const [content = "", ...files] = records(result.stdout);
  if (result.code === 0) return content;
  if (result.code === 1 && content) {
    const text = `The task's work conflicts with "${site.base}", so nothing was merged. Hand the conflict to the worker.`;
    throw new Obstructed({ kind: "conflict", text, files: files.filter(Boolean) });
  }
  if (!result.stderr.startsWith("usage:")) throw gitFailed("Nothing was merged", result);
  throw new CodeTapError(
    "unsupported",
    `"${site.base}" has moved on, and merging into it needs git 2.38 or later. Upgrade git, or merge "${site.base}" in ${site.worktree} first.`,
  );
}

async function mergeCommit(tree: Worktree, tip: string, commit: string, message: string): Promise<string> {
  const { main, site } = tree;
  const signs = (await main.tryLook(["config", "--type=bool", "commit.gpgSign"])).stdout.trim() === "true";
  const text = ["-m", `Merge branch '${site.branch}'`, "-m", plainText(message)];
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...text, "-p", tip, "-p", commit];
  return change(main, "Nothing was merged", [...args, await combine(tree, tip, commit)]);
}

/** An untracked or ignored file counts only where the merge would put another. */
async function refuseIfDirty(checkout: Repository, tip: string, content: string, ignoring?: string): Promise<void> {
  const edited = (await changedFiles(checkout))
    .filter(({ status, path }) => status !== "untracked" && !(ignoring && path.startsWith(`${ignoring}/`)))
    .map(({ path }) => path);
  const added = records(await checkout.look(["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", tip, content]));
  const files = [...new Set([...edited, ...added.filter((path) => isFile(join(checkout.root, path)))])];
  if (files.length === 0) return;
  const text = `${checkout.root} has uncommitted changes, so nothing was merged. Commit or stash them, and land again.`;
  throw new Obstructed({ kind: "dirty", text, files });
}

function isFile(path: string): boolean {
  try {
    return !fs.lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
