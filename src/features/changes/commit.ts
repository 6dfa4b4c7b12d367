import fs from "node:fs/promises";
import { join } from "node:path";
import { poll } from "../../platform/async.ts";
import type { Finished } from "../../platform/programs.ts";
import type { ChangedFile, CommitBody, Committed } from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/text.ts";
import { withIndexCopy } from "./index-copy.ts";
import { gitFailed, literalPath } from "./repository.ts";
import type { Repository } from "./repository.ts";
import { changedFiles, startingPoint } from "./status.ts";
import { committedSidesIn, refuseIfUnseen } from "./versions.ts";

const LISTED = ["--pathspec-from-file=-", "--pathspec-file-nul"];
/** git compares each pathspec with each file of the index, so thousands of them take many seconds. */
export const MOST_PATHSPECS = 200;
/** Another git, such as an editor's, holds the index for a moment only. */
const LOCKED = { mostMs: 5000, everyMs: 100 };

interface Plan {
  args: string[];
  /** The commit that the changes were listed against. */
  start: string;
  kept: string[];
  removed: string[];
  /** Throws if a file is not as it was shown. */
  verify: () => Promise<void>;
}

/** Commits files as they were shown. Other files stay staged if they were, and a refusal changes nothing. */
export async function commit(
  repository: Repository,
  { message, paths, seen }: CommitBody,
  isShown: (file: ChangedFile) => boolean,
): Promise<Committed> {
  const [start, all, isWhole] = await Promise.all([
    startingPoint(repository, undefined),
    changedFiles(repository, undefined, { countsLines: false }),
    isMerging(repository),
  ]);
  const chosen = choose(all.filter(isShown), paths);
  const isChosen = new Set(chosen);
  const left = isWhole && all.find((file) => file.status !== "untracked" && !isChosen.has(file));
  if (left) throw conflict(`A merge can only be committed whole, and "${left.path}" is left out.`);
  const verify = async (): Promise<void> => seen && refuseIfUnseen(repository, chosen, seen);

  const args = ["commit", "--quiet", `--message=${plainText(message)}`];
  const kept = chosen.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  const removed = chosen.flatMap(({ path, from, status }) => from ?? (status === "deleted" ? path : []));
  const untracked = chosen.filter(({ status }) => status === "untracked").map(({ path }) => path);
  if (!isWhole && (chosen.length > MOST_PATHSPECS || (await isAnyOnDisk(repository, removed)))) {
    await commitAside(repository, { args, start, kept, removed, verify });
  } else {
    await verify();
    if (isWhole) await commitInPlace(repository, [...args, "--all"], [], untracked);
    else await commitInPlace(repository, [...args, "--only", ...LISTED], [...removed, ...kept], untracked);
  }
  return { commit: (await repository.look(["rev-parse", "--short", "HEAD"])).trim(), files: chosen.length };
}

async function commitInPlace(
  repository: Repository,
  args: string[],
  paths: string[],
  untracked: string[],
): Promise<void> {
  const before = await startingPoint(repository, undefined);
  const onUntracked = async (...command: string[]): Promise<Finished | undefined> =>
    untracked.length > 0 ? repository.changeForUser([...command, ...LISTED], pathList(untracked)) : undefined;
  const added = await onUntracked("add", "--intent-to-add");
  const result = added && added.code !== 0 ? added : await repository.changeForUser(args, pathList(paths));
  if (result.code === 0) return;
  const moved = (await startingPoint(repository, undefined)) !== before;
  // The commit was made, and only the hook that follows it took too long.
  if (moved && result.code === null) return;
  // Someone else's commit may hold these files by now.
  await (moved ? onUntracked("reset", "--quiet") : onUntracked("rm", "--cached", "--quiet", "--ignore-unmatch"));
  throw gitFailed("Nothing was committed", result);
}

/**
 * Puts the commit together in an index of its own, with no pathspecs. That is for many files, and for a removed path at
 * which something lies, since `--only` would commit that.
 */
async function commitAside(repository: Repository, { args, start, kept, removed, verify }: Plan): Promise<void> {
  // A repository inside this one is listed with a slash at its end.
  const added = kept.map((path) => path.replace(/\/$/, ""));
  await withIndexCopy(repository, async (index) => {
    const aside = (command: string[], input?: string): Promise<Finished> =>
      repository.changeForUser(command, input, index);
    const prepare = async (command: string[], input?: string): Promise<void> => {
      const result = await aside(command, input);
      if (result.code !== 0) throw gitFailed("Nothing was committed", result);
    };
    await prepare(["read-tree", "--reset", start]);
    if (removed.length > 0) await prepare(["update-index", "--force-remove", "-z", "--stdin"], removed.join("\0"));
    // The check comes after git has read the files, so that an edit during those seconds is not committed unseen.
    await prepare(["update-index", "--add", "--replace", "-z", "--stdin"], added.join("\0")).finally(verify);
    // This index would undo what another commit has brought since.
    if ((await startingPoint(repository, undefined)) !== start)
      throw conflict("Nothing was committed: another commit was made meanwhile. Look at the changes again.");
    const result = await aside(args);
    const isMade = async (): Promise<boolean> =>
      (await aside(["diff-index", "--cached", "--quiet", "HEAD", "--"])).code === 0;
    if (result.code !== 0 && !(result.code === null && (await isMade())))
      throw gitFailed("Nothing was committed", result);
  });
  await resetIndex(repository, new Set([...removed, ...added]));
}

/** Sets these paths of the index to the last commit, as `git reset` does with pathspecs. */
async function resetIndex(repository: Repository, paths: Set<string>): Promise<void> {
  const compare = ["diff-index", "--cached", "--raw", "--no-renames", "--ignore-submodules=none", "-z"];
  const entries = [...committedSidesIn(await repository.look([...compare, "--ita-invisible-in-index", "HEAD", "--"]))]
    .filter(([path]) => paths.has(path))
    .map(([path, side]) => `${side}\t${path}\0`);
  const update = (): Promise<Finished> =>
    repository.changeForUser(["update-index", "-z", "--index-info"], entries.join(""));
  const unlessLocked = (one: Finished): Finished | false => !(one.code !== 0 && one.stderr.includes(".lock")) && one;
  const result = (await poll(() => update().then(unlessLocked), LOCKED.mostMs, LOCKED.everyMs)) || (await update());
  if (result.code !== 0)
    throw gitFailed("The commit was made, but git's index still has the old files. Run `git reset` there", result);
  // Refresh the index, or every later look would read these files again.
  await repository.changeForUser(["update-index", "-q", "--ignore-submodules", "--refresh"]);
}

async function isAnyOnDisk({ root }: Repository, paths: string[]): Promise<boolean> {
  return (await Promise.allSettled(paths.map((path) => fs.lstat(join(root, path))))).some(
    ({ status }) => status === "fulfilled",
  );
}

function choose(all: ChangedFile[], paths: string[] | undefined): ChangedFile[] {
  const conflicted = all.find(({ status }) => status === "conflicted");
  if (conflicted) throw conflict(`"${conflicted.path}" has a conflict. Have it resolved and added first.`);
  if (all.length === 0) throw conflict("There are no changes to commit.");
  const byPath = new Map(all.map((file) => [file.path, file]));
  return [...new Set(paths ?? byPath.keys())].map((path) => {
    const file = byPath.get(path);
    if (!file) throw conflict(`"${path}" has no changes any more. Look at the changes again.`);
    return file;
  });
}

async function isMerging(repository: Repository): Promise<boolean> {
  const heads = ["MERGE_HEAD", "CHERRY_PICK_HEAD"].map((name) => repository.tryLook(["rev-parse", "--verify", name]));
  return (await Promise.all(heads)).some(({ code }) => code === 0);
}

function pathList(paths: string[]): string {
  return paths.map(literalPath).join("\0");
}

function conflict(message: string): CodeTapError {
  return new CodeTapError("conflict", message);
}
