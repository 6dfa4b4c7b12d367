import { withAccount } from "../../../protocol/account-text.ts";
import { RACE_ORDER } from "../../../protocol/race-text.ts";
import type { Entrant, Kept, Race } from "../../../protocol/race.ts";
import type { Task } from "../../../protocol/task.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import { indent, shortId, style, table } from "../output.ts";
import { stateOf } from "./task.ts";

type Label = (adapter: string) => string;

const LISTED = 10;

export function renderRace({ title, tasks }: Race, label: Label): string {
  const head = ["", "", "", "checks", "diff", "time", "tokens"].map((word) => style("dim", word));
  const rows = tasks.map((task) => [shortId(task.taskId), workerOf(task, label), stateOf(task), ...figuresOf(task)]);
  const best =
    tasks.find(({ state }) => state === "landed") ?? tasks.find(({ state }) => state === "ready") ?? tasks[0];
  const id = shortId(best?.taskId ?? "");
  const isOver = tasks.every(({ state }) => !["queued", "working", "checking"].includes(state));
  const next = tasks.some(({ state }) => state === "waiting")
    ? [["codetap inbox", "answer what waits"]]
    : isOver
      ? [
          [`codetap task show ${id}`, "see one of them"],
          [`codetap task keep ${id}`, "land it, and list what removing the others would lose"],
        ]
      : [[`codetap task compare ${id} --wait`, "wait for all of them"]];
  return [
    `${style("bold", oneLine(title, 100))}\n${table([head, ...rows])}\n${style("dim", RACE_ORDER)}`,
    table(next.map(([command = "", effect = ""]) => [command, style("dim", effect)])),
  ].join("\n\n");
}

export function renderKept({ task, stays, removed, left }: Kept, label: Label): string {
  const others = left.map(({ task: other, unsaved, reason }) => {
    const { edited = [], untracked = [], ignored = [], commits = [] } = unsaved ?? {};
    const work = [...commits, ...edited, ...untracked, ...ignored];
    const more = work.length > LISTED ? [`and ${work.length - LISTED} more`] : [];
    const lines = [reason, ...work.slice(0, LISTED), ...more].flatMap((line) => line ?? []);
    const head = `${shortId(other.taskId)}  ${workerOf(other, label)} is left${work.length > 0 ? ", with:" : "."}`;
    return [head, ...lines.map((line) => indent(plainText(line)))].join("\n");
  });
  return [
    plainText(task.landed?.url ?? `Merged ${task.branch} into ${task.base}.`),
    ...(removed.length > 0 ? [`Removed ${removed.map(shortId).join(", ")}.`] : []),
    ...(stays ? [`Its own worktree stays, at ${plainText(task.worktree)}.`, indent(plainText(stays))] : []),
    ...others,
    ...(left.length > 0 ? [`To remove them with that work: codetap task keep ${shortId(task.taskId)} --discard`] : []),
  ].join("\n");
}

function workerOf({ adapter, account, model }: Task, label: Label): string {
  return [withAccount(label(adapter), account), model && oneLine(model, 40)].filter(Boolean).join(" · ");
}

function figuresOf({ checks, changed, workMs, tokens }: Entrant): string[] {
  return [
    checks.total > 0 ? `${checks.passed}/${checks.total}` : "",
    changed ? `+${changed.added} −${changed.removed}` : "",
    workMs < 90_000 ? `${Math.round(workMs / 1000)}s` : `${Math.round(workMs / 60_000)}m`,
    tokens?.toLocaleString("en") ?? "",
  ];
}
