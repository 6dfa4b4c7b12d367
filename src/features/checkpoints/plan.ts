// Works out what a restore or an undo would write, and whose work that would overwrite. It changes nothing.
import { join } from "node:path";
import { CodeTapError } from "../../protocol/errors.ts";
import { nameFiles } from "../../protocol/restore-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { differences } from "./git/compare.ts";
import type { Sides } from "./git/compare.ts";
import { isSame, isUnrecorded, unrecordedId } from "./git/entries.ts";
import type { Entry } from "./git/entries.ts";
import { statsOf } from "./git/recorder.ts";
import type { Store } from "./git/store.ts";
import { inTheWay, saveFiles } from "./git/work-tree.ts";
import type { Entries } from "./git/work-tree.ts";
import type { Checkpoint, RestoreRecord, Site } from "./table.ts";

export interface Plan extends Site {
  /** The files that it changes, as they are now and as they will be. */
  from: Entries;
  to: Entries;
  /** Someone else has changed these. */
  changedSince: string[];
  notRestored: string[];
}

/** One file's way from before the first turn to now. */
interface Trail {
  target: Entry | undefined;
  /** How the session last left it. */
  expected: Entry | undefined;
  isShared: boolean;
}

/** `restores` are the session's own. What they did is its doing as much as what its turns did. */
export async function planRestore(
  checkpoints: Checkpoints,
  turns: [Turn, ...Turn[]],
  restores: RestoreRecord[],
): Promise<Plan> {
  const first = checkpoints.of(turns[0]);
  const { root } = first;
  const own = turns.map((turn) => checkpoints.of(turn));
  const moved = own.find((checkpoint) => checkpoint.root !== root);
  if (moved)
    throw new CodeTapError(
      "conflict",
      `The session has since moved from ${root} to ${moved.root}. Choose a later turn.`,
    );
  const store = await checkpoints.sites.store(first);
  const changesOf = async ({ before, after }: Checkpoint): Promise<Map<string, Sides>> =>
    before ? differences(store, before.tree, (after ?? (await checkpoints.now(first))).tree) : new Map();
  const others = checkpoints.table
    .since(root, first.startedAt)
    .filter((other) => !other.problem && !own.some(({ sessionId }) => sessionId === other.sessionId));
  const done = restores.filter((one) => one.root === root && one.at >= first.startedAt && one.from && one.to);
  const steps = [...own.map((turn) => ({ at: turn.startedAt, turn })), ...done].toSorted((a, b) => a.at - b.at);

  const trails = new Map<string, Trail>();
  for (const step of steps) {
    const turn = "turn" in step ? step.turn : undefined;
    const changes = "turn" in step ? await changesOf(step.turn) : await changesOfRestore(store, step);
    // Nothing tells which of two sessions that ran at once has changed a file.
    const beside = await Promise.all(others.filter((other) => turn && overlap(turn, other)).map(changesOf));
    for (const [path, { before, after }] of changes) {
      const trail = trails.get(path) ?? (turn && { target: before, expected: before, isShared: false });
      if (!trail) continue;
      const isShared = trail.isShared || !isSame(trail.expected, before) || beside.some((theirs) => theirs.has(path));
      trails.set(path, { target: trail.target, expected: after, isShared });
    }
  }
  return finish(store, first, trails);
}

export async function planUndo(store: Store, restore: RestoreRecord): Promise<Plan> {
  const changes = [...(await changesOfRestore(store, restore))];
  const trails = changes.map(([path, { before, after }]): [string, Trail] => [
    path,
    { target: before, expected: after, isShared: false },
  ]);
  return finish(store, restore, new Map(trails));
}

export function changesOfRestore(store: Store, { from = "", to = from }: RestoreRecord): Promise<Map<string, Sides>> {
  return differences(store, from, to);
}

async function finish(store: Store, site: Site, trails: Map<string, Trail>): Promise<Plan> {
  const { root } = site;
  const plan: Plan = { root, store: site.store, from: new Map(), to: new Map(), changedSince: [], notRestored: [] };
  const wanted = [...trails].filter(([, { target }]) => !isUnrecorded(target));
  plan.notRestored = [...trails.keys()].filter((path) => isUnrecorded(trails.get(path)?.target));
  const present = await saveFiles(
    store,
    root,
    wanted.map(([path]) => path),
  );
  for (const [path, { target, expected, isShared }] of wanted) {
    const now = present.get(path);
    if (isSame(now, target)) continue;
    plan.from.set(path, now);
    plan.to.set(path, target);
    const stats = isUnrecorded(expected) ? statsOf(join(root, path)) : undefined;
    const isAsLeft = stats ? unrecordedId(stats) === expected?.id : isSame(now, expected);
    if (isShared || !isAsLeft) plan.changedSince.push(path);
  }
  const obstacles = await inTheWay(root, plan.to);
  if (obstacles.length === 0) return plan;
  throw new CodeTapError(
    "conflict",
    `Nothing was restored, since other files lie where the old ones belong: ${nameFiles(obstacles)}. Move them away first.`,
  );
}

function overlap(one: Checkpoint, other: Checkpoint): boolean {
  return one.startedAt < (other.endedAt ?? Infinity) && other.startedAt < (one.endedAt ?? Infinity);
}
