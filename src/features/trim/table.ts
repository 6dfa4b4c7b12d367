import type { Database } from "../../platform/sqlite/database.ts";
import type { ErrorCode } from "../../protocol/errors.ts";
import type { TrimJob } from "../../protocol/trim.ts";

/** A session's trim or undo, with all that another daemon needs to finish it. */
export interface TrimRecord extends TrimJob {
  sessionId: string;
  conversationId: string;
  callIds: string[];
  /** Also every call that had ended by this time. */
  allUpTo?: number;
  /** The warnings that the user has accepted. */
  accepted: string[];
  /** Which of the conversation's trims it makes or undoes. Set before the first write. */
  number?: number;
  /** Set before the agent is stopped. */
  stopped?: { at: number; launchId: string };
  /** Why it failed. */
  code?: ErrorCode;
}

export class TrimTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(job: TrimRecord): void {
    this.#db.run("INSERT OR REPLACE INTO trims VALUES (?, ?, ?)", job.sessionId, job.state, JSON.stringify(job));
  }

  find(sessionId: string): TrimRecord | undefined {
    return this.#select("session_id = ?", sessionId)[0];
  }

  unfinished(): TrimRecord[] {
    return this.#select("state IN ('waiting', 'running')");
  }

  #select(where: string, ...values: string[]): TrimRecord[] {
    return this.#db
      .all<{ details: string }>(`SELECT details FROM trims WHERE ${where}`, ...values)
      .map(({ details }) => JSON.parse(details) as TrimRecord);
  }
}
