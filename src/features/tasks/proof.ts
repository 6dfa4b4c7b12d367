import { oneLine } from "../../protocol/text.ts";
import { commitOf, treeOf } from "../changes/refs.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { notingOutput } from "./check-output.ts";
import { diffBaseOf, WORKTREE_GONE } from "./describe.ts";
import { reclaimFromDev } from "./dev-output.ts";
import { withSnapshot } from "./git/snapshot.ts";
import { endResolving } from "./git/work.ts";
import type { Parts } from "./parts.ts";
import { OWN_MESSAGE } from "./preparation.ts";
import { setUp } from "./set-up.ts";
import type { TaskRecord } from "./table.ts";
import { conflictErrand, failures, hasFailed } from "./texts.ts";

/** Runs every check in the worktree. The task is then ready, back with its worker, or failed. */
export async function prove(parts: Parts, task: TaskRecord, signal: AbortSignal): Promise<void> {
  const { board, worktrees } = parts;
  const tree = await worktrees.open(task);
  const isThere = await tree.own();
  const unresolved = task.conflicts ? await endResolving(tree, task.conflicts) : [];
  await reclaimFromDev(parts, task, tree);
  // With its base gone a task has no diff, and may still be done.
  const changed = await tree.changed(diffBaseOf(task)).catch(() => undefined);
  const behind = await tree.behind();
  signal.throwIfAborted();
  if (!isThere) return board.move(task, "failed", { reason: WORKTREE_GONE });
  board.update(task, { changed, behind, criteria: withoutResults(task) });
  if (unresolved.length > 0) {
    const reason = `Conflicts are left in ${oneLine(unresolved.join(", "), 200)}.`;
    return fail(parts, task, reason, conflictErrand(task, unresolved));
  }
  const failure = await runChecks(parts, task, tree, signal);
  if (failure) return fail(parts, task, failure, failures(task.criteria));
  if (!(await hasNothingNew(parts, task, tree))) return board.move(task, "ready", { obstacle: undefined });
  if (task.proposal) return board.move(task, "proposed");
  board.move(task, "landed", { changed: await tree.changed(diffBaseOf({ ...task, phase: "landed" })) });
}

/**
 * Says what has failed, if anything. A pass counts for the git tree that the checks saw, and only if that stayed as it was.
 * It throws if the set-up fails, which is not the worker's fault.
 */
export async function runChecks(
  parts: Parts,
  task: TaskRecord,
  tree: Worktree,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { board, worktrees } = parts;
  const own = await tree.own();
  if (task.isSetUpStale)
    board.update(task, { isSetUpStale: undefined, setUp: task.setUp && { ...task.setUp, result: undefined } });
  await setUp(parts, task, tree, signal);
  if (!own || !task.criteria.some(({ command }) => command)) return undefined;
  const before = await contentOf(tree);
  board.update(task, { criteria: withoutResults(task), provedOn: undefined });
  await notingOutput(board, task, own, async () => {
    for (const [index, criterion] of task.criteria.entries()) {
      if (!criterion.command) continue;
      const result = await worktrees.run(task, criterion.command, signal, criterion.folder);
      board.update(task, { criteria: task.criteria.with(index, { ...criterion, result }) });
    }
  });
  const [first, ...more] = task.criteria.filter(hasFailed);
  if (first)
    return `${more.length > 0 ? `${more.length + 1} checks failed, the first` : "A check failed"}: ${oneLine(first.text, 200)}`;
  if ((await contentOf(tree)) === before) board.update(task, { provedOn: before });
  return undefined;
}

export function withoutResults({ criteria }: TaskRecord): TaskRecord["criteria"] {
  return criteria.map(({ result: _, ...criterion }) => criterion);
}

/** Undefined where git cannot take the files in. A landing then says why. */
async function contentOf(tree: Worktree): Promise<string | undefined> {
  const own = await tree.own();
  return own && withSnapshot(tree, own, async ({ content }) => content).catch(() => undefined);
}

/** Its pull request may also hold what was pushed without a landing. */
async function hasNothingNew({ pullRequests }: Parts, task: TaskRecord, tree: Worktree): Promise<boolean> {
  const { id: sessionId, landed, landedContent } = task;
  const content = landed && (await contentOf(tree));
  if (content === undefined) return false;
  if (content === landedContent) return true;
  const head = landed?.url && pullRequests.find({ sessionId, url: landed.url })?.head;
  const commit = head && (await commitOf(tree.main, head));
  return commit ? content === (await treeOf(tree.main, commit)) : false;
}

function fail({ core, board }: Parts, task: TaskRecord, reason: string, forWorker: string): void {
  const live = core.lifecycle.get(task.id);
  if (!live || !task.afterTurn || task.returns >= core.config.tasks.returns)
    return board.move(task, "failed", { reason });
  core.db.transaction(() => {
    const message = { id: `${OWN_MESSAGE}checks-${task.phaseSince}`, text: forWorker, as: "text" } as const;
    core.queue.enqueue(task.id, message, { fromUser: false });
    board.move(task, "working", { returns: task.returns + 1 });
  });
}
