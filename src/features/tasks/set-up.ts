// Makes a worktree fit for work, and notes what that made, so that none of it is taken for the worker's.
import fs from "node:fs";
import { join } from "node:path";
import { isFolder } from "../../platform/files.ts";
import { mainWorkTreeOf } from "../../platform/git.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Span } from "../changes/authorship.ts";
import { refOf } from "../changes/refs.ts";
import { changedFiles } from "../changes/status.ts";
import { copyFiles, ignoredFiles } from "../worktrees/copy.ts";
import { grouped, ignoredIn } from "../worktrees/ignored.ts";
import { markFiles, wasWrittenIn } from "../worktrees/marks.ts";
import { readProjectConfig } from "../worktrees/project-config.ts";
import { fillSubmodules } from "../worktrees/submodules.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import type { Parts } from "./parts.ts";
import { isLockfile } from "./suggestion.ts";
import type { TaskRecord } from "./table.ts";
import { howItEnded } from "./texts.ts";

const LARGEST_SECRET = 2 ** 20;

/** The work tree that the task was started from, or another of the user's if that has gone. */
export function sourceOf(task: TaskRecord): string {
  return isFolder(task.origin) ? task.origin : mainWorkTreeOf(task.repository);
}

/** git may show a file that it has just checked out as changed, for example in its line endings. That is not work. */
export async function noteCheckout({ board }: Parts, task: TaskRecord, tree: Worktree): Promise<void> {
  const own = await tree.own();
  const paths = own ? (await changedFiles(own)).map(({ path }) => path) : [];
  if (paths.length > 0) board.update(task, { provided: await markFiles(task.worktree, paths) });
}

/** Does whatever is missing, so it can come before every launch and every check. It throws if the set-up fails. */
export async function setUp(
  parts: Parts,
  task: TaskRecord,
  tree: Worktree,
  signal: AbortSignal,
  isRemade = false,
): Promise<void> {
  const { board, worktrees } = parts;
  const own = await tree.own();
  if (!own) return;
  const source = sourceOf(task);
  await fillSubmodules(tree, own, source);
  const step = task.setUp?.result?.outcome === "passed" ? undefined : task.setUp;
  if (!step?.command && task.hasStarted && !isRemade) return;

  const changed = async (): Promise<string[]> =>
    (await changedFiles(own, task.hasStarted && refOf(task.base))).map(({ path }) => path);
  const withheld = new Set(await tree.withheld());
  // The user may have edited a queued task, or fixed a failed set-up. After a crash in a set-up, the changes are its own.
  const mayHoldWork = task.hasStarted ?? !task.isSettingUp;
  const work = mayHoldWork ? (await changed()).filter((path) => !withheld.has(path)) : [];
  // A removal deletes the set-up's files without asking, so those that may be the user's must not join them.
  const others = new Set([...work, ...(task.byDev ?? []), ...(task.leftOut ?? [])]);
  // This run may touch a file that someone has edited since the last, and must not make it pass for its own.
  const edited = Object.keys(task.provided ?? {}).filter((path) => !withheld.has(path));
  if (edited.length > 0)
    board.update(task, { editedSinceSetUp: [...new Set([...(task.editedSinceSetUp ?? []), ...edited])] });
  board.update(task, { isSettingUp: true });
  const began = Date.now();
  try {
    const origin = await tree.at(source);
    if (origin) await copyFiles(source, own.root, await ignoredFiles(origin, readProjectConfig(source).copy));
    // A folder that git does not track is in no worktree.
    if (task.folder) fs.mkdirSync(join(own.root, task.folder), { recursive: true });
    if (!step?.command) return;
    const result = await worktrees.run(task, step.command, signal);
    board.update(task, { setUp: { ...step, result } });
    board.setStep(task);
    if (result.outcome !== "passed")
      throw new CodeTapError("conflict", `The set-up command ${howItEnded(result)}. Fix it, and retry.`);
  } finally {
    const setUpTimes: Span[] = [...(task.setUpTimes ?? []), [began, Date.now()]];
    // An ignored secret must stay out of a landing also if the worker rewrites .gitignore.
    const ignored = (await ignoredIn(own)).files.flatMap(({ path, stats }) =>
      stats.size <= LARGEST_SECRET && wasWrittenIn(setUpTimes, stats) ? path : [],
    );
    const made = [
      ...(await changed()).filter((path) => !others.has(path)),
      ...grouped(ignored).flatMap(({ path, count }) => (count ? [] : path)),
    ];
    board.update(task, { setUpTimes, isSettingUp: undefined, provided: await markFiles(own.root, made) });
  }
}

/** The checks must not fail for lack of a package that the base has added. */
export function noteMerge({ board }: Parts, task: TaskRecord, incoming: string[], hasReplaced: boolean): void {
  if (task.setUp && (hasReplaced || incoming.some(isLockfile))) board.update(task, { isSetUpStale: true });
}
