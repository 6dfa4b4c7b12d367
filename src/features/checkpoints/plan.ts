// Works out what a restore or an undo would write, and whose work that would overwrite. It changes no file of the user's.
import { join } from "node:path";
import { isFolder, statsOf } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { nameFiles } from "../../protocol/restore-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Authors } from "./authors.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { watchFiles } from "./git/disk.ts";
import { isSame, isUnrecorded, unrecordedId } from "./git/entries.ts";
import type { Entry } from "./git/entries.ts";
import { EMPTY_TREE } from "./git/store.ts";
import type { Store } from "./git/store.ts";
import { inTheWay, saveFiles } from "./git/work-tree.ts";
import type { Entries } from "./git/work-tree.ts";
import { changesOfRestore, stepsOfTurns } from "./steps.ts";
import type { Step } from "./steps.ts";
import type { RestoreRecord, Site } from "./table.ts";

export interface Plan extends Site, Authors {
  /** The files that it changes, as they are now and as they will be. */
  from: Entries;
  to: Entries;
  /** Someone else has changed these, or may have. */
  changedSince: string[];
  notRestored: string[];
  /** Whether a file is no longer as `from` has it. */
  hasChanged: (path: string) => boolean;
}

/** The history of one file, from before the first turn until now. */
interface Trail {
  target: Entry | undefined;
  /** How the session last left it. */
  expected: Entry | undefined;
  isShared?: boolean;
  /** No checkpoint has what there was before, so it must stay. */
  isUnknown?: boolean;
}

/** `restores` are the session's own. Their changes count as the session's, like those of its turns. */
export async function planRestore(
  checkpoints: Checkpoints,
  site: Site,
  turns: [Turn, ...Turn[]],
  restores: RestoreRecord[],
): Promise<Plan> {
  const first = checkpoints.of(turns[0]);
  const { root } = site;
  const store = await checkpoints.sites.store(site);
  const steps = await stepsOfTurns(checkpoints, turns, site);
  // A turn that has deleted the whole folder can be taken back.
  if (!steps.some(({ turn }) => turn?.after.tree === EMPTY_TREE && turn.before.tree !== EMPTY_TREE)) refuseIfGone(root);
  for (const one of restores)
    if (one.root === root && one.store === site.store && one.at >= first.startedAt && one.from && one.to)
      steps.push({ at: one.at, changes: await changesOfRestore(store, one) });
  steps.sort((a, b) => a.at - b.at);

  const trails = new Map<string, Trail>();
  for (const { changes, turn } of steps)
    for (const [path, { before, after }] of changes) {
      const trail: Trail | undefined = trails.get(path) ?? (turn && { target: before, expected: before });
      if (!trail) continue;
      const isShared = trail.isShared === true || !isSame(trail.expected, before) || turn?.mayBeOthers(path);
      trails.set(path, { target: trail.target, expected: after, isShared });
    }
  const arrivals = arrivalsIn(steps);
  for (const [path, trail] of trails) {
    const arrival = trail.target ? undefined : arrivals.get(trail.expected?.id ?? "");
    trail.isUnknown = isUnrecorded(trail.target) || (arrival !== undefined && isOlder(join(root, path), arrival));
  }
  const plan = await finish(store, site, trails);
  const named = (key: keyof Authors): string[] => [...new Set(steps.flatMap(({ turn }) => turn?.[key] ?? []))];
  const forced = new Set(plan.changedSince);
  return {
    ...plan,
    byOthers: named("byOthers").filter((path) => !trails.has(path)),
    unexplained: named("unexplained").filter((path) => plan.to.has(path) && !forced.has(path)),
  };
}

export async function planUndo(store: Store, restore: RestoreRecord): Promise<Plan> {
  refuseIfGone(restore.root);
  const changes = [...(await changesOfRestore(store, restore))];
  const trails = changes.map(([path, { before, after }]) => [path, { target: before, expected: after }] as const);
  return finish(store, restore, new Map(trails));
}

/** For each content that no checkpoint had before a turn brought it, when that turn began. */
function arrivalsIn(steps: Step[]): Map<string, number | undefined> {
  const arrivals = new Map<string, number | undefined>();
  const note = (entry: Entry | undefined, at?: number): unknown =>
    entry && !arrivals.has(entry.id) && arrivals.set(entry.id, at);
  for (const { changes, turn } of steps) {
    for (const { before } of changes.values()) if (!isUnrecorded(before)) note(before);
    for (const { after } of changes.values()) note(after, turn?.before.at);
  }
  return arrivals;
}

/**
 * A file that is older than its turn was moved here from a place that is not recorded, so this may be its only copy.
 */
function isOlder(path: string, time: number): boolean {
  const stats = statsOf(path);
  return stats !== undefined && Math.max(stats.birthtimeMs, stats.mtimeMs) < time;
}

function refuseIfGone(root: string): void {
  if (!isFolder(root))
    throw new CodeTapError("conflict", `${root} no longer exists. To restore into it, make that folder again.`);
}

async function finish(store: Store, site: Site, trails: Map<string, Trail>): Promise<Plan> {
  const { root } = site;
  const wanted = [...trails].filter(([, { isUnknown }]) => !isUnknown);
  const paths = wanted.map(([path]) => path);
  const plan: Plan = {
    root,
    store: site.store,
    from: new Map(),
    to: new Map(),
    changedSince: [],
    byOthers: [],
    unexplained: [],
    notRestored: [...trails].flatMap(([path, { isUnknown }]) => (isUnknown ? path : [])),
    hasChanged: watchFiles(root, paths),
  };
  const present = await saveFiles(store, root, paths);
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
