import { hasNoChanges } from "../../protocol/task-text.ts";
import type { Task } from "../../protocol/task.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Notice, Notifier } from "./notifier.ts";

const ALARMS = { dead: "A task's worker has died", wedged: "A task's worker is silent" };

export function tellOfTasks(tasks: Tasks, notifier: Pick<Notifier, "tell">): void {
  tasks.onNews((task) => {
    const notice = taskNotice(task);
    if (notice) notifier.tell(notice);
  });
}

/** Requests have notices of their own, and whoever stops or lands a task needs no telling. */
function taskNotice(task: Task): Notice | undefined {
  const { taskId, sessionId, state, alarm, checks, project } = task;
  const trouble = troubleWithPullRequest(task);
  if (!alarm && !trouble && state !== "ready" && state !== "failed") return undefined;
  const ready =
    task.kind === "scout" ? "A report is ready" : hasNoChanges(task) ? "A task made no changes" : "A task is ready";
  const what = alarm ? ALARMS[alarm] : (trouble ?? (state === "ready" ? ready : "A task has failed"));
  const proof = checks.total > 0 ? `${checks.passed} of ${checks.total} checks passed.` : "";
  // After its first line, a reason may quote the agent's screen.
  const detail =
    state === "ready" && !trouble ? proof : ((trouble ? task.obstacle?.text : task.reason)?.split("\n")[0] ?? "");
  return {
    kind: state === "ready" && !trouble ? "finished" : "failure",
    tag: `task:${taskId}`,
    title: `${oneLine(project.name, 40)}: ${what}${task.unattended ? " (unattended)" : ""}`,
    body: `${oneLine(task.title, 60)}\n${oneLine(detail, 240)}`.trim(),
    summary: "Tap to open it.",
    path: `/tasks/${encodeURIComponent(taskId)}`,
    sessionId,
  };
}

/** After the worker's turn at a failed check. A fix that was pushed has no failed check yet. */
function troubleWithPullRequest({ state, pullRequest, obstacle }: Task): string | undefined {
  if (pullRequest?.state !== "open") return undefined;
  if (state === "ready" && obstacle) return "A task's fix was not pushed";
  return state === "proposed" && pullRequest.counts.failed > 0 ? "A task's pull request still fails" : undefined;
}
