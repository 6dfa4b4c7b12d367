// What CodeTap itself says to workers, leads and reviewers.
import type { CheckedCriterion, CheckResult } from "../../protocol/check.ts";
import type { Task } from "../../protocol/task.ts";
import { escapeMentions, oneLine } from "../../protocol/text.ts";
import { CONFLICT_NOTE } from "./git/conflicts.ts";
import type { TaskRecord } from "./table.ts";

/** Of all failed checks together, in characters. */
const OUTPUT_SHOWN = 12_000;

export function hasFailed({ result }: CheckedCriterion): boolean {
  return result !== undefined && result.outcome !== "passed";
}

export function howItEnded({ outcome, exitCode }: CheckResult): string {
  if (outcome === "timeout") return "ran out of time";
  return exitCode === null ? "was ended" : `exited with status ${exitCode}`;
}

/** It is whole on every attempt: an agent may not have kept the conversation of one that failed. */
export function briefing(task: TaskRecord, filesNotSent: string[]): string {
  const { brief, spec, criteria, branch, kind, hasStarted } = task;
  const commands = criteria.flatMap(({ command, folder }) =>
    command ? [`- ${escapeMentions(command)}${folder === task.folder ? "" : " (at the top of the worktree)"}`] : [],
  );
  const goal =
    kind === "scout"
      ? "Investigate. Nothing that you change here is kept. Your last reply is your report, so make it complete."
      : "Make the change here and nowhere else, and stay on this branch. You need not commit. End with a short summary.";
  return paragraphs(
    brief,
    spec && `Carry out this approved spec, ${spec.id}. Do not edit it.\n\n${spec.text}`,
    filesNotSent.length > 0 && `The spec also has these files:\n${filesNotSent.join("\n")}`,
    `[CodeTap] This is a task in its own git worktree, on the branch ${branch}. ${goal}`,
    commands.length > 0 &&
      `When your turn ends these commands run here, and each must succeed:\n${commands.join("\n")}`,
    hasStarted && "An earlier attempt did not finish. Its work is still in this worktree, so go on from there.",
    criteria.some(hasFailed) && failures(criteria),
  );
}

export function failures(criteria: CheckedCriterion[]): string {
  const failed = criteria.filter(hasFailed);
  const room = Math.floor(OUTPUT_SHOWN / failed.length);
  const reports = failed.map(({ text, result }) => {
    if (!result) return "";
    const output = result.output.trim();
    const end = output.length > room ? `[…]\n${output.slice(-room)}` : output;
    const head = `${text === result.command ? "" : `${text}\n`}$ ${result.command}`;
    return `${head}\nIt ${howItEnded(result)}${end ? `. Its output:\n${end}` : ", with no output."}`;
  });
  return paragraphs(
    "[CodeTap] The task is not done: these checks failed in your worktree. Fix the cause, and do not weaken the checks.",
    ...reports,
  );
}

export function landingErrand({ base, criteria }: TaskRecord): string {
  return paragraphs(
    `[CodeTap] The task could not land. Your worktree now holds your work together with the newest ${base}, as it would have landed.`,
    failures(criteria),
  );
}

export function conflictErrand({ base }: TaskRecord, files: string[]): string {
  return paragraphs(
    `[CodeTap] The branch ${base} is being merged into your worktree, and these files have conflicts:`,
    files.map((path) => `- ${path}`).join("\n"),
    "Edit each so that it keeps what both sides meant and has no conflict marker. Run no git command that writes: CodeTap finishes the merge.",
    files.includes(CONFLICT_NOTE) &&
      `${CONFLICT_NOTE} lists those that can hold no markers. Keep, replace or delete each, say which, and then delete that list.`,
  );
}

/** One line, with none of the worker's own words: the lead asks for those if it wants them. */
export function newsForLead({ taskId, title, state, reason, checks }: Task): string {
  const proof = checks.total > 0 ? `${checks.passed} of ${checks.total} checks passed.` : "It has no checks.";
  const why = oneLine(reason?.split("\n")[0] ?? "", 300);
  // A lead hears of a queued task only when a limit has put it there.
  if (state === "queued")
    return `[CodeTap] Your task ${taskId} ("${oneLine(title, 80)}") is paused. ${why} You need do nothing, and will hear how it ends.`;
  const detail = state === "ready" ? `${proof} ${why}`.trim() : why;
  const is = state === "failed" ? "has failed" : state === "waiting" ? "is waiting on the user" : `is ${state}`;
  return `[CodeTap] Your task ${taskId} ("${oneLine(title, 80)}") ${is}. ${detail} read_task gives its report.`;
}

export function pullRequestBody({ report, spec, criteria }: TaskRecord): string {
  const rows = criteria.map(
    ({ text, result }) => `- [${result?.outcome === "passed" ? "x" : " "}] ${oneLine(text, 200)}`,
  );
  return paragraphs(
    report?.slice(0, 20_000),
    spec && `Spec: ${spec.id}`,
    rows.length > 0 && `Checks:\n${rows.join("\n")}`,
  );
}

function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.flatMap((part) => (part && part.trim()) || []).join("\n\n");
}
