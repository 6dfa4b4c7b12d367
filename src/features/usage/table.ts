import type { Database } from "../../platform/sqlite/database.ts";
import type { Limit } from "../../protocol/usage.ts";

/** The newest that is known of each account's plan, as it was then. */
export class LimitTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  all(): Limit[] {
    return this.#db
      .all<{ details: string }>("SELECT details FROM limits ORDER BY adapter, account")
      .map(({ details }) => JSON.parse(details) as Limit);
  }

  save(limit: Limit): void {
    this.#db.run("INSERT OR REPLACE INTO limits VALUES (?, ?, ?)", limit.adapter, limit.account, JSON.stringify(limit));
  }
}
