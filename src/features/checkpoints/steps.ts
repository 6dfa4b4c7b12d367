// What a session's turns and restores did to its files, one after the other.
import { join, relative } from "node:path";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { differences } from "./git/compare.ts";
import type { Sides } from "./git/compare.ts";
import type { Snapshot } from "./git/recorder.ts";
import type { Store } from "./git/store.ts";
import type { Checkpoint, RestoreRecord } from "./table.ts";

export interface Step {
  at: number;
  changes: Map<string, Sides>;
  turn?: {
    before: Snapshot;
    after: Snapshot;
    /** Whether this change may be someone else's. */
    mayBeOthers: (path: string) => boolean;
  };
}

/** A turn that lacks a checkpoint goes by the nearest ones, between which anyone may have been at work. */
export async function stepsOfTurns(checkpoints: Checkpoints, turns: [Turn, ...Turn[]]): Promise<Step[]> {
  const first = checkpoints.of(turns[0]);
  const { root } = first;
  const all = turns.map(({ id }) => checkpoints.table.find(id));
  const moved = all.find((checkpoint) => checkpoint?.before && checkpoint.root !== root);
  if (moved)
    throw new CodeTapError(
      "conflict",
      `The session has since moved from ${root} to ${moved.root}. Choose a later turn.`,
    );
  const recorded = all.map((checkpoint) => (checkpoint?.store === first.store ? checkpoint : undefined));
  const store = await checkpoints.sites.store(first);
  const others = checkpoints.table
    .since(root, first.startedAt)
    .filter(({ sessionId }) => sessionId !== first.sessionId);
  const theirs = new Map<Checkpoint, (path: string) => boolean>();
  const steps: Step[] = [];
  let now: Snapshot | undefined;
  for (const [index, turn] of turns.entries()) {
    const own = recorded[index];
    const before = own?.before ?? steps.at(-1)?.turn?.after ?? first.before;
    const after =
      own?.after ??
      recorded.slice(index + 1).flatMap((later) => later?.before ?? later?.after ?? [])[0] ??
      (now ??= await checkpoints.now(first));
    const isExact = own?.before && !before.isLate && (own.after !== undefined || turn.outcome === "running");
    // Nothing tells which of two sessions that ran at once has changed a file.
    const beside = others.filter((other) => overlap(turn, other));
    for (const other of beside) if (!theirs.has(other)) theirs.set(other, await changedBy(checkpoints, other, root));
    const mayBeOthers = (path: string): boolean => !isExact || beside.some((other) => theirs.get(other)?.(path));
    const changes = await differences(store, before.tree, after.tree);
    steps.push({ at: turn.startedAt, changes, turn: { before, after, mayBeOthers } });
  }
  return steps;
}

export function changesOfRestore(store: Store, { from = "", to = from }: RestoreRecord): Promise<Map<string, Sides>> {
  return differences(store, from, to);
}

/** Tells it for a path from `root`, which the other turn's folder may hold or lie in. */
async function changedBy(
  checkpoints: Checkpoints,
  other: Checkpoint,
  root: string,
): Promise<(path: string) => boolean> {
  const after = other.after ?? (other.before && other.endedAt === undefined ? await checkpoints.now(other) : undefined);
  if (!other.before || !after) return () => other.root === root;
  const changes = await differences(await checkpoints.sites.store(other), other.before.tree, after.tree);
  return (path) => changes.has(relative(other.root, join(root, path)));
}

function overlap(one: Turn, other: Checkpoint): boolean {
  return one.startedAt < (other.endedAt ?? Infinity) && other.startedAt < (one.endedAt ?? Infinity);
}
