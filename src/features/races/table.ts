import type { Database } from "../../platform/sqlite/database.ts";
import type { Wins } from "../../protocol/race.ts";
import type { Task } from "../../protocol/task.ts";

/** The first task of each race that landed. It outlasts the tasks. */
export class WinTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(raceId: string, { project, adapter, model }: Task): void {
    this.#db.run("INSERT OR IGNORE INTO race_wins VALUES (?, ?, ?, ?)", raceId, project.path, adapter, model);
  }

  /** The most wins first. */
  of(project: string): Wins {
    return this.#db.all(
      `SELECT adapter, model, count(*) AS wins FROM race_wins WHERE project = ?
       GROUP BY adapter, model ORDER BY wins DESC, adapter`,
      project,
    );
  }
}

/** By task, the fingerprint of the work that may go. */
export type Seen = Record<string, string>;

/** The tasks that are being kept, until the others of their race are gone. */
export class KeepTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(taskId: string, seen: Seen): void {
    this.#db.run("INSERT OR REPLACE INTO race_keeps VALUES (?, ?)", taskId, JSON.stringify(seen));
  }

  remove(taskId: string): void {
    this.#db.run("DELETE FROM race_keeps WHERE task_id = ?", taskId);
  }

  all(): { taskId: string; seen: Seen }[] {
    return this.#db
      .all<{ taskId: string; seen: string }>("SELECT task_id AS taskId, seen FROM race_keeps")
      .map(({ taskId, seen }) => ({ taskId, seen: JSON.parse(seen) as Seen }));
  }
}
