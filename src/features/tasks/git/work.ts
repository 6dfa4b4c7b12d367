import fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { CodeTapError } from "../../../protocol/errors.ts";
import { plainText } from "../../../protocol/text.ts";
import { literalPath } from "../../changes/repository.ts";
import { commitOf } from "../../changes/status.ts";
import { markConflicts, unmerged, unresolved } from "./conflicts.ts";
import { nestedWork } from "./nested.ts";
import { Obstructed } from "./obstacle.ts";
import { branchOf, change, NO_HOOKS, refOf } from "./refs.ts";
import type { Worktree } from "./worktree.ts";

const NOT_COMMITTED = "The task's work could not be committed";

/** All that a task has made, committed or not. */
export interface Work {
  /** A commit that holds it. Until `commit` is called, no branch may have it. */
  draft: string;
  /** The id of its tree. */
  content: string;
  /** Commits what is not committed, with the repository's hooks. Returns the branch's last commit. */
  commit(message: string): Promise<string>;
}

/** `conflicts` are the files that the worker was asked to resolve. Looking at the work changes nothing. */
export async function withWork<T>(tree: Worktree, conflicts: string[], use: (work: Work) => Promise<T>): Promise<T> {
  const { branch, worktree } = tree.site;
  const own = await tree.own();
  const head = await commitOf(tree.main, refOf(branch));
  if (!head) throw new CodeTapError("conflict", `The task's branch "${branch}" is gone. Make it again in ${worktree}.`);
  if (!own) return use({ draft: head, content: head, commit: async () => head });
  if ((await branchOf(own)) !== branch)
    throw new CodeTapError("conflict", `${worktree} has left the task's branch. Bring its work back to "${branch}".`);
  const files = await unresolved(own, conflicts);
  if (files.length > 0)
    throw new Obstructed({ kind: "conflict", text: "Conflicts are left. Hand them to the worker.", files });

  const nested = await nestedWork(tree, own);
  if (nested.length > 0) {
    const text =
      "These folders are repositories of their own, whose work would not land. Push it, or remove their .git.";
    throw new Obstructed({ kind: "refused", text, files: nested });
  }

  // In an index of its own, so that a refusal leaves the worker's as it was.
  const folder = await fs.mkdtemp(join(tmpdir(), "codetap-commit-"));
  const index = join(folder, "index");
  const aside = (...args: string[]): Promise<string> => change(own, NOT_COMMITTED, args, index);
  try {
    const real = resolve(own.root, (await own.look(["rev-parse", "--git-path", "index"])).slice(0, -1));
    await fs.cp(real, index, { preserveTimestamps: true });
    await aside(...NO_HOOKS, "add", "--all");
    const content = await aside(...NO_HOOKS, "write-tree");
    const merged = await commitOf(own, "MERGE_HEAD");
    const isCommitted = !merged && content === (await own.look(["rev-parse", `${head}^{tree}`])).trim();
    const parents = ["-p", head, ...(merged ? ["-p", merged] : [])];
    return await use({
      draft: isCommitted ? head : await aside("commit-tree", "--no-gpg-sign", "-m", "Draft", ...parents, content),
      content,
      async commit(message) {
        if (!isCommitted)
          await aside(...(await tree.usersHooks()), "commit", "--quiet", `--message=${plainText(message)}`);
        await change(own, NOT_COMMITTED, [...NO_HOOKS, "reset", "--quiet"]);
        return (await own.look(["rev-parse", "HEAD"])).trim();
      },
    });
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/**
 * Merges the base into the worktree and returns the files with conflicts. A sandboxed worker cannot write `.git`, so it
 * is left only the editing.
 */
export async function beginResolving(tree: Worktree, conflicts: string[], message: string): Promise<string[]> {
  const own = await tree.own();
  if (!own)
    throw new CodeTapError("conflict", "The task's worktree was deleted. Retry the task first, to make it again.");
  const left = await markConflicts(own, conflicts);
  if (left.length > 0) return left;
  await withWork(tree, conflicts, (work) => work.commit(message));
  const args = [...NO_HOOKS, "merge", "--no-commit", "--no-ff", refOf(tree.site.base)];
  await change(own, "The base could not be merged into the worktree", args).catch(async (error: unknown) => {
    if ((await unmerged(own)).length === 0) throw error;
  });
  return markConflicts(own, []);
}

/** Tells git of the files that the worker has resolved, and returns the others. */
export async function endResolving(tree: Worktree, conflicts: string[]): Promise<string[]> {
  const own = await tree.own();
  if (!own) return [];
  const left = await unresolved(own, conflicts);
  const done = (await unmerged(own)).filter((path) => !left.includes(path)).map(literalPath);
  if (done.length > 0) await change(own, "The resolved files could not be added", [...NO_HOOKS, "add", "--", ...done]);
  return left;
}
