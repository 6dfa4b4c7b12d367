import type { Task } from "../../protocol/task.ts";
import type { Span } from "../changes/authorship.ts";
import { type Marks, unchanged } from "./marks.ts";

/** Where the work of a task or a fork is. */
export interface Site extends Pick<Task, "worktree" | "branch" | "base"> {
  /** The main checkout. */
  repository: string;
  /** Where the branch began. */
  startCommit: string;
  /** The files that the set-up made or changed. Of those that git ignores, large files and builds are left out. */
  provided?: Marks;
  /** Likewise, the new files that a check made. */
  byChecks?: Marks;
  /** The new files that the dev server wrote as it started. They stay its own as they grow. */
  byDev?: string[];
  /** New files that may be the dev server's too, and that the user has chosen to land without. */
  leftOut?: string[];
  /** Files of a set-up that were edited before the next one ran. */
  editedSinceSetUp?: string[];
  /** When each set-up began and ended. That tells its ignored files from the worker's. */
  setUpTimes?: Span[];
  /** Likewise for the newest runs of the checks, which may build inside a submodule. */
  checkTimes?: Span[];
}

/** The files that do not land, since the set-up, a check or the dev server made them. */
export async function withheldIn({ worktree, provided, byChecks, byDev = [], leftOut = [] }: Site): Promise<string[]> {
  return [...new Set([...(await unchanged(worktree, { ...provided, ...byChecks })), ...byDev, ...leftOut])];
}
