import { basename, join } from "node:path";
import { listFolder } from "../platform/files.ts";
import type { Home } from "../platform/home.ts";
import type { Task } from "../protocol/task.ts";

/** After a damaged database: a sentence about the worktrees whose tasks did not come back, if there are any. */
export function lostTasks({ root }: Home, tasks: Pick<Task, "worktree">[]): string | undefined {
  const folder = join(root, "worktrees");
  const known = tasks.map(({ worktree }) => basename(worktree));
  const others = listFolder(folder).filter((name) => !known.includes(name));
  if (others.length === 0) return undefined;
  return `These tasks could not be recovered, but their work is in ${folder}, and on their branches: ${others.join(", ")}.`;
}
