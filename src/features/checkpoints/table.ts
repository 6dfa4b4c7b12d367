import type { Database, Value } from "../../platform/sqlite/database.ts";
import type { Restore } from "../../protocol/restore.ts";
import type { Snapshot } from "./git/recorder.ts";

/** A folder that is recorded, and the name of its project's store. */
export interface Site {
  root: string;
  store: string;
}

/** The two checkpoints of one turn. */
export interface Checkpoint extends Site {
  turnId: string;
  /** This and `endedAt` are read from the turn, which a `/clear` gives to another session. */
  sessionId: string;
  startedAt: number;
  endedAt?: number;
  before?: Snapshot;
  after?: Snapshot;
  /** Why one of them could not be taken. */
  problem?: string;
}

export interface RestoreRecord extends Site, Omit<Restore, "canUndo"> {
  sessionId: string;
  /** The newest turn at the time. A finished restore belongs to whichever session has this turn. */
  lastTurn?: string;
  force?: boolean | string[];
  /** Of an undo. */
  undoes?: string;
  /** Trees of only the files that it changes, as they were and as they become. */
  from?: string;
  to?: string;
  /** Of a discard: what the user's index had for its files, as `ls-files --stage -z` prints it. */
  staged?: string;
  /** Of an undo: it overwrote what had changed since, so it can be undone in turn. */
  hasOverwritten?: boolean;
}

const UNFINISHED = "state IN ('waiting', 'running')";

export class CheckpointTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(checkpoint: Checkpoint): void {
    const { turnId, root, store, startedAt } = checkpoint;
    const sql = "INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET details = ?5";
    this.#db.run(sql, turnId, root, store, startedAt, JSON.stringify(checkpoint));
  }

  find(turnId: string): Checkpoint | undefined {
    return this.#select("turn_id = ?", turnId)[0];
  }

  /**
   * The checkpoints of all turns that ran after this time in this folder, in a folder above it, or in one inside it.
   */
  since(root: string, time: number): Checkpoint[] {
    const isNear = "instr(root || '/', ?1 || '/') = 1 OR instr(?1, root || '/') = 1";
    return this.#select(`(${isNear}) AND coalesce(turns.details ->> 'endedAt', ?2 + 1) > ?2`, root, time);
  }

  /** The checkpoints whose end is still to be recorded. */
  open(): Checkpoint[] {
    return this.#select("own.details ->> 'after' IS NULL AND own.details ->> 'problem' IS NULL");
  }

  /** The turns that live sessions are in, and whose start has no checkpoint. */
  unbegun(): { turnId: string; sessionId: string }[] {
    return this.#db.all(`SELECT turns.id AS turnId, turns.session_id AS sessionId FROM launches
      JOIN turns ON turns.rowid = (SELECT max(rowid) FROM turns WHERE session_id = launches.session_id)
      WHERE turns.details ->> 'outcome' = 'running' AND turns.id NOT IN (SELECT turn_id FROM checkpoints)`);
  }

  inStore(store: string): Checkpoint[] {
    return this.#select("store = ?", store);
  }

  /** Returns the stores that have lost any. */
  forgetBefore(time: number): string[] {
    const sql = "DELETE FROM checkpoints WHERE at < ? RETURNING store";
    return this.#db.all<Pick<Site, "store">>(sql, time).map(({ store }) => store);
  }

  #select(where: string, ...values: Value[]): Checkpoint[] {
    const ofTurn = "json_object('sessionId', session_id, 'endedAt', turns.details -> 'endedAt')";
    const sql = `SELECT json_patch(own.details, ${ofTurn}) AS details
      FROM checkpoints own JOIN turns ON id = turn_id WHERE ${where} ORDER BY own.rowid`;
    return this.#db.all<{ details: string }>(sql, ...values).map(({ details }) => JSON.parse(details) as Checkpoint);
  }
}

export class RestoreTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(restore: RestoreRecord): void {
    const { sessionId, id, store, state, at } = restore;
    this.#db.run(
      `INSERT INTO restores VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET state = ?4, at = ?5, details = ?6`,
      ...[sessionId, id, store, state, at, JSON.stringify(restore)],
    );
  }

  /** Oldest first. */
  of(sessionId: string): RestoreRecord[] {
    const ofTurn = `SELECT session_id FROM turns WHERE id = restores.details ->> 'lastTurn' AND NOT ${UNFINISHED}`;
    return this.#select(`coalesce((${ofTurn}), session_id) = ?`, sessionId);
  }

  unfinished(): RestoreRecord[] {
    return this.#select(UNFINISHED);
  }

  inStore(store: string): RestoreRecord[] {
    return this.#select("store = ?", store);
  }

  forgetBefore(time: number): string[] {
    const sql = `DELETE FROM restores WHERE at < ? AND NOT ${UNFINISHED} RETURNING store`;
    return this.#db.all<Pick<Site, "store">>(sql, time).map(({ store }) => store);
  }

  #select(where: string, ...values: Value[]): RestoreRecord[] {
    return this.#db
      .all<{ details: string }>(`SELECT details FROM restores WHERE ${where} ORDER BY rowid`, ...values)
      .map(({ details }) => JSON.parse(details) as RestoreRecord);
  }
}
