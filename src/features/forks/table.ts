import type { Database } from "../../platform/sqlite/database.ts";
import type { Site } from "../worktrees/site.ts";

export interface WorktreeRecord extends Site {
  /** The fork that it was made for. */
  sessionId: string;
  /** The work tree that it was made from. */
  origin: string;
  /** No agent has been given it yet, so it holds no work. */
  isUnused?: boolean;
}

export class WorktreeTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(record: WorktreeRecord): void {
    const sql = "INSERT INTO fork_worktrees VALUES (?1, ?2) ON CONFLICT (session_id) DO UPDATE SET details = ?2";
    this.#db.run(sql, record.sessionId, JSON.stringify(record));
  }

  remove({ sessionId }: WorktreeRecord): void {
    this.#db.run("DELETE FROM fork_worktrees WHERE session_id = ?", sessionId);
  }

  /** Oldest first. */
  all(): WorktreeRecord[] {
    return this.#db
      .all<{ details: string }>("SELECT details FROM fork_worktrees ORDER BY rowid")
      .map(({ details }) => JSON.parse(details) as WorktreeRecord);
  }
}
