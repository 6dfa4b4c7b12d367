import { CodeTapError } from "../../../protocol/errors.ts";
import { plainText } from "../../../protocol/text.ts";
import { branchOf, change, commitOf, NO_HOOKS, pathsBetween, refOf, treeOf } from "../../changes/refs.ts";
import { literalPath } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";
import { startingPoint } from "../../changes/status.ts";
import { hasCommittedProvided } from "../../worktrees/leaks.ts";
import { nestedWork } from "../../worktrees/nested.ts";
import type { Worktree } from "../../worktrees/worktree.ts";
import { markConflicts, unmerged, unresolved } from "./conflicts.ts";
import type { Gate } from "./gate.ts";
import { Obstructed } from "./obstacle.ts";
import { NOT_COMMITTED, withSnapshot } from "./snapshot.ts";

/** All that a task has made, committed or not. */
export interface Work {
  /** A commit that holds it. Until `commit` is called, no branch may have it. */
  draft: string;
  /** The id of its tree. */
  content: string;
  isCommitted: boolean;
  /** Commits what is not committed, with the repository's hooks. Returns the branch's last commit. */
  commit(message: string): Promise<string>;
}

/** `conflicts` are the files that the worker was asked to resolve. Looking at the work changes nothing. */
export async function withWork<T>(tree: Worktree, conflicts: string[], use: (work: Work) => Promise<T>): Promise<T> {
  const { branch, worktree } = tree.site;
  const own = await tree.own();
  const head = await commitOf(tree.main, refOf(branch));
  if (!head) throw new CodeTapError("conflict", `The task's branch "${branch}" is gone. Make it again in ${worktree}.`);
  if (!own)
    return use({ draft: head, content: await treeOf(tree.main, head), isCommitted: true, commit: async () => head });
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

  return withSnapshot(tree, own, async ({ content, fork, git, withhold }) => {
    const merged = await commitOf(own, "MERGE_HEAD");
    // What the set-up made may be a secret, which must not land in the history either. Such commits become one.
    const parent = !merged && (await hasCommittedProvided(tree, own, fork)) ? fork : head;
    const isCommitted = !merged && parent === head && content === (await treeOf(own, head));
    const parents = ["-p", parent, ...(merged ? ["-p", merged] : [])];
    const moveBranch = (to: string): Promise<string> => git(...NO_HOOKS, "update-ref", refOf(branch), to);
    const commit = async (message: string): Promise<void> => {
      if (parent !== head) await moveBranch(parent);
      if (!merged && content === (await treeOf(own, parent))) return;
      await git(...(await tree.usersHooks()), "commit", "--quiet", `--message=${plainText(message)}`).catch(
        async (error: unknown) => {
          if (parent !== head) await moveBranch(head);
          throw error;
        },
      );
      // A hook may have added every file.
      if ((await withhold()) !== (await treeOf(own, "HEAD")))
        await git(...NO_HOOKS, "commit", "--quiet", "--amend", "--allow-empty", "--no-edit");
    };
    return use({
      draft: isCommitted ? head : await git("commit-tree", "--no-gpg-sign", "-m", "Draft", ...parents, content),
      content,
      isCommitted,
      async commit(message) {
        if (!isCommitted) await commit(message);
        await change(own, NOT_COMMITTED, [...NO_HOOKS, "reset", "--quiet"]);
        return (await own.look(["rev-parse", "HEAD"])).trim();
      },
    });
  });
}

/**
 * git does not merge over an edit, so withheld files give way to those that come in. Returns whether there were any.
 */
export async function makeRoom(tree: Worktree, own: Repository, incoming: string[]): Promise<boolean> {
  const withheld = new Set(await tree.withheld());
  const paths = incoming.filter((path) => withheld.has(path)).map(literalPath);
  for (const path of paths) {
    await own.change([...NO_HOOKS, "clean", "--quiet", "--force", "--", path]);
    await own.change([...NO_HOOKS, "checkout", "--quiet", "HEAD", "--", path]);
  }
  return paths.length > 0;
}

/**
 * Merges the base into the worktree and returns the files with conflicts. A sandboxed worker cannot write `.git`, so it
 * is left only the editing.
 */
export async function beginResolving(
  tree: Worktree,
  conflicts: string[],
  message: string,
  merged?: Gate["merged"],
): Promise<string[]> {
  const own = await tree.own();
  if (!own)
    throw new CodeTapError("conflict", "The task's worktree was deleted. Retry the task first, to make it again.");
  const left = await markConflicts(own, conflicts);
  if (left.length > 0) return left;
  await withWork(tree, conflicts, (work) => work.commit(message));
  const base = refOf(tree.site.base);
  const incoming = await pathsBetween(own, await startingPoint(own, base), base);
  const hasReplaced = await makeRoom(tree, own, incoming);
  merged?.(incoming, hasReplaced);
  const args = [...NO_HOOKS, "merge", "--no-commit", "--no-ff", base];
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
