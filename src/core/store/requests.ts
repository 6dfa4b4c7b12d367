import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Database } from "../../platform/sqlite/database.ts";

/** Only ids and times: enough to keep a request's age across a restart, and to tell a late answer from a wrong id. */
export class RequestTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** When the request was first seen; that is now, if it is new. */
  note(id: string, now: number): number {
    ignoreDiskFull(() => this.#db.run("INSERT OR IGNORE INTO requests VALUES (?, ?)", id, now));
    return this.since(id) ?? now;
  }

  since(id: string): number | undefined {
    return this.#db.all<{ since: number }>("SELECT since FROM requests WHERE id = ?", id)[0]?.since;
  }

  forgetBefore(time: number): void {
    ignoreDiskFull(() => this.#db.run("DELETE FROM requests WHERE since < ?", time));
  }
}
