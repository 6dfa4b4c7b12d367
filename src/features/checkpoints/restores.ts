import type { CoreApi } from "../../core/api.ts";
import { Locks } from "../../platform/async.ts";
import { randomHex } from "../../platform/secrets.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { sessionOf } from "../../protocol/events.ts";
import {
  type DiscardBody,
  Restore,
  type RestoreBody,
  type RestorePlan,
  type RestorePlanQuery,
  type UndoBody,
} from "../../protocol/restore.ts";
import { turnAt } from "../../protocol/turn-text.ts";
import { MOST_FILES } from "../changes/status.ts";
import { WorkFolder } from "../changes/work-folder.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { checkOut, pathsOf, stagedOf } from "./discard.ts";
import { turnsWithInherited } from "./lineage.ts";
import { planRestore, planUndo } from "./plan.ts";
import type { Plan } from "./plan.ts";
import type { RestoreRecord, Site } from "./table.ts";
import { RestoreWriter } from "./writer.ts";

const HOLD = { owner: "restore", reason: "Waiting for the files to be restored" };

/** Runs `write` at a time when the session's files may change, or throws. */
export type WithFiles = <T>(sessionId: string, write: () => Promise<T>) => Promise<T>;

/** Restores, discards and undos. Each is stored, so one that waits for a turn outlasts its caller and the daemon. */
export class Restores {
  readonly #core: CoreApi;
  readonly #checkpoints: Checkpoints;
  readonly #writer: RestoreWriter;
  readonly #withFiles: WithFiles;
  /** Each folder has one restore at a time, and each session one call. */
  readonly #locks = new Locks();
  /** The sessions that have a waiting restore. */
  readonly #waiting = new Set<string>();
  #isStopped = false;

  constructor(core: CoreApi, checkpoints: Checkpoints, withFiles: WithFiles) {
    this.#withFiles = withFiles;
    this.#core = core;
    this.#checkpoints = checkpoints;
    this.#writer = new RestoreWriter(core, checkpoints.sites);
  }

  /** Finishes what an earlier daemon left. Its holds are still in place. */
  resume(): void {
    const { hub, queue } = this.#core;
    hub.subscribe((change) => {
      if (this.#waiting.has(sessionOf(change)) && !change.type.startsWith("item.")) this.#goOnSoon(sessionOf(change));
    });
    const unfinished = this.#writer.table.unfinished().map(({ sessionId }) => sessionId);
    for (const sessionId of new Set([...unfinished, ...queue.heldBy(HOLD.owner)])) {
      this.#waiting.add(sessionId);
      this.#goOnSoon(sessionId);
    }
  }

  /** A restore that is writing is finished first. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#locks.drain();
  }

  list(sessionId: string): Restore[] {
    return this.#writer.table.of(sessionId).map(describe);
  }

  async plan(sessionId: string, { before, at }: RestorePlanQuery): Promise<RestorePlan> {
    const turn = turnAt(turnsWithInherited(this.#core, sessionId), at);
    if (at !== undefined && !turn)
      throw new CodeTapError("not_found", "That prompt did not run under CodeTap, so its files were not recorded.");
    const turns = this.#checkpoints.turnsToRestore(sessionId, turn?.id ?? before);
    const plan = await this.#planRestore(sessionId, turns[0].id);
    const { from, to, changedSince, notRestored, byOthers, unexplained } = plan;
    const files = [...to].slice(0, MOST_FILES).map(([path, entry]): RestorePlan["files"][number] => {
      return { path, action: !entry ? "delete" : from.get(path) ? "rewrite" : "recreate" };
    });
    return { total: to.size, files, laterTurns: turns.length - 1, changedSince, notRestored, byOthers, unexplained };
  }

  start(sessionId: string, { id, before, force }: RestoreBody): Promise<Restore> {
    return this.#once(sessionId, id, async (blank) => {
      await this.#checkpoints.settled(sessionId);
      const turns = this.#checkpoints.turnsToRestore(sessionId, before);
      const site = await this.#checkpoints.siteOf(sessionId, turns);
      return this.#nowOrLater({ ...blank("restore", site), before: turns[0].id, force });
    });
  }

  undo(sessionId: string, { id, restore, force }: UndoBody): Promise<Restore> {
    return this.#once(sessionId, id, async (blank) => {
      const all = this.#writer.table.of(sessionId).filter(canUndo);
      const target = all.findLast((one) => restore === undefined || one.id === restore);
      if (!target) throw new CodeTapError("not_found", "There is no restore to undo, or it has been undone already.");
      const undo = { ...blank("undo", target), undoes: target.id, force };
      // A discard did not wait for the turn either.
      return target.kind === "discard" ? this.#carryOut(undo) : this.#nowOrLater(undo);
    });
  }

  discard(sessionId: string, { id, path, version }: DiscardBody): Promise<Restore> {
    return this.#once(sessionId, id, async (blank) => {
      const { records, environments, home } = this.#core;
      const { cwd } = records.get(sessionId);
      const folder = await WorkFolder.open(cwd, await environments.recent(cwd), home.root);
      const { repository, file } = await folder.changeOf(path, version);
      const site = { ...(await this.#checkpoints.sites.of(cwd)), root: repository.root };
      const files = pathsOf(file);
      const discard = {
        ...blank("discard", site),
        files,
        total: files.length,
        staged: await stagedOf(repository, file),
      };
      return this.#inFolder(discard, () => this.#writer.around(discard, () => checkOut(repository, file)));
    });
  }

  cancel(sessionId: string, id: string): Promise<Restore> {
    return this.#locks.withLock(sessionId, () => {
      const restore = this.#writer.table.of(sessionId).find((one) => one.id === id);
      if (restore?.state !== "waiting") throw new CodeTapError("conflict", "That restore is no longer waiting.");
      const cancelled = this.#writer.save({ ...restore, state: "cancelled" });
      this.#letQueueGo(sessionId);
      return describe(cancelled);
    });
  }

  #once(
    sessionId: string,
    id = randomHex(8),
    work: (blank: (kind: Restore["kind"], site: Site) => RestoreRecord) => Promise<RestoreRecord>,
  ): Promise<Restore> {
    const blank = (kind: Restore["kind"], { root, store }: Site): RestoreRecord => {
      const [at, lastTurn] = [this.#core.clock.now(), this.#core.turns.of(sessionId).at(-1)?.id];
      return { id, sessionId, lastTurn, kind, root, store, state: "waiting", at, total: 0, files: [] };
    };
    return this.#locks.withLock(sessionId, async () => {
      const known = this.#writer.table.of(sessionId).find((one) => one.id === id);
      if (!known && this.#waiting.has(sessionId))
        throw new CodeTapError("conflict", "A restore is waiting for the turn to end. Wait for it, or cancel it.");
      const restore = known ?? (await work(blank));
      if (restore.state === "failed") throw new CodeTapError("conflict", restore.reason ?? "");
      return describe(restore);
    });
  }

  async #nowOrLater(restore: RestoreRecord): Promise<RestoreRecord> {
    const { sessionId } = restore;
    this.#core.queue.hold(sessionId, HOLD);
    try {
      if (!this.#core.catalog.isAtWork(sessionId)) return await this.#carryOut(restore);
      const waiting = this.#writer.save(restore);
      this.#waiting.add(sessionId);
      return waiting;
    } finally {
      if (!this.#waiting.has(sessionId)) this.#letQueueGo(sessionId);
    }
  }

  #carryOut(restore: RestoreRecord): Promise<RestoreRecord> {
    const { sessionId, before, undoes } = restore;
    return this.#inFolder(restore, async () => {
      if (restore.state === "running") return this.#writer.goOn(restore);
      const undone = this.#writer.table.of(sessionId).find(({ id }) => id === undoes);
      const store = await this.#checkpoints.sites.store(restore);
      return this.#writer.apply(
        restore,
        await (undone ? planUndo(store, undone) : this.#planRestore(sessionId, before)),
      );
    });
  }

  #inFolder({ sessionId, root }: RestoreRecord, write: () => Promise<RestoreRecord>): Promise<RestoreRecord> {
    return this.#withFiles(sessionId, () => this.#locks.withLock(root, write));
  }

  async #planRestore(sessionId: string, before: string | undefined): Promise<Plan> {
    await this.#checkpoints.settled(sessionId);
    const turns = this.#checkpoints.turnsToRestore(sessionId, before);
    const site = await this.#checkpoints.siteOf(sessionId, turns);
    return planRestore(this.#checkpoints, site, turns, this.#writer.table.of(sessionId));
  }

  #goOnSoon(sessionId: string): void {
    const goOn = async (): Promise<void> => {
      if (this.#isStopped || !this.#waiting.has(sessionId)) return;
      const restore = this.#writer.table.unfinished().find((one) => one.sessionId === sessionId);
      if (restore?.state === "waiting" && this.#core.catalog.isAtWork(sessionId)) return;
      const ended = restore && (await this.#carryOut(restore).catch((error: unknown) => this.#fail(restore, error)));
      this.#core.db.transaction(() => {
        // The queued messages were written for the restored files.
        const reason = "The files were not restored, so this waits for you";
        if (ended?.state === "failed")
          this.#core.queue.hold(sessionId, { owner: "not restored", scope: "earlier", reason });
        this.#letQueueGo(sessionId);
      });
    };
    this.#locks.withLock(sessionId, goOn).catch((error: unknown) => {
      if (!this.#isStopped) this.#core.log.error({ err: error, sessionId }, "Could not go on with a restore");
    });
  }

  #fail(restore: RestoreRecord, error: unknown): RestoreRecord {
    const needsForce = (error instanceof CodeTapError && error.code === "needs_consent") || undefined;
    const stored = this.#writer.table.of(restore.sessionId).find(({ id }) => id === restore.id);
    return this.#writer.save({ ...restore, ...stored, state: "failed", reason: messageOf(error), needsForce });
  }

  #letQueueGo(sessionId: string): void {
    this.#waiting.delete(sessionId);
    this.#core.queue.release(sessionId, HOLD.owner);
  }
}

function canUndo({ kind, state, from, to, isUndone, hasOverwritten }: RestoreRecord): boolean {
  const isOver = state === "done" || state === "failed";
  // A discard may have changed nothing but the index.
  const hasChanged = (to !== undefined && from !== to) || (kind === "discard" && state === "done");
  return isOver && hasChanged && !isUndone && (kind !== "undo" || hasOverwritten === true);
}

/** Parsing drops the fields that only the daemon needs. */
function describe(restore: RestoreRecord): Restore {
  return Restore.parse({ ...restore, canUndo: canUndo(restore) });
}
