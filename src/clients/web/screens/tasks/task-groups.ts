import type { OpenRequest } from "../../../../protocol/request.ts";
import type { Task, TaskState } from "../../../../protocol/task.ts";

export const STATE_WORDS: Record<TaskState, string> = {
  queued: "Queued",
  working: "Working",
  waiting: "Needs you",
  checking: "Checking",
  ready: "Ready",
  failed: "Failed",
  stopped: "Stopped",
  proposed: "Proposed",
  landed: "Landed",
};

/** The board, from top to bottom. */
export const TASK_GROUPS: { title: string; states: TaskState[] }[] = [
  { title: "Needs you", states: ["waiting", "failed"] },
  { title: "Ready", states: ["ready"] },
  { title: "Working", states: ["working", "checking"] },
  { title: "In a pull request", states: ["proposed"] },
  { title: "Queued", states: ["queued"] },
  { title: "Stopped", states: ["stopped"] },
  { title: "Landed", states: ["landed"] },
];

/**
 * The tasks that wait for the user, longest first. It leaves out those with an open request, and a lead's finished
 * scouts.
 */
export function waitingForUser(tasks: readonly Task[], requests: readonly Pick<OpenRequest, "sessionId">[]): Task[] {
  const waits = ({ state, sessionId, kind, leadId, pullRequest }: Task): boolean =>
    state === "failed" ||
    (state === "proposed" && (pullRequest?.review === "changes-requested" || Boolean(pullRequest?.counts.failed))) ||
    (state === "ready" && !(kind === "scout" && leadId)) ||
    (state === "waiting" && !requests.some((request) => request.sessionId === sessionId));
  return tasks.filter(waits).toSorted((a, b) => a.since - b.since);
}

export function isActive({ state }: Task): boolean {
  return state === "queued" || state === "working" || state === "waiting" || state === "checking";
}

export function canRetry({ state, alarm }: Task): boolean {
  return state === "failed" || state === "stopped" || alarm === "wedged";
}

export function describeChecks({ checks: { total, passed, failed } }: Task): string | undefined {
  if (total === 0) return undefined;
  if (failed > 0) return `${failed} of ${total} failed`;
  return passed > 0 ? `${passed} of ${total} passed` : undefined;
}
