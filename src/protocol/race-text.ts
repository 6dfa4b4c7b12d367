import type { Task } from "./task.ts";

export const RACE_ORDER = "Ordered by checks passed, then by smaller diff.";

/** A task with no changes ranks after those with a diff, however large. */
export function byRank(a: Task, b: Task): number {
  const size = ({ changed }: Task): number =>
    changed?.files ? changed.added + changed.removed : Number.MAX_SAFE_INTEGER;
  return b.checks.passed - a.checks.passed || size(a) - size(b) || a.createdAt - b.createdAt;
}
