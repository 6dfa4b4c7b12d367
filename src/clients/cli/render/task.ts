import { withAccount } from "../../../protocol/account-text.ts";
import type { CheckedCriterion } from "../../../protocol/check.ts";
import { describeBehind, hasNoChanges, workFolderOf } from "../../../protocol/task-text.ts";
import type { Task, TaskDetail } from "../../../protocol/task.ts";
import { oneLine, plainText, revealControls } from "../../../protocol/text.ts";
import { age, indent, shortId, style, table } from "../output.ts";
import { pullRequestLine } from "./shipping.ts";

const STYLES = {
  queued: "dim",
  working: "green",
  waiting: "yellow",
  checking: "green",
  ready: "bold",
  failed: "red",
  stopped: "dim",
  proposed: "green",
  landed: "dim",
} as const;
const OUTPUT_LINES = 20;

export function renderTasks(tasks: Task[], label: (adapter: string) => string): string {
  return table(
    tasks.map((task) => [
      shortId(task.taskId),
      withAccount(label(task.adapter), task.account),
      stateOf(task),
      style("dim", age(task.since)),
      task.checks.total > 0 ? `${task.checks.passed}/${task.checks.total}` : "",
      oneLine(task.project.name, 30),
      oneLine(task.title, 60) + marksOf(task),
      style("dim", stepOf(task, 50) || noteOf(task)),
    ]),
  );
}

export function renderTask(task: TaskDetail, label: (adapter: string) => string): string {
  const { changed, landed, pullRequest, obstacle, setUp, criteria, report } = task;
  const facts = [
    ["Task", task.taskId],
    ["State", `${stateOf(task)}, for ${age(task.since)}`],
    ["Now", stepOf(task, 200)],
    [
      "Worker",
      [withAccount(label(task.adapter), task.account), task.model && oneLine(task.model, 60)]
        .filter(Boolean)
        .join(" · "),
    ],
    ["Spec", oneLine(task.specId ?? "", 100)],
    ["Branch", plainText(`${task.branch}, from ${task.base}${task.behind ? `, ${describeBehind(task)}` : ""}`)],
    ["Worktree", task.isCleared ? "removed" : plainText(workFolderOf(task))],
    [
      "Changed",
      changed
        ? `${changed.files} ${changed.files === 1 ? "file" : "files"}, +${changed.added} −${changed.removed}`
        : "",
    ],
    ["Left out", oneLine(task.withheld?.join(", ") ?? "", 200)],
    ["Pull request", pullRequest ? `${plainText(pullRequest.url)}, ${pullRequestLine(pullRequest)}` : ""],
    ["Landed", plainText(landed && task.state === "landed" ? `merged into ${task.base}` : "")],
  ];
  const checks = [...(setUp && setUp.result?.outcome !== "passed" ? [setUp] : []), ...criteria];
  return [
    `${style("bold", oneLine(task.title, 100))}${marksOf(task)}\n${table(facts.filter(([, value]) => value))}`,
    plainText(task.reason ?? ""),
    plainText(pullRequest?.problem ?? ""),
    obstacle && plainText([`The last landing failed. ${obstacle.text}`, ...obstacle.files.map(indent)].join("\n")),
    checks.map(renderCriterion).join("\n"),
    report && `${style("bold", "Report")}\n${indent(plainText(report))}`,
    plainText(task.announcement ?? ""),
    table(nextSteps(task).map(([command, effect]) => [command, style("dim", effect)])),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function stateOf(task: Task): string {
  const { state, landing } = task;
  if (landing) return style("green", "landing");
  return style(STYLES[state], state === "waiting" ? "waiting on you" : hasNoChanges(task) ? "no changes" : state);
}

function noteOf(task: Task): string {
  if (task.pullRequest?.state === "open") return pullRequestLine(task.pullRequest);
  return task.behind ? describeBehind(task) : "";
}

function marksOf({ kind, unattended, raceId }: Task): string {
  return (
    (raceId ? style("dim", " (race)") : "") +
    (kind === "scout" ? style("dim", " (scout)") : "") +
    (unattended ? style("yellow", " (unattended)") : "")
  );
}

function stepOf({ step }: Task, length: number): string {
  return step ? oneLine(step.text, length) + (step.since ? ` (${age(step.since)})` : "") : "";
}

function renderCriterion({ text, command, result }: CheckedCriterion): string {
  const hasPassed = result?.outcome === "passed";
  const mark = !result ? "·" : hasPassed ? style("green", "✓") : style("red", "✗");
  const lines = result && !hasPassed ? plainText(result.output).trimEnd().split("\n").slice(-OUTPUT_LINES) : [];
  const ending =
    result?.outcome === "timeout" ? "It ran out of time." : `Exit status ${result?.exitCode ?? "unknown"}.`;
  return [
    `${mark} ${revealControls(text)}${command ? "" : style("dim", " (for you to judge)")}`,
    ...(command && command !== text ? [indent(`$ ${revealControls(command)}`)] : []),
    ...(result && !hasPassed ? [...lines.filter(Boolean), ending].map((line) => style("dim", `  ${line}`)) : []),
  ].join("\n");
}

function nextSteps(task: Task): [string, string][] {
  const { taskId, state, kind, alarm, obstacle } = task;
  const id = shortId(taskId);
  const retry: [string, string] = [`codetap task retry ${id}`, "go on"];
  const remove: [string, string] = [`codetap task remove ${id}`, "clean up"];
  const attach: [string, string] = [`codetap attach ${id}`, "see the worker"];
  if (obstacle?.kind === "conflict") return [[`codetap task resolve ${id}`, "hand the conflict to the worker"]];
  if (state === "waiting") return alarm ? [attach, retry] : [["codetap inbox", "answer it"]];
  if (state === "failed" || state === "stopped") return [retry, remove];
  if (state === "landed" || (state === "ready" && kind === "scout")) return [remove];
  if (state === "proposed") return [[`codetap pr show ${id}`, "see its checks and comments"]];
  if (task.pullRequest?.state === "open" && state === "ready")
    return [[`codetap task land ${id} --pr`, "push it to its pull request"]];
  if (state !== "ready") return [[`codetap task show ${id} --wait`, "wait for it"]];
  return [
    hasNoChanges(task) ? remove : [`codetap task land ${id}`, "merge it; --pr opens a pull request"],
    ...(task.raceId ? [[`codetap task compare ${id}`, "see the others of its race"] as [string, string]] : []),
    [`codetap send ${id} TEXT`, "ask for more"],
  ];
}
