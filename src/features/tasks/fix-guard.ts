// Nobody looks at a fix before it is pushed, so it may hold only the worker's own changes to files that were pushed
// before.
import { join } from "node:path";
import { names, withForeignLines, writesOf } from "../changes/authorship.ts";
import { commitOf } from "../changes/refs.ts";
import { records } from "../changes/repository.ts";
import { changedFiles } from "../changes/status.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { Obstructed } from "./git/obstacle.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./table.ts";

/** Call it before the worker hears of the failure. Whatever has changed by then is no part of its fix. */
export async function noteChangesBeforeFix(parts: Parts, task: TaskRecord, tree: Worktree): Promise<void> {
  const own = task.proposal?.isFixing && !task.proposal.beforeFix && (await tree.own());
  if (!own) return;
  const edited = (await changedFiles(own)).flatMap(({ path, from }) => [path, from ?? path]);
  const committed = await touchedSince(tree, await lastPush(parts, task, tree), await commitOf(own, "HEAD"));
  const beforeFix = { at: parts.core.clock.now(), changed: [...new Set([...edited, ...committed.keys()])] };
  parts.board.update(task, { proposal: task.proposal && { ...task.proposal, beforeFix } });
}

/** `draft` is a commit of all the work. Once it `hasBeenCommitted`, a hook may have formatted its lines. */
export async function refuseIfNotOnlyFix(
  parts: Parts,
  task: TaskRecord,
  tree: Worktree,
  { draft, hasBeenCommitted }: { draft: string; hasBeenCommitted: boolean },
): Promise<void> {
  const { core } = parts;
  const { at = Infinity, changed = [] } = task.proposal?.beforeFix ?? {};
  const turns = core.turns.of(task.id).filter(({ startedAt }) => startedAt >= at);
  const writes = await writesOf(core, task.id, turns);
  const pushed = await lastPush(parts, task, tree);
  const diff = ["diff-tree", "-r", "--patch", "--unified=0", "--no-textconv", pushed, draft];
  const mixed = hasBeenCommitted ? [] : withForeignLines(writes, task.worktree, await tree.main.look(diff));
  const files = [...(await touchedSince(tree, pushed, draft))].flatMap(([path, isNew]) => {
    const isWorkers = writes.some((turn) => names(turn, join(task.worktree, path)));
    return isWorkers && !isNew && !changed.includes(path) && !mixed.includes(path) ? [] : path;
  });
  if (files.length === 0) return;
  const text =
    "The fix was not pushed, because these files are new, or may hold changes that are not the worker's. Look at them, and land the task to push it.";
  throw new Obstructed({ kind: "refused", text, files });
}

/** The user may have pushed more than the last landing did. */
async function lastPush({ pullRequests }: Parts, task: TaskRecord, { main }: Worktree): Promise<string> {
  const head = pullRequests.find({ sessionId: task.id, url: task.proposal?.url ?? "" })?.head;
  return (head && (await commitOf(main, head))) || (task.landed?.commit ?? task.startCommit);
}

/** Each path that one of the commits changes, and whether one adds it. A push publishes them all, not only the last. */
async function touchedSince({ main }: Worktree, pushed: string, tip = pushed): Promise<Map<string, boolean>> {
  const log = ["log", "--no-show-signature", "--format=", "--name-status", "--no-renames", "-m", "-z"];
  const fields = records(await main.look([...log, `${pushed}..${tip}`, "--"])).values();
  const touched = new Map<string, boolean>();
  for (const status of fields) {
    const path = fields.next().value ?? "";
    touched.set(path, touched.get(path) === true || status.trim() === "A");
  }
  return touched;
}
