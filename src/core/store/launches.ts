import type { Database } from "../../platform/sqlite/database.ts";

/** One run of an agent's process. It exists while that process may be alive. */
export interface LaunchRecord {
  id: string;
  sessionId: string;
  tokenHash: string;
  binary: string;
  version: string | null;
  startedAt?: number;
  /** What keeps its process alive. Left out, a terminal does. */
  host?: "process" | "byHand";
  /** How a host finds the process again. `socket` is where an agent that was started by hand listens. */
  process?: { pid: number; startTick?: string; socket?: string };
  /** It runs one turn for a script, and then ends. */
  headless?: true;
  /** The driver's notes, for the daemon that takes over. */
  memory?: unknown;
}

type Row = Pick<LaunchRecord, "id" | "sessionId" | "tokenHash"> & { details: string };

export class LaunchTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save({ id, sessionId, tokenHash, ...details }: LaunchRecord): void {
    this.#db.run(
      "INSERT INTO launches VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET details = ?4",
      ...[id, sessionId, tokenHash, JSON.stringify(details)],
    );
  }

  /** Keeps something about a launch for the daemon that takes over. */
  note(stored: LaunchRecord, note: Pick<LaunchRecord, "memory" | "process">): void {
    this.save(Object.assign(stored, note));
  }

  remove(id: string): void {
    this.#db.run("DELETE FROM launches WHERE id = ?", id);
  }

  all(): LaunchRecord[] {
    return this.#select("TRUE");
  }

  ofSession(sessionId: string): LaunchRecord | undefined {
    return this.#select("session_id = ?", sessionId)[0];
  }

  sessionOfToken(tokenHash: string): string | undefined {
    return this.#db.all<{ id: string }>("SELECT session_id AS id FROM launches WHERE token_hash = ?", tokenHash)[0]?.id;
  }

  #select(where: string, ...values: string[]): LaunchRecord[] {
    const columns = "id, session_id AS sessionId, token_hash AS tokenHash, details";
    return this.#db
      .all<Row>(`SELECT ${columns} FROM launches WHERE ${where}`, ...values)
      .map(({ details, ...rest }) => Object.assign(JSON.parse(details) as LaunchRecord, rest));
  }
}
