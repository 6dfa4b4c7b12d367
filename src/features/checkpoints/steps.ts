// What a session's turns and restores did to its files, one after the other.
import { join, relative } from "node:path";
import { isInside } from "../../platform/folders.ts";
import type { Turn } from "../../protocol/turn.ts";
import { type Authors, authorsOf } from "./authors.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { differences } from "./git/compare.ts";
import type { Sides } from "./git/compare.ts";
import type { Snapshot } from "./git/recorder.ts";
import type { Store } from "./git/store.ts";
import type { Checkpoint, RestoreRecord, Site } from "./table.ts";

export interface Step {
  at: number;
  changes: Map<string, Sides>;
  turn?: Authors & {
    before: Snapshot;
    after: Snapshot;
    /** Whether this change may be another session's, or from outside the turn. */
    mayBeOthers: (path: string) => boolean;
  };
}

/** `site` is where the files are now, which for the turns that a fork has inherited may be another worktree. */
export async function stepsOfTurns(checkpoints: Checkpoints, turns: [Turn, ...Turn[]], site: Site): Promise<Step[]> {
  const first = checkpoints.of(turns[0]);
  const recorded = turns
    .map(({ id }) => checkpoints.table.find(id))
    .map((checkpoint) => (checkpoint?.store === site.store ? checkpoint : undefined));
  const store = await checkpoints.sites.store(site);
  const writes = await checkpoints.writesOf(turns);
  const theirs = new Map<string, (path: string) => boolean>();
  const steps: Step[] = [];
  let now: Snapshot | undefined;
  for (const [index, turn] of turns.entries()) {
    const own = recorded[index];
    const { root, sessionId } = own ?? first;
    // A turn that lacks a checkpoint goes by the nearest ones, between which anyone may have been at work.
    const before = own?.before ?? steps.at(-1)?.turn?.after ?? first.before;
    const after =
      own?.after ??
      recorded.slice(index + 1).flatMap((later) => later?.before ?? later?.after ?? [])[0] ??
      (now ??= await checkpoints.now(site));
    const isExact = own?.before && !before.isLate && (own.after !== undefined || turn.outcome === "running");
    // Of two sessions that ran commands at once, nothing tells which has changed a file.
    const beside = checkpoints.table
      .since(root, turn.startedAt)
      .filter((other) => other.sessionId !== sessionId && overlap(turn, other));
    for (const other of beside)
      if (!theirs.has(other.turnId)) theirs.set(other.turnId, await changedBy(checkpoints, other));
    const mayBeOthers = (path: string): boolean =>
      !isExact || beside.some(({ turnId }) => theirs.get(turnId)?.(join(root, path)));
    const changes = await differences(store, before.tree, after.tree);
    const authors = await authorsOf(store, { root, before, after }, [...changes.keys()], writes.get(turn.id));
    for (const path of authors.byOthers) changes.delete(path);
    steps.push({ at: turn.startedAt, changes, turn: { ...authors, before, after, mayBeOthers } });
  }
  return steps;
}

export function changesOfRestore(store: Store, { from = "", to = from }: RestoreRecord): Promise<Map<string, Sides>> {
  return differences(store, from, to);
}

/** Returns a function that tells whether the other turn may have changed an absolute path. */
async function changedBy(checkpoints: Checkpoints, other: Checkpoint): Promise<(path: string) => boolean> {
  const after = other.after ?? (other.before && other.endedAt === undefined ? await checkpoints.now(other) : undefined);
  if (!other.before || !after) return (path) => isInside(other.root, path);
  const changes = await differences(await checkpoints.sites.store(other), other.before.tree, after.tree);
  return (path) => changes.has(relative(other.root, path));
}

function overlap(one: Turn, other: Checkpoint): boolean {
  return one.startedAt < (other.endedAt ?? Infinity) && other.startedAt < (one.endedAt ?? Infinity);
}
