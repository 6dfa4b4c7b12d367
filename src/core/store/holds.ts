import type { Database } from "../../platform/sqlite/database.ts";
import type { Turn } from "../../protocol/turn.ts";
import { LIMIT, type Wait } from "../limits/wait.ts";

/** A reason for which a session's queue waits. Only its owner takes it away, so two can never undo each other. */
export interface Hold {
  owner: string;
  /** Shown with each message that waits for it. */
  reason: string;
  /**
   * Left out, the whole queue waits. `earlier` holds the messages that are queued when it is placed, and later ones go
   * past. `growing` holds later ones too. The user can send any message past those two, and they end with their last.
   */
  scope?: "earlier" | "growing";
  /** The queue waits only when it has come to this message. */
  at?: string;
  /** Its owner will start the agent, so the queue is not set aside for the user while there is none. */
  outlastsAgent?: boolean;
  /** Nobody else may start the agent. */
  keepsClosed?: boolean;
  /** Messages go while the agent works in the background. That can take hours, and a message may be what ends it. */
  yieldsToBackground?: boolean;
  /** The failed turn that it follows, and what began that. Other turns may come and go before the user decides. */
  failure?: Failure;
  /** The limit that it waits for. A message that `passes` it goes all the same. */
  wait?: Wait;
}

/** A column for a query of sessions. */
export const LIMIT_WAIT = `(SELECT details -> '$.wait.shown' FROM holds WHERE session_id = sessions.id AND owner = '${LIMIT}')`;

export interface Failure {
  turn: Turn;
  prompt?: string;
}

export class HoldTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(sessionId: string, { owner, ...details }: Hold): void {
    this.#db.run("INSERT OR REPLACE INTO holds VALUES (?, ?, ?)", sessionId, owner, JSON.stringify(details));
  }

  remove(sessionId: string, owner: string): void {
    this.#db.run("DELETE FROM holds WHERE session_id = ? AND owner = ?", sessionId, owner);
  }

  /** Oldest first. */
  of(sessionId: string): Hold[] {
    const sql = "SELECT owner, details FROM holds WHERE session_id = ? ORDER BY rowid";
    return this.#db
      .all<{ owner: string; details: string }>(sql, sessionId)
      .map(({ owner, details }) => ({ owner, ...(JSON.parse(details) as Omit<Hold, "owner">) }));
  }

  waitOf(sessionId: string): Wait | undefined {
    return this.of(sessionId).find(({ wait }) => wait)?.wait;
  }

  sessionsOf(owner: string): string[] {
    return this.#db
      .all<{ id: string }>("SELECT session_id AS id FROM holds WHERE owner = ?", owner)
      .map(({ id }) => id);
  }
}
