import { realFolder } from "../../platform/folders.ts";
import { checkoutOf, isTaskWorkTree } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { Repository } from "../changes/repository.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { Worktree } from "../worktrees/worktree.ts";

/** The work tree of a session. */
export interface Place {
  repository: Repository;
  /** Whatever concerns a remote is read and run here. It is never a worker's worktree. */
  checkout: Repository;
  env: Env;
  /** The task whose worktree it is. */
  task?: { id: string; tree: Worktree };
}

export async function placeOf(cwd: string, env: Env, tasks: Tasks): Promise<Place> {
  const folder = realFolder(cwd);
  // Only our own record says whose worktree it is, since the worker can make git say otherwise.
  const site = tasks.siteAt(folder);
  const task = site && { id: site.id, tree: await Worktree.open(site, env) };
  const repository = await (task ? task.tree.own() : Repository.find(folder, env));
  if (!repository)
    throw new CodeTapError("unsupported", `${folder} is not in a git work tree. Run \`git init\` there.`);
  return { repository, checkout: task?.tree.main ?? (await checkoutFor(repository, env)), env, task };
}

/** The worktree of a task can also belong to another CODETAP_HOME. */
async function checkoutFor(repository: Repository, env: Env): Promise<Repository> {
  const { root } = repository;
  if (!isTaskWorkTree(root)) return repository;
  const main = checkoutOf(root);
  const found = main && (await Repository.find(main, env));
  if (found) return found;
  throw new CodeTapError("bad_folder", `${root} has lost its main checkout. Run \`git worktree repair\` in that.`);
}
