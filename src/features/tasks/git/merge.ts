import { dirname } from "node:path";
import { statsOf } from "../../../platform/files.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { plainText } from "../../../protocol/text.ts";
import { change, commitOf, isAncestor, NO_HOOKS, pathsBetween, refOf, treeOf } from "../../changes/refs.ts";
import { gitFailed, records } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";
import { changedFiles } from "../../changes/status.ts";
import type { Worktree } from "../../worktrees/worktree.ts";
import { type Delivery, type Gate, MOST_ROUNDS, neverStill, nothingToLand } from "./gate.ts";
import { Obstructed } from "./obstacle.ts";
import { makeRoom, withWork } from "./work.ts";
import type { Work } from "./work.ts";

/**
 * Merges a task's work into its base. The merge is made among git's objects, and checked in the task's worktree. The base
 * then only moves forward to it. So a refusal leaves the base alone, and a kill leaves no half-made merge.
 */
export async function merge(tree: Worktree, delivery: Delivery): Promise<{ commit: string; fork: string }> {
  const { main, site } = tree;
  const { conflicts, message, gate } = delivery;
  let needsOwnCommit: boolean | undefined;
  let made: { tip: string; result: string } | undefined;
  for (let round = 1; ; round++) {
    const commit = await withWork(tree, conflicts, async (work) => {
      await delivery.onWork?.(work);
      if (round === 1) await refuseIfObstructed(tree, work);
      needsOwnCommit ??= work.isCommitted && delivery.isOwnMessage === true;
      return work.commit(message);
    });
    const tip = await baseTip(tree);
    if (await isAncestor(main, commit, tip)) return { commit, fork: site.startCommit };
    const isReady = made?.result === commit && made.tip === tip;
    const isStraight = isReady || (!needsOwnCommit && (await leadsStraightTo(main, tip, commit)));
    const text = needsOwnCommit ? [message] : [`Merge branch '${site.branch}'`, message];
    const result = isStraight ? commit : await mergeCommit(tree, tip, commit, text);
    if (!gate || gate.admits(await treeOf(main, result))) {
      const fork = (await main.look(["merge-base", tip, commit])).trim();
      await moveBase(tree, result);
      return { commit, fork };
    }
    if (round === MOST_ROUNDS) throw neverStill();
    await showInWorktree(tree, result, gate);
    made = { tip, result };
    await gate.check();
  }
}

/** This check comes first, so that a refusal changes nothing at all. */
async function refuseIfObstructed(tree: Worktree, work: Work): Promise<void> {
  const { main, site } = tree;
  const tip = await baseTip(tree);
  if (work.content === (await treeOf(main, site.startCommit)) && !(await hasMergedWork(tree, work, tip)))
    throw nothingToLand();
  if (await isAncestor(main, work.draft, tip)) return;
  const content = await combine(tree, tip, work.draft);
  const checkout = await checkoutOfBase(tree);
  if (checkout) await refuseIfDirty(checkout, tip, content);
}

/** Work that undoes what the task has landed earlier is a change, although it leads back to the start. */
async function hasMergedWork({ main, site }: Worktree, work: Work, tip: string): Promise<boolean> {
  return (await main.look(["merge-base", tip, work.draft])).trim() !== site.startCommit;
}

/** With a merge on the way, the base's earlier commits could leave its line of first parents. */
async function leadsStraightTo(main: Repository, tip: string, commit: string): Promise<boolean> {
  return (
    (await isAncestor(main, tip, commit)) &&
    (await main.look(["rev-list", "--merges", "-1", `${tip}..${commit}`, "--"])) === ""
  );
}

/** The task's branch keeps the merge, so that its worker can see a failure for itself. */
async function showInWorktree(tree: Worktree, result: string, gate: Gate): Promise<void> {
  const own = await tree.own();
  if (!own) throw new CodeTapError("conflict", "The task's worktree was deleted, so its checks cannot run. Retry it.");
  const incoming = await pathsBetween(own, "HEAD", result);
  const hasReplaced = await makeRoom(tree, own, incoming);
  gate.merged(incoming, hasReplaced);
  const forward = [...NO_HOOKS, "merge", "--quiet", "--ff-only", "--no-autostash", result];
  await change(own, "The base could not be merged into the worktree", forward);
}

async function moveBase(tree: Worktree, result: string): Promise<void> {
  const { main, site } = tree;
  const what = `The work is committed on "${site.branch}", but "${site.base}" could not take it`;
  const checkout = await checkoutOfBase(tree);
  const forward = ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", result];
  // Unlike update-ref, a fetch leaves alone a branch that is being rebased, and only moves forward.
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  if (checkout) await change(checkout, what, [...(await tree.usersHooks()), ...forward]);
  else await change(main, what, [...fetch, ".", `${result}:${refOf(site.base)}`]);
}

async function checkoutOfBase(tree: Worktree): Promise<Repository | undefined> {
  const folder = (await tree.list()).find(({ ref }) => ref === refOf(tree.site.base))?.folder;
  return folder === undefined ? undefined : tree.at(folder);
}

async function baseTip({ main, site }: Worktree): Promise<string> {
  const tip = await commitOf(main, refOf(site.base));
  if (tip) return tip;
  throw new CodeTapError("conflict", `The base branch "${site.base}" is gone. Merge "${site.branch}" by hand.`);
}

/** The tree that the base would hold after the merge. */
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

async function mergeCommit(tree: Worktree, tip: string, commit: string, paragraphs: string[]): Promise<string> {
  const { main } = tree;
  const signs = (await main.tryLook(["config", "--type=bool", "commit.gpgSign"])).stdout.trim() === "true";
  const text = paragraphs.flatMap((paragraph) => ["-m", plainText(paragraph)]);
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...text, "-p", tip, "-p", commit];
  return change(main, "Nothing was merged", [...args, await combine(tree, tip, commit)]);
}

/** Only a file that the merge changes counts, or an untracked or ignored one where it would put another. */
async function refuseIfDirty(checkout: Repository, tip: string, content: string): Promise<void> {
  const touched = new Set(await pathsBetween(checkout, tip, content));
  const edited = (await changedFiles(checkout))
    .flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]))
    .filter((path) => touched.has(path));
  const pathsThatAre = async (how: string): Promise<string[]> =>
    records(await checkout.look(["diff-tree", "-r", "-z", "--name-only", `--diff-filter=${how}`, tip, content]));
  // What lies there may be a file that the merge deletes: a link on the way, or on macOS the same name in another case.
  const deleted = new Set((await pathsThatAre("D")).map((path) => path.toLowerCase()));
  const isFreed = (path: string): boolean =>
    path !== "." && (deleted.has(path.toLowerCase()) || isFreed(dirname(path)));
  const inTheWay = (await pathsThatAre("A")).filter(
    (path) => !isFreed(path) && statsOf(checkout.root, path)?.isDirectory() === false,
  );
  const files = [...new Set([...edited, ...inTheWay])];
  if (files.length === 0) return;
  const text = `${checkout.root} has uncommitted changes in files that the task changes too, so nothing was merged. Commit or stash them, and land again.`;
  throw new Obstructed({ kind: "dirty", text, files });
}
