import type { Database } from "../../platform/sqlite/database.ts";

export interface MachineAddress {
  /** An origin. */
  url: string;
  ssh?: string;
  /** The one authority that its certificate must come from, as PEM. */
  authority?: string;
  insecure?: true;
}

export interface StoredMachine extends MachineAddress {
  /** Its own id, so that it is the same when it is joined again. */
  id: string;
  name: string;
  /** We are one of its devices. */
  deviceId: string;
  token: string;
  lastSeen: number;
  /** The last of its news that was passed on. */
  heard?: string;
}

export class MachineTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  ownId(): string {
    return this.#db.all<{ id: string }>("SELECT id FROM identity")[0]?.id ?? "";
  }

  all(): StoredMachine[] {
    const rows = this.#db.all<{ details: string }>("SELECT details FROM machines ORDER BY rowid");
    return rows.map(({ details }) => JSON.parse(details) as StoredMachine);
  }

  save(machine: StoredMachine): void {
    this.#db.run(
      "INSERT INTO machines VALUES (?, ?) ON CONFLICT DO UPDATE SET details = excluded.details",
      machine.id,
      JSON.stringify(machine),
    );
  }

  remove(id: string): void {
    this.#db.run("DELETE FROM machines WHERE id = ?", id);
  }
}
