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
