import { runApart } from "../platform/async.ts";
import type { Database } from "../platform/sqlite/database.ts";
import type { Change } from "../protocol/events.ts";

/** Carries every change to whoever listens. One that is made in a transaction goes only once that has committed. */
export class Hub {
  readonly #db: Pick<Database, "afterCommit">;
  readonly #listeners = new Set<(change: Change) => void>();

  constructor(db: Pick<Database, "afterCommit">) {
    this.#db = db;
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  publish(change: Change): void {
    this.#db.afterCommit(() => {
      for (const listener of this.#listeners) runApart(() => listener(change));
    });
  }
}
