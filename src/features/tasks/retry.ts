import { isFolder } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { readProjectConfig } from "../worktrees/project-config.ts";
import { refuseIfSignedOut, stepOf } from "./creation.ts";
import type { Parts } from "./parts.ts";
import { requeue } from "./preparation.ts";
import { sourceOf } from "./set-up.ts";
import type { TaskRecord } from "./table.ts";

/** Queues a task that has failed, was stopped or is wedged. Its set-up runs again unless that has passed. */
export async function retry(parts: Parts, task: TaskRecord): Promise<void> {
  const { core, board, worktrees } = parts;
  const { state, alarm } = board.describe(task);
  if (state !== "failed" && state !== "stopped" && alarm !== "wedged")
    throw new CodeTapError(
      "conflict",
      `The task is ${state}, so there is nothing to retry. Send it a message instead.`,
    );
  // If its own provider cannot be put back, the task asks about that as it starts.
  const { found, env } = await core.creation.environmentFor(
    core.records.get(task.id),
    worktrees.callerEnvs.get(task.id),
  );
  await refuseIfSignedOut(found, env);
  const isGone = !isFolder(task.worktree);
  const needsSetUp = isGone || (task.setUp !== undefined && task.setUp.result?.outcome !== "passed");
  const setUp = needsSetUp ? stepOf("Set-up", readProjectConfig(sourceOf(task)).setup) : task.setUp;
  if (needsSetUp || alarm === "wedged") await core.sessions.close(task.id);
  requeue(parts, task, { setUp, ...(isGone && { conflicts: undefined }) });
}
