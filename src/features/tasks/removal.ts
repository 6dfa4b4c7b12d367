import fs from "node:fs";
import { inHomeOf } from "../../core/api.ts";
import { uploadsFolder } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Unsaved } from "../../protocol/task.ts";
import { listed } from "./git/obstacle.ts";
import { removeFolder } from "./git/worktree.ts";
import { markSpec } from "./parts.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./table.ts";

export async function unsavedWork({ worktrees }: Parts, task: TaskRecord): Promise<Unsaved> {
  const pushed = task.landed?.how === "pull-request" ? task.landed.commit : undefined;
  return (await worktrees.open(task)).unsaved(pushed);
}

export async function refuseIfUnsaved(parts: Parts, task: TaskRecord): Promise<void> {
  const { edited, untracked, commits } = await unsavedWork(parts, task);
  const groups = { "Uncommitted edits": edited, "Untracked files": untracked, "Unmerged commits": commits };
  const lines = Object.entries(groups).flatMap(([name, all]) => (all.length > 0 ? [`${name}:`, ...listed(all)] : []));
  if (lines.length === 0) return;
  const head = "The task was not removed, because it holds work that is nowhere else.";
  throw new CodeTapError("needs_consent", [head, ...lines, "Land it first, or discard it."].join("\n"));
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

/** For a task whose worker has ended. Its conversation stays. */
export async function removeTask(parts: Parts, task: TaskRecord, force: boolean): Promise<void> {
  const { core, board, worktrees } = parts;
  const { phase, reason } = task;
  board.move(task, "removing", { discard: force });
  try {
    // With its repository gone, the folder is all that is left.
    const tree = await worktrees
      .open(task)
      .catch((error: unknown) => (force ? undefined : Promise.reject(error as Error)));
    await worktrees.withLock(task.repository, () => tree?.remove(force) ?? removeFolder(task));
  } catch (error) {
    board.move(task, phase === "removing" ? "stopped" : phase, { reason });
    throw error;
  }
  await forgetTrust(parts, task);
  fs.rmSync(uploadsFolder(core.home, task.id), { recursive: true, force: true });
  const isShared = board
    .all()
    .some((one) => one !== task && one.origin === task.origin && one.spec?.id === task.spec?.id);
  if (!task.landed && task.hasStarted && !isShared) markSpec(parts, task, "approved");
  forgetTask(parts, task);
}

/** Forgets a task, and its session if nothing was ever said in it. */
export function forgetTask({ core, board, worktrees }: Parts, task: TaskRecord): void {
  const { id } = task;
  for (const message of core.outbox.unsettled(id)) core.queue.cancelIfWaiting(message);
  worktrees.callerEnvs.delete(id);
  board.remove(task);
  const session = core.records.table.find(id);
  if (session?.id === id && !session.hasTurns) core.records.remove(id);
}

/** Takes the worktree's path out of what its agent keeps about trust. */
export async function forgetTrust({ core, worktrees }: Parts, task: TaskRecord): Promise<void> {
  const session = core.records.table.find(task.id);
  if (!session) return;
  const adapter = core.agents.adapter(session.adapter);
  try {
    adapter.trust?.forget?.({ cwd: task.worktree, env: inHomeOf(adapter, session, await worktrees.env(task)) });
  } catch (error) {
    core.log.info({ err: error }, "Could not take a worktree out of an agent's records");
  }
}
