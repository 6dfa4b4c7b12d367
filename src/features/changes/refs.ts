import { CodeTapError } from "../../protocol/errors.ts";
import { gitFailed, records } from "./repository.ts";
import type { Repository } from "./repository.ts";

/** Turns hooks off for our own housekeeping. They can lie in the work tree, where an agent may have written them. */
export const NO_HOOKS = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="];

export function refOf(branch: string): string {
  return `refs/heads/${branch}`;
}

/** Undefined if the work tree is on no branch. */
export async function branchOf(repository: Repository): Promise<string | undefined> {
  const { stdout } = await repository.tryLook(["symbolic-ref", "--quiet", "HEAD"]);
  return /^refs\/heads\/(.+)\n$/.exec(stdout)?.[1];
}

/** The most recently changed first. */
export async function listBranches(repository: Repository): Promise<string[]> {
  const args = ["for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads"];
  return lines(await repository.look(args));
}

export async function isAncestor(repository: Repository, commit: string, of: string): Promise<boolean> {
  return (await repository.tryLook(["merge-base", "--is-ancestor", commit, of])).code === 0;
}

export async function treeOf(repository: Repository, commit: string): Promise<string> {
  return (await repository.look(["rev-parse", `${commit}^{tree}`])).trim();
}

export async function gitFolderOf(repository: Repository): Promise<string> {
  return (await repository.look(["rev-parse", "--absolute-git-dir"])).slice(0, -1);
}

export async function pathsBetween(repository: Repository, from: string, to: string): Promise<string[]> {
  return records(await repository.look(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]));
}

/** Runs a command that must succeed. `what` says what its failure means. */
export async function change(repository: Repository, what: string, args: string[], index?: string): Promise<string> {
  const result = await repository.change(args, undefined, index);
  if (result.code !== 0) throw gitFailed(what, result);
  return result.stdout.trim();
}

export function lines(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

export async function commitOf(repository: Repository, name: string): Promise<string | undefined> {
  const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`];
  return (await repository.tryLook(args)).stdout.trim() || undefined;
}

export async function refuseIfBadName(repository: Repository, branch: string): Promise<void> {
  const isValid =
    !/^-|^HEAD$|^@$|\0/.test(branch) && (await repository.tryLook(["check-ref-format", refOf(branch)])).code === 0;
  if (!isValid)
    throw new CodeTapError("bad_request", `"${branch}" cannot name a branch. Use letters, digits, - and /.`);
}
