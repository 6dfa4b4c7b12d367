import { basename, join } from "node:path";
import { listFolder } from "../platform/files.ts";
import type { Home } from "../platform/home.ts";
import type { Rescue } from "../platform/sqlite/rescue.ts";
import type { Work } from "./work.ts";

/** What to tell the user after a damaged database. It names the worktrees whose tasks did not come back. */
export function describeDamage(
  { root }: Home,
  rescue: Rescue,
  { tasks, forks }: Pick<Work, "tasks" | "forks">,
): string {
  if (rescue.isWhole) return rescue.text;
  const folder = join(root, "worktrees");
  const known = [...tasks.list(), ...forks.worktrees.list()].map(({ worktree }) => basename(worktree));
  const lost = listFolder(folder).filter((name) => !known.includes(name));
  if (lost.length === 0) return rescue.text;
  return `${rescue.text} These tasks could not be recovered, but their work is in ${folder}, and on their branches: ${lost.join(", ")}.`;
}
