import { withIndexCopy } from "../../changes/index-copy.ts";
import { change, NO_HOOKS, refOf } from "../../changes/refs.ts";
import { gitFailed, literalPath } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";
import { startingPoint } from "../../changes/status.ts";
import type { Worktree } from "../../worktrees/worktree.ts";

export const NOT_COMMITTED = "The task's work could not be committed";

/** All of a worktree's work, staged in an index of its own, so that the worker's stays as it was. */
export interface Snapshot {
  /** The id of its tree. */
  content: string;
  /** Where the work left the base. */
  fork: string;
  git: (...args: string[]) => Promise<string>;
  /** Takes the files that are withheld out of that index, and gives the id of its tree. */
  withhold: () => Promise<string>;
}

export function withSnapshot<T>(tree: Worktree, own: Repository, use: (snapshot: Snapshot) => Promise<T>): Promise<T> {
  const { base, startCommit } = tree.site;
  return withIndexCopy(own, async (index) => {
    const git = (...args: string[]): Promise<string> => change(own, NOT_COMMITTED, args, index);
    const fork = await startingPoint(own, refOf(base)).catch(() => startCommit);
    const withheld = (await tree.withheld()).map(literalPath).join("\0");
    const withhold = async (): Promise<string> => {
      const reset = [...NO_HOOKS, "reset", "--quiet", fork, "--pathspec-from-file=-", "--pathspec-file-nul"];
      const result = withheld ? await own.change(reset, withheld, index) : undefined;
      if (result && result.code !== 0) throw gitFailed(NOT_COMMITTED, result);
      return git(...NO_HOOKS, "write-tree");
    };
    await git(...NO_HOOKS, "add", "--all");
    return use({ content: await withhold(), fork, git, withhold });
  });
}
