import { CodeTapError } from "../../protocol/errors.ts";
import { byRank } from "../../protocol/race-text.ts";
import type { Task } from "../../protocol/task.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** The race of a task, with the best entrant first. */
export function raceOf(tasks: Tasks, { raceId, taskId }: Task): { raceId: string; all: Task[] } {
  if (raceId === undefined)
    throw new CodeTapError(
      "bad_request",
      `That task is in no race. To land it: codetap task land ${taskId.slice(0, 8)}`,
    );
  const all = tasks.list().filter((one) => one.raceId === raceId);
  return { raceId, all: all.toSorted(byRank) };
}

export function hasWon({ state }: Task): boolean {
  return state === "landed" || state === "proposed";
}
