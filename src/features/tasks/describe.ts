import { basename } from "node:path";
import type { LiveView, SessionRecord, Wait } from "../../core/api.ts";
import { isFolder } from "../../platform/files.ts";
import type { ToolItem } from "../../protocol/item.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import type { Task } from "../../protocol/task.ts";
import { oneLine } from "../../protocol/text.ts";
import { describeWait } from "../../protocol/time-text.ts";
import { refOf } from "../changes/refs.ts";
import { isDelivered, isFixDue, isOutcome } from "./phases.ts";
import type { TaskRecord } from "./table.ts";
import { hasFailed } from "./texts.ts";

export interface Surroundings {
  session?: SessionRecord;
  live?: LiveView;
  /** The request that has waited longest. */
  request?: OpenRequest;
  /** Its worker waits for the end of a limit. */
  pause?: Wait;
  /** A message is on its way to the live worker. */
  hasMessage: boolean;
  /** A message waits for the user. */
  hasHeld: boolean;
  pullRequest?: Task["pullRequest"];
  /** What CodeTap itself does for the task. */
  step?: Task["step"];
  now: number;
}

type Status = Pick<Task, "state" | "reason" | "step">;

const RECENT_ITEMS = 50;
export const WORKTREE_GONE =
  "Its worktree was deleted. What was committed is still on its branch: retry to go on from there, land it, or remove the task.";
const HELD = "A message has not reached the worker yet. It waits for you in its chat.";
const CLOSED = "Its pull request was closed without a merge. Reopen it, land the task again, or remove it.";
/** A dialog's title is a piece of the screen, which must not reach a notification or a lead. */
const ASKS: Record<OpenRequest["kind"], string> = {
  approval: "It waits for an approval.",
  question: "It waits for the answer to a question.",
  plan: "It waits for a plan to be approved.",
  dialog: "It waits for a dialog to be answered.",
};

export function diffBaseOf({ phase, fork, base }: TaskRecord): string {
  return (phase === "landed" && fork) || refOf(base);
}

/** The stored phase, with what the worker's session says right now. */
export function describeTask(task: TaskRecord, around: Surroundings): Task {
  const { id, leadId, kind, title, repository, worktree, branch, base, criteria, shown } = task;
  const { model = null, permissionMode } = { ...around.session?.chosen, ...around.session?.current };
  const status = statusOf(task, around);
  const checks = {
    total: criteria.filter(({ command }) => command).length,
    passed: criteria.filter(({ result }) => result?.outcome === "passed").length,
    failed: criteria.filter(hasFailed).length,
  };
  return {
    taskId: id,
    sessionId: id,
    leadId,
    raceId: task.raceId,
    kind,
    title,
    adapter: around.session?.adapter ?? "",
    account: around.session?.account,
    model,
    unattended: task.unattended || permissionMode === "yolo",
    project: { path: repository, name: basename(repository) },
    worktree,
    isCleared: task.isCleared,
    hasDev: task.dev && true,
    folder: task.folder,
    branch,
    base,
    diffBase: diffBaseOf(task),
    specId: task.spec?.id,
    ...status,
    since: shown?.state === status.state ? shown.since : around.now,
    alarm: task.alarm,
    checks,
    returns: task.returns,
    changed: task.changed,
    behind: isDelivered(task.phase) ? undefined : task.behind,
    landing: task.landing && true,
    obstacle: task.obstacle,
    // What was merged is no longer all of the work. Programs read a pull request's address here in any state.
    landed: status.state === "landed" || task.landed?.how === "pull-request" ? task.landed : undefined,
    pullRequest: around.pullRequest,
    createdAt: task.createdAt,
  };
}

function statusOf(task: TaskRecord, around: Surroundings): Status {
  const { live, request, pause, hasMessage, hasHeld, step, pullRequest } = around;
  const { phase, reason } = task;
  if (pause && (!request || request.turnId === pause.shown.turnId)) return statusAtLimit(pause);
  if (request) return { state: "waiting", reason: ASKS[request.kind] };
  if (isOutcome(phase)) {
    if (isFixDue(task)) return { state: "checking", step: step ?? { text: "Pushing" } };
    if (task.landing) return { state: phase, reason, step };
    if (live?.state === "busy" || hasMessage) return { state: "working", step: stepOf(live) };
    const isGone = phase !== "landed" && !isFolder(task.worktree);
    if (isGone) return { state: "failed", reason: WORKTREE_GONE };
    if (phase === "proposed" && pullRequest?.state === "closed")
      return { state: task.criteria.some(hasFailed) ? "failed" : "ready", reason: CLOSED };
    const notes = [reason ?? (phase === "ready" && noteOnReady(task)), hasHeld && HELD];
    return { state: phase, reason: notes.filter(Boolean).join("\n") || undefined };
  }
  switch (phase) {
    case "creating":
      return { state: "queued", reason: "Its worktree is being made." };
    case "queued":
      return { state: "queued", reason: "It starts when a running task ends." };
    case "removing":
      return { state: "stopped", reason: "It is being removed." };
    case "checking":
      return { state: "checking", step };
    case "preparing":
    case "working":
      if (task.alarm === "wedged") return { state: "waiting", reason };
      return { state: "working", step: step ?? stepOf(live) };
  }
}

function statusAtLimit({ shown, stage }: Wait): Status {
  if (stage === "due") return { state: "queued", reason: "It goes on after its limit when a running task ends." };
  const reason = `The plan's limit was reached. It ${describeWait(shown, shown.since, { withZone: true })}.`;
  return { state: shown.until === undefined ? "waiting" : "queued", reason };
}

function noteOnReady({ kind, changed, landed, proposal }: TaskRecord): string | undefined {
  if (kind === "ship" && changed?.files === 0) return "No changes. Ask the worker for more, or remove the task.";
  if (proposal) return "New work is not in its pull request yet. Land it to push it.";
  return landed && "New work is waiting to land.";
}

function stepOf(live: LiveView | undefined): Task["step"] {
  if (!live || live.state === "starting") return { text: "Starting" };
  const { step, trouble, turnStarted } = live.describe();
  const tool = trouble ? undefined : runningTool(live);
  if (tool) return { text: oneLine(tool.summary || tool.name, 200), since: tool.at };
  return { text: trouble ?? step ?? "Between turns", since: turnStarted };
}

/** The tool call that runs in this turn. A server that an earlier turn left running says nothing about the worker. */
export function runningTool(live: LiveView): ToolItem | undefined {
  const found = live
    .recentItems(RECENT_ITEMS)
    .findLast(
      (item) => (item.kind === "user" && !item.provisional) || (item.kind === "tool" && item.status === "running"),
    );
  return found?.kind === "tool" ? found : undefined;
}
