import { oneLine } from "../../protocol/text.ts";
import { diffBaseOf, WORKTREE_GONE } from "./describe.ts";
import { endResolving } from "./git/work.ts";
import type { Parts } from "./parts.ts";
import { OWN_MESSAGE } from "./preparation.ts";
import type { TaskRecord } from "./table.ts";
import { conflictErrand, failures, hasFailed } from "./texts.ts";

/** Runs every check in the worktree. The task is then ready, back with its worker, or failed. */
export async function prove(parts: Parts, task: TaskRecord, signal: AbortSignal): Promise<void> {
  const { board, worktrees } = parts;
  const tree = await worktrees.open(task);
  const isThere = await tree.own();
  const unresolved = task.conflicts ? await endResolving(tree, task.conflicts) : [];
  // With its base gone a task has no diff, and may still be done.
  const changed = await tree.changed(diffBaseOf(task)).catch(() => undefined);
  signal.throwIfAborted();
  if (!isThere) return board.move(task, "failed", { reason: WORKTREE_GONE });
  board.update(task, { changed, criteria: withoutResults(task) });
  if (unresolved.length > 0)
    return fail(
      parts,
      task,
      `Conflicts are left in ${oneLine(unresolved.join(", "), 200)}.`,
      conflictErrand(task, unresolved),
    );

  for (const [index, criterion] of task.criteria.entries()) {
    if (!criterion.command) continue;
    const result = await worktrees.run(task, criterion.command, signal);
    board.update(task, { criteria: task.criteria.with(index, { ...criterion, result }) });
  }
  const [first, ...more] = task.criteria.filter(hasFailed);
  if (!first) return board.move(task, "ready");
  const count = more.length > 0 ? `${more.length + 1} checks failed, the first` : "A check failed";
  fail(parts, task, `${count}: ${oneLine(first.text, 200)}`, failures(task.criteria));
}

export function withoutResults({ criteria }: TaskRecord): TaskRecord["criteria"] {
  return criteria.map(({ text, command }) => ({ text, command }));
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
