// What exists only in a task's worktree and branch.
import { sha256 } from "../../../platform/secrets.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { RemoveQuery, Unsaved } from "../../../protocol/task.ts";
import { changedFiles, commitOf } from "../../changes/status.ts";
import { ignoredIn } from "./ignored.ts";
import { unchanged, wasWrittenIn } from "./marks.ts";
import { nestedWork } from "./nested.ts";
import { listed } from "./obstacle.ts";
import { lines, refOf } from "./refs.ts";
import type { Worktree } from "./worktree.ts";

/** A commit is saved if another branch has it, here or on a remote, or if it leads to `pushed`. */
export async function unsavedIn(tree: Worktree, pushed?: string): Promise<Unsaved> {
  const { main, site } = tree;
  const own = await tree.own();
  const provided = new Set(await unchanged(site.worktree, site.provided));
  const files = own ? (await changedFiles(own)).filter(({ path }) => !provided.has(path)) : [];
  const nested = own ? await nestedWork(tree, own) : [];
  const known = async (name?: string): Promise<string[]> => {
    const commit = name && (await commitOf(own ?? main, name));
    return commit ? [commit] : [];
  };
  const pathsOf = (isUntracked: boolean): string[] =>
    files.filter(({ status }) => (status === "untracked") === isUntracked).map(({ path }) => path);
  // The worker may have left its branch.
  const tips = [...(await known(refOf(site.branch))), ...(await known(own ? "HEAD" : await tree.lastHead()))];
  const saved = ["--not", `--exclude=${site.branch}`, "--branches", "--remotes", ...(await known(pushed))];
  const ignored = own ? await ignoredIn(own, (stats) => !wasWrittenIn(site.setUpTimes, stats)) : [];
  const lists = {
    edited: [...pathsOf(false), ...nested.filter((path) => !pathsOf(true).includes(path))],
    untracked: pathsOf(true),
    ignored: ignored.map(({ path, count }) => (count ? `${path} (${count} files)` : path)),
    commits:
      tips.length > 0 ? lines(await main.look(["rev-list", "--oneline", "--topo-order", ...tips, ...saved, "--"])) : [],
  };
  return { ...lists, fingerprint: sha256(JSON.stringify(lists)).slice(0, 16) };
}

/** `discard` is the user's word. With `seen`, it goes only for the list that has this fingerprint. */
export async function refuseToLose(
  what: "task" | "worktree",
  list: () => Promise<Unsaved>,
  { discard, seen }: RemoveQuery,
): Promise<void> {
  if (discard && seen === undefined) return;
  const { edited, untracked, ignored, commits, fingerprint } = await list();
  const groups = {
    "Uncommitted edits": edited,
    "Untracked files": untracked,
    "Files that git ignores": ignored,
    "Unmerged commits": commits,
  };
  const named = Object.entries(groups).flatMap(([name, all]) => (all.length > 0 ? [`${name}:`, ...listed(all)] : []));
  if (named.length === 0 || (discard && seen === fingerprint)) return;
  if (discard)
    throw new CodeTapError(
      "conflict",
      `The ${what} was not removed, because its work has changed since you looked. Look at it again.`,
    );
  const head = `The ${what} was not removed, because it holds work that is nowhere else.`;
  throw new CodeTapError(
    "needs_consent",
    [head, ...named, "Keep what you need of it first, or discard it."].join("\n"),
  );
}
