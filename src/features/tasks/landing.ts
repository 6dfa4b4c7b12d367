import { isDiskFull } from "../../platform/disk.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { LandBody } from "../../protocol/task.ts";
import { merge } from "./git/merge.ts";
import { obstacleOf } from "./git/obstacle.ts";
import { openPullRequest } from "./git/pull-request.ts";
import { beginResolving, withWork } from "./git/work.ts";
import type { Work } from "./git/work.ts";
import { markSpec } from "./parts.ts";
import type { Parts } from "./parts.ts";
import { isOutcome } from "./phases.ts";
import type { TaskRecord } from "./table.ts";
import { conflictErrand, pullRequestBody } from "./texts.ts";

/** For what must not happen under a worker's hands. */
export function refuseIfAtWork({ board }: Parts, task: TaskRecord): void {
  const { state } = board.describe(task);
  if (isOutcome(task.phase) && state !== "working" && state !== "waiting") return;
  throw new CodeTapError("conflict", `The task is ${state}. Wait for it to end, or stop it.`);
}

export function refuseIfNotLandable(parts: Parts, task: TaskRecord, { force }: LandBody): void {
  if (task.kind === "scout")
    throw new CodeTapError(
      "unsupported",
      "A scout task leaves a report, and has nothing to land. Read it, and remove it.",
    );
  refuseIfAtWork(parts, task);
  const { state, reason = "" } = parts.board.describe(task);
  if (force || state === "ready" || state === "landed") return;
  const [why] = reason.split("\n");
  throw new CodeTapError("needs_consent", `The task is not proved done. ${why}\nLanding it all the same needs force.`);
}

/** The wish is stored first. The next daemon finishes a landing that was cut off, if the work is still the same. */
export async function land(parts: Parts, task: TaskRecord, landing: NonNullable<TaskRecord["landing"]>): Promise<void> {
  const isResumed = landing === task.landing;
  const { board, core, worktrees } = parts;
  const { how = "merge" } = landing;
  const message = landing.message?.trim() || task.title;
  const wasProved = task.phase === "ready";
  const under = board.all().find(({ repository, branch }) => repository === task.repository && branch === task.base);
  board.update(task, { landing, obstacle: undefined });
  try {
    const tree = await worktrees.open(task);
    const deliver = async (work: Work): Promise<{ commit: string; fork?: string; url?: string }> => {
      if (isResumed && (work.content !== landing.content || core.lifecycle.get(task.id)?.isInTurn))
        throw new CodeTapError(
          "conflict",
          "CodeTap was stopped while the task landed. Look at its work, and land it again.",
        );
      board.update(task, { landing: { ...landing, content: work.content } });
      if (how === "pull-request")
        return openPullRequest(tree, work, { message, title: task.title, body: pullRequestBody(task) });
      if (under && (core.lifecycle.get(under.id)?.isInTurn || under.phase === "checking"))
        throw new CodeTapError(
          "conflict",
          `It lands in the worktree of "${under.title}", which is at work. Wait for that.`,
        );
      return merge(tree, work, { message, ignoring: task.spec && `specs/${task.spec.id}` });
    };
    const done = await core.locks.withLock(`landing ${task.repository}`, () =>
      withWork(tree, task.conflicts ?? [], deliver),
    );
    if (how === "merge" && under?.phase === "ready") board.move(under, "checking", { afterTurn: false });
    const landed = { how, commit: done.commit, url: done.url, at: core.clock.now() };
    if (wasProved) markSpec(parts, task, "done");
    board.move(task, "landed", { landed, fork: done.fork, landing: undefined, conflicts: undefined });
  } catch (error) {
    // After a full disk the wish stays, and the landing is finished once there is room.
    if (!isDiskFull(error)) board.update(task, { landing: undefined, obstacle: obstacleOf(error) });
    throw error;
  }
}

/** Returns what to tell the worker, or nothing if the conflict has gone meanwhile. */
export async function handOver(parts: Parts, task: TaskRecord): Promise<string | undefined> {
  const { board, worktrees } = parts;
  refuseIfAtWork(parts, task);
  if (task.obstacle?.kind !== "conflict")
    throw new CodeTapError("conflict", "The task has met no conflict. Try to land it first.");
  const conflicts = await beginResolving(await worktrees.open(task), task.conflicts ?? [], task.title);
  board.update(task, { conflicts });
  return conflicts.length > 0 ? conflictErrand(task, conflicts) : undefined;
}
