import type { CoreApi } from "../../core/api.ts";
import { isFolder } from "../../platform/files.ts";
import type { ApprovedSpec } from "../../protocol/spec.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import type { Specs } from "../specs/specs.ts";
import type { Uploads } from "../uploads/uploads.ts";
import type { Board } from "./board.ts";
import type { DevCommands } from "./dev-commands.ts";
import type { TaskRecord } from "./table.ts";
import type { Worktrees } from "./worktrees.ts";

/** The rest of the daemon, as tasks use it. */
export interface Neighbours {
  core: CoreApi;
  specs: Pick<Specs, "approved" | "setStatus" | "taskLanded">;
  uploads: Pick<Uploads, "save" | "saveAll">;
  pullRequests: Pick<PullRequests, "find" | "summary" | "follow" | "markSent" | "beforeComments">;
  /** Whether a session has asked for a review whose outcome it has not heard yet. */
  awaitsReview(sessionId: string): boolean;
}

/** What the files of this folder share. */
export interface Parts extends Neighbours {
  board: Board;
  worktrees: Worktrees;
  dev: DevCommands;
}

/**
 * Sets the status of a task's spec. If that was deleted or has lost its approval, the task goes on with its own copy.
 */
export function markSpec(
  { specs, core }: Parts,
  { origin, spec, kind }: TaskRecord,
  status: ApprovedSpec["status"],
): void {
  try {
    if (spec && kind === "ship") specs.setStatus(origin, spec.id, status);
  } catch (error) {
    core.log.info({ err: error }, "Could not set the status of a task's spec");
  }
}

export function noteLanding({ specs, core }: Parts, task: TaskRecord, criteria: TaskRecord["criteria"]): void {
  const { id: taskId, title, origin, repository, spec } = task;
  try {
    if (spec)
      specs.taskLanded(isFolder(origin) ? origin : repository, spec.id, {
        taskId,
        title,
        at: core.clock.now(),
        criteria,
      });
  } catch (error) {
    core.log.info({ err: error }, "Could not note a landing in its spec");
  }
}
