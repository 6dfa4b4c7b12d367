import { CodeTapError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../protocol/text.ts";
import { pushBranch } from "../../changes/push.ts";
import { refOf, treeOf } from "../../changes/refs.ts";
import { startingPoint } from "../../changes/status.ts";
import { Forge } from "../../pull-requests/forge.ts";
import type { Worktree } from "../../worktrees/worktree.ts";
import { type Delivery, MOST_ROUNDS, neverStill, nothingToLand } from "./gate.ts";
import { withWork } from "./work.ts";

export interface Wanted {
  /** Left out, it is the user's commit message, else `usualTitle`. */
  title?: string;
  usualTitle: string;
  body: string;
  draft?: boolean;
  /** The work may go only to this pull request, while that is open. */
  onlyTo?: string;
}

/** Pushes a task's work, and opens a pull request unless its branch has one. */
export async function openPullRequest(
  tree: Worktree,
  delivery: Delivery,
  { title, usualTitle, body, draft, onlyTo }: Wanted,
): Promise<{ commit: string; fork: string; url: string }> {
  const { main, site, env } = tree;
  const forge = await Forge.find(main, env, site.branch);
  const findOpen = async (): Promise<string | undefined> => {
    const url = await forge.findOpen("Nothing was pushed");
    if (onlyTo === undefined || url === onlyTo) return url;
    throw new CodeTapError("conflict", "Nothing was pushed, because the pull request is no longer open.");
  };
  await findOpen();
  const { commit, wasCommitted } = await commitChecked(tree, delivery);
  // The checks may have taken long enough for it to be merged.
  const open = await findOpen();
  const own = await tree.own();
  const push = { remote: forge.remote, branch: site.branch, commit, folder: site.worktree };
  await pushBranch(main, push, `The work is committed on "${site.branch}", but not pushed`);
  const fork = own ? await startingPoint(own, refOf(site.base)).catch(() => site.startCommit) : site.startCommit;
  const typed = wasCommitted && delivery.isOwnMessage && oneLine(delivery.message.split("\n")[0] ?? "", 200);
  const url = open ?? (await forge.create({ title: title ?? (typed || usualTitle), body, base: site.base, draft }));
  return { commit, fork, url };
}

async function commitChecked(tree: Worktree, delivery: Delivery): Promise<{ commit: string; wasCommitted: boolean }> {
  const { conflicts, message, gate } = delivery;
  let wasCommitted = true;
  for (let round = 1; ; round++) {
    const commit = await withWork(tree, conflicts, async (work) => {
      await delivery.onWork?.(work);
      if (work.draft === tree.site.startCommit) throw nothingToLand();
      wasCommitted &&= work.isCommitted;
      return work.commit(message);
    });
    if (!gate || gate.admits(await treeOf(tree.main, commit))) return { commit, wasCommitted };
    if (round === MOST_ROUNDS) throw neverStill();
    await gate.check();
  }
}
