// What a task's dev server writes is not the worker's work, and does not land.
import { join } from "node:path";
import { statsOf } from "../../platform/files.ts";
import { allWritesOf, wasRunningAt, writtenIn } from "../changes/authorship.ts";
import { untrackedFiles } from "../changes/status.ts";
import { wasWrittenIn } from "../worktrees/marks.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { Obstructed } from "./git/obstacle.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./table.ts";

/** The server starts before the worker, so that every file which appears meanwhile is known to be the server's. */
export async function startDev({ board, core, dev }: Parts, task: TaskRecord, tree: Worktree): Promise<void> {
  const own = task.dev && !task.hasStarted && !task.isDevOff && (await tree.own());
  if (!own) return;
  const { devSince = Date.now() } = task;
  board.update(task, { devSince });
  board.setStep(task, "Starting the dev server");
  await dev.start(task.id).catch((err: unknown) => core.log.info({ err }, "Could not start a dev server"));
  const byDev = (await untrackedFiles(own)).filter((path) =>
    wasWrittenIn([[devSince, Infinity]], statsOf(own.root, path)),
  );
  board.update(task, { byDev });
  board.setStep(task);
}

/**
 * A file is work after all once the worker has written it. A file that a landing left out is also work once git tracks
 * it.
 */
export async function reclaimFromDev({ board, core }: Parts, task: TaskRecord, tree: Worktree): Promise<void> {
  const { byDev = [], leftOut = [] } = task;
  const own = byDev.length + leftOut.length > 0 && (await tree.own());
  if (!own) return;
  const [writes, untracked] = await Promise.all([allWritesOf(core, task.id), untrackedFiles(own)]);
  const written = writtenIn(writes);
  const isUnedited = (path: string): boolean => !written.has(join(own.root, path));
  board.update(task, {
    byDev: byDev.filter(isUnedited),
    leftOut: leftOut.filter((path) => isUnedited(path) && untracked.includes(path)),
  });
}

/**
 * A new file that the worker cannot have made is the server's or the user's, and only the user knows which. The first
 * landing names such files, and the next leaves them out.
 */
export async function askAboutStrays(parts: Parts, task: TaskRecord, tree: Worktree): Promise<void> {
  const { board, core } = parts;
  const own = task.devSince !== undefined && (await tree.own());
  if (!own) return;
  await reclaimFromDev(parts, task, tree);
  const [writes, withheld] = await Promise.all([allWritesOf(core, task.id), tree.withheld()]);
  const written = writtenIn(writes);
  const files = (await untrackedFiles(own)).filter((path) => {
    const stats = statsOf(own.root, path);
    // A log keeps changing, so the time of its creation counts, if the disk knows that.
    const madeAt = stats ? stats.birthtimeMs || stats.ctimeMs : -1;
    const mayBeWorkers = writes.some(({ isComplete, turn }) => !isComplete && wasRunningAt(turn, madeAt));
    return !withheld.includes(path) && !mayBeWorkers && !written.has(join(own.root, path));
  });
  if (files.every((path) => task.strays?.includes(path)))
    return board.update(task, { leftOut: [...(task.leftOut ?? []), ...files], strays: undefined });
  board.update(task, { strays: files });
  const text =
    "Nothing landed, because the dev server may have written these files. Run `git add` in the task's worktree for those that belong to the work. Landing again leaves the others out.";
  throw new Obstructed({ kind: "refused", text, files });
}
