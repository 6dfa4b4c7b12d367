// What exists only in a worktree and its branch.
import { relative } from "node:path";
import { statsOf } from "../../platform/files.ts";
import { sha256 } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { RemoveQuery, Unsaved } from "../../protocol/task.ts";
import { type Writes, writtenIn } from "../changes/authorship.ts";
import { commitOf, lines, refOf } from "../changes/refs.ts";
import type { Repository } from "../changes/repository.ts";
import { changedFiles } from "../changes/status.ts";
import { compareWithFilters } from "../changes/unfiltered.ts";
import { callTimes } from "./builds.ts";
import { candidatesIn, grouped, type IgnoredFile, ignoredIn } from "./ignored.ts";
import { unchanged, wasWrittenIn } from "./marks.ts";
import { nestedWork } from "./nested.ts";
import type { Site } from "./site.ts";
import type { Worktree } from "./worktree.ts";

const MOST_NAMED = 10;

/**
 * `writes` are those of the worktree's agent. A commit is saved if another branch has it, here or on a remote, or if it
 * leads to `pushed`.
 */
export async function unsavedIn(tree: Worktree, writes: Writes[], pushed?: string): Promise<Unsaved> {
  const { main, site } = tree;
  const own = await tree.own();
  if (own) await compareWithFilters(own);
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
  const { ignored, remade } = own ? await sortIgnored(site, own, writes) : { ignored: [], remade: [] };
  const lists = {
    edited: [...pathsOf(false), ...nested.filter((path) => !pathsOf(true).includes(path))],
    untracked: pathsOf(true),
    ignored,
    commits:
      tips.length > 0 ? lines(await main.look(["rev-list", "--oneline", "--topo-order", ...tips, ...saved, "--"])) : [],
  };
  const bySetUp = [...provided].filter((path) => statsOf(site.worktree, path) && !ignored.includes(path));
  return {
    ...lists,
    remade: shown([...new Set([...remade, ...bySetUp])]),
    fingerprint: sha256(JSON.stringify(lists)).slice(0, 16),
  };
}

/** Tells the ignored files that are somebody's work from those that a set-up or a build makes again. */
async function sortIgnored(
  site: Site,
  own: Repository,
  writes: Writes[],
): Promise<Pick<Unsaved, "ignored" | "remade">> {
  const { files, built, caches } = await ignoredIn(own);
  const isOfSetUp = ({ path, stats }: IgnoredFile): boolean =>
    wasWrittenIn(site.setUpTimes, stats) && !site.editedSinceSetUp?.includes(path);
  const { builds, others: scripts } = callTimes(writes);
  const isOfBuild = (file: IgnoredFile): boolean =>
    isOfSetUp(file) ||
    wasWrittenIn(site.checkTimes, file.stats) ||
    (wasWrittenIn(builds, file.stats) && !wasWrittenIn(scripts, file.stats));
  const folders = await Promise.all(built.map((folder) => candidatesIn(own.root, folder)));
  const candidates = folders.flatMap((one) => one.candidates);
  const withBuild = folders.filter((one) => !one.areAll || one.candidates.some(isOfBuild)).map(({ folder }) => folder);
  // A file that the agent wrote by hand is work, also in a build's folder or in a cache.
  const byAgent = [...writtenIn(writes)]
    .map((path) => relative(own.root, path))
    .filter((path) => [...built, ...caches].some((folder) => path.startsWith(folder)))
    .filter((path) => statsOf(own.root, path)?.isFile());
  const others = [...files.filter((file) => !isOfSetUp(file)), ...candidates.filter((file) => !isOfBuild(file))];
  return {
    ignored: shown([...new Set([...byAgent, ...others.map(({ path }) => path)])]),
    remade: [...withBuild, ...caches, ...files.filter(isOfSetUp).map(({ path }) => path)],
  };
}

function shown(paths: string[]): string[] {
  const folders = paths.filter((path) => path.endsWith("/")).toSorted();
  const files = grouped(paths.filter((path) => !path.endsWith("/")));
  return [...folders, ...files.map(({ path, count }) => (count ? `${path} (${count} files)` : path))];
}

/**
 * Throws if work would be lost, unless the user chose `discard`. With `seen`, that holds only for the list with this
 * fingerprint.
 */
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

/** The first few names, as indented lines of a message. */
export function listed(names: string[]): string[] {
  const more = names.length > MOST_NAMED ? [`and ${names.length - MOST_NAMED} more`] : [];
  return [...names.slice(0, MOST_NAMED), ...more].map((name) => `  ${name}`);
}
