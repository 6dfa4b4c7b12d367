import type { Task } from "./task.ts";

/** Its turn and its checks are over, but there is nothing to land. */
export function hasNoChanges({ state, kind, changed }: Task): boolean {
  return state === "ready" && kind === "ship" && changed?.files === 0;
}

export function describeBehind({ behind = 0, base }: Task): string {
  return `${behind} ${behind === 1 ? "commit" : "commits"} behind ${base}`;
}

export function workFolderOf({ worktree, folder }: Task): string {
  return folder ? `${worktree}/${folder}` : worktree;
}
