import fs from "node:fs";
import { join } from "node:path";
import { isFolder } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import { uploadsFolder } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { RemoveQuery, Unsaved } from "../../protocol/task.ts";
import { allWritesOf } from "../changes/authorship.ts";
import { forgetTrustIn } from "../worktrees/trust.ts";
import { refuseToLose, unsavedIn } from "../worktrees/unsaved.ts";
import { removeFolder } from "../worktrees/worktree.ts";
import { markSpec } from "./parts.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./table.ts";
import { howItEnded } from "./texts.ts";

export async function unsavedWork({ core, worktrees }: Parts, task: TaskRecord): Promise<Unsaved> {
  // Its branch's name may be somebody else's by now.
  if (task.isCleared) return { edited: [], untracked: [], ignored: [], remade: [], commits: [], fingerprint: "" };
  const pushed = task.landed?.how === "pull-request" ? task.landed.commit : undefined;
  return unsavedIn(await worktrees.open(task), await allWritesOf(core, task.id), pushed);
}

export function refuseIfUnsaved(parts: Parts, task: TaskRecord, query: RemoveQuery): Promise<void> {
  return refuseToLose("task", () => unsavedWork(parts, task), query);
}

/** The other sessions in the task's worktree, such as a fork of the worker. It throws if one of them is at work. */
export function othersIn({ core }: Parts, task: TaskRecord): string[] {
  const others = core.lifecycle
    .all()
    .filter(({ record, isByHand }) => record.id !== task.id && !isByHand && !record.reviewOf)
    .flatMap(({ record }) => (isInside(task.worktree, record.cwd) ? record.id : []));
  const busy = others.find((id) => core.catalog.isAtWork(id));
  if (!busy) return others;
  throw new CodeTapError(
    "conflict",
    `Session ${busy.slice(0, 8)} is at work in the task's worktree. Wait for it, or close it.`,
  );
}

/** Runs the teardown command once. After a failure, the next removal goes on without it. */
export async function tearDown({ board, worktrees }: Parts, task: TaskRecord, signal: AbortSignal): Promise<void> {
  const { teardown, approved } = task;
  const hasBeenSetUp = task.setUpTimes !== undefined && isFolder(task.worktree);
  if (!teardown?.command || teardown.result || !approved.includes(teardown.command) || !hasBeenSetUp) return;
  const result = await worktrees.run(task, teardown.command, signal).finally(() => board.setStep(task));
  board.update(task, { teardown: { ...teardown, result } });
  if (result.outcome === "passed") return;
  const said = result.output.trim().slice(-2000);
  const lines = [`The task was not removed, because its teardown command ${howItEnded(result)}.`, said];
  throw new CodeTapError("conflict", [...lines, "Remove it again to go on without that."].filter(Boolean).join("\n"));
}

export function refuseIfBuiltOn({ board }: Parts, { repository, branch }: TaskRecord): void {
  const other = board
    .all()
    .find((one) => one.repository === repository && one.base === branch && one.phase !== "landed");
  if (other)
    throw new CodeTapError(
      "conflict",
      `The task "${other.title}" lands on this one's branch. Land or remove that first.`,
    );
}

/** Removes a task whose worker has ended. Its conversation stays. */
export async function removeTask(parts: Parts, task: TaskRecord, force: boolean): Promise<void> {
  const { core, board, worktrees } = parts;
  const { phase, reason } = task;
  board.move(task, "removing", { discard: force });
  try {
    // With its repository gone, the folder is all that is left.
    const tree = await worktrees
      .open(task)
      .catch((error: unknown) => (force ? undefined : Promise.reject(error as Error)));
    if (!task.isCleared) await worktrees.withLock(task.repository, () => tree?.remove(force) ?? removeFolder(task));
  } catch (error) {
    board.move(task, phase === "removing" ? "stopped" : phase, { reason });
    throw error;
  }
  await forgetTrust(parts, task);
  fs.rmSync(uploadsFolder(core.home, task.id), { recursive: true, force: true });
  const isShared = board
    .all()
    .some((one) => one !== task && one.origin === task.origin && one.spec?.id === task.spec?.id);
  if (task.hasStarted && !isShared) markSpec(parts, task, "approved");
  if (task.proposal) board.table.keepRemoved(task);
  const session = phase === "landed" ? core.records.table.find(task.id) : undefined;
  if (session) {
    core.records.table.save(Object.assign(session, { landed: { base: task.base, url: task.landed?.url } }));
    core.records.publish(session);
  }
  forgetTask(parts, task);
}

export async function clearTask(parts: Parts, task: TaskRecord): Promise<void> {
  const { board, worktrees } = parts;
  const tree = await worktrees.open(task);
  await worktrees.withLock(task.repository, () => tree.remove(false));
  board.update(task, { isCleared: true });
  await forgetTrust(parts, task);
}

/** Forgets a task, and its session if nothing was ever said in it. */
export function forgetTask({ core, board, worktrees }: Parts, task: TaskRecord): void {
  const { id } = task;
  for (const message of core.outbox.unsettled(id)) core.queue.cancelIfWaiting(message);
  worktrees.callerEnvs.delete(id);
  board.remove(task);
  const session = core.records.table.find(id);
  if (session?.id === id && !session.hasTurns && !session.moves?.some(({ leftId }) => leftId)) core.records.remove(id);
}

/** Takes the worktree's path out of what its agents keep about trust. */
export async function forgetTrust({ core, worktrees }: Parts, task: TaskRecord): Promise<void> {
  const session = core.records.table.find(task.id);
  if (!session) return;
  const earlier = (session.moves ?? []).flatMap(({ leftId = "" }) => core.records.table.find(leftId) ?? []);
  const cwd = join(task.worktree, task.folder ?? "");
  for (const record of [session, ...earlier]) await forgetTrustIn(core, record, cwd, () => worktrees.env(task));
}
