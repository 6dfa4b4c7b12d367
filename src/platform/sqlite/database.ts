import fs from "node:fs";
// The one import of the driver. Its API is that of node:sqlite, which can replace it when Node 20 goes.
import { backup, DatabaseSync } from "@photostructure/sqlite";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { runApart } from "../async.ts";
import { DISK_FULL, ignoreDiskFull, isDiskFull } from "../disk.ts";
import { MIGRATIONS } from "./migrations.ts";

export type Value = string | number | null;
export type Row = Record<string, Value>;
/** The rowids, by table. */
export type ChangedRows = Map<string, Set<number>>;

export interface RowWatcher {
  /** Called after each commit, before any `afterCommit` step. Some of the rows may be unchanged. */
  committed(changed: ChangedRows): void;
  closed(): void;
}

const ROWS_OF = { INSERT: ["new"], UPDATE: ["old", "new"], DELETE: ["old"] };

type Connection = InstanceType<typeof DatabaseSync>;

export class Database {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #isOurs: boolean;
  readonly #statements = new Map<string, ReturnType<Connection["prepare"]>>();
  /** Set while a transaction is open. */
  #afterCommit: (() => void)[] | undefined;
  #watcher: RowWatcher | undefined;
  #changed: ChangedRows = new Map();

  /** `another's` is for writing to the database of another program, whose settings and format stay as they are. */
  constructor(path: string, migrations: readonly string[] | "read only" | "another's" = MIGRATIONS) {
    this.#path = path;
    this.#isOurs = typeof migrations !== "string";
    this.#connection = migrations === "read only" ? new DatabaseSync(path, { readOnly: true }) : connect(path);
    if (migrations === "another's") this.#connection.exec("PRAGMA busy_timeout = 2000");
    if (typeof migrations === "string") return;
    try {
      this.#connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
      this.#migrate(path, migrations);
    } catch (error) {
      this.#connection.close();
      if (error instanceof CodeTapError) throw error;
      if (isDiskFull(error)) throw new CodeTapError("disk_full", `${path} cannot be opened. ${DISK_FULL}`);
      throw new CodeTapError(
        "internal",
        `${path} cannot be opened (${messageOf(error)}). Move it aside, and CodeTap makes it anew.`,
      );
    }
  }

  /** How many migrations the database has had. */
  get version(): number {
    return this.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
  }

  /** The tables in the order they were made, so that each comes after those that it refers to. */
  get tables(): string[] {
    const sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY rowid";
    return this.all<{ name: string }>(sql).map(({ name }) => name);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    const { changes } = this.#prepare(sql).run(...values);
    this.#tellWatcher();
    return Number(changes);
  }

  insert(table: string, row: Row, onConflict: "IGNORE" | "REPLACE"): number {
    const columns = Object.keys(row).map((column) => `"${column}"`);
    const sql = `INSERT OR ${onConflict} INTO "${table}" (${columns.join()}) VALUES (${columns.map(() => "?").join()})`;
    return this.run(sql, ...Object.values(row));
  }

  all<Found>(sql: string, ...values: Value[]): Found[] {
    const rows = this.#prepare(sql).all(...values) as Found[];
    this.#tellWatcher();
    return rows;
  }

  each<Found>(sql: string): Iterable<Found> {
    return this.#prepare(sql).iterate() as Iterable<Found>;
  }

  transaction<T>(work: () => T): T {
    const outer = this.#afterCommit;
    const steps: (() => void)[] = [];
    let result: T;
    this.#connection.exec("SAVEPOINT work");
    this.#afterCommit = steps;
    try {
      result = work();
      this.#connection.exec("RELEASE work");
    } catch (error) {
      // On a full disk SQLite has rolled back by itself.
      if (this.#connection.isTransaction) this.#connection.exec("ROLLBACK TO work; RELEASE work");
      throw error;
    } finally {
      this.#afterCommit = outer;
    }
    this.#tellWatcher();
    for (const step of steps) this.afterCommit(step);
    return result;
  }

  /**
   * Runs a step once the open transaction has committed, or now if none is open. Use it to change memory or to tell
   * clients.
   */
  afterCommit(step: () => void): void {
    if (this.#afterCommit) this.#afterCommit.push(step);
    else runApart(step);
  }

  /** It copies page by page, so each row keeps its rowid. Its own connection sees only what has been committed. */
  async copyTo(path: string): Promise<void> {
    createPrivate(path);
    const source = new DatabaseSync(this.#path, { readOnly: true });
    await backup(source, path, { rate: 100_000 }).finally(() => source.close());
  }

  /** `onlyIf` gives, for some tables, the SQL test of the rows that matter. */
  watchRows(onlyIf: Record<string, (row: string) => string>, watcher: RowWatcher): void {
    this.#watcher = watcher;
    this.#connection.function("row_changed", (table: string, rowid: number) => {
      this.#changed.set(table, (this.#changed.get(table) ?? new Set<number>()).add(rowid));
      return null;
    });
    const triggers = this.tables.flatMap((table) =>
      Object.entries(ROWS_OF).map(([event, rows]) => {
        const matters = rows.map((row) => onlyIf[table]?.(row) ?? "TRUE").join(" OR ");
        const calls = rows.map((row) => `row_changed('${table}', ${row}.rowid)`).join();
        return `CREATE TEMP TRIGGER "${event} ${table}" AFTER ${event} ON "${table}" WHEN ${matters} BEGIN SELECT ${calls}; END`;
      }),
    );
    // Without recursive triggers, a row that REPLACE deletes fires none.
    this.#connection.exec(["PRAGMA temp_store = MEMORY", "PRAGMA recursive_triggers = ON", ...triggers].join(";"));
  }

  close(): void {
    this.#watcher?.closed();
    // Prepared statements put off the real close, which would leave the newest rows outside the main file.
    if (this.#isOurs) ignoreDiskFull(() => this.#connection.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    this.#connection.close();
  }

  #tellWatcher(): void {
    if (this.#changed.size === 0 || this.#afterCommit) return;
    const changed = this.#changed;
    this.#changed = new Map();
    this.#watcher?.committed(changed);
  }

  #prepare(sql: string): ReturnType<Connection["prepare"]> {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #migrate(path: string, migrations: readonly string[]): void {
    const { version } = this;
    if (version > migrations.length) {
      throw new CodeTapError(
        "bad_config",
        `${path} was written by a newer CodeTap (format ${version}). Upgrade CodeTap.`,
      );
    }
    for (const [index, sql] of migrations.entries()) {
      if (index < version) continue;
      try {
        this.transaction(() => this.#connection.exec(`${sql}; PRAGMA user_version = ${index + 1}`));
      } catch (error) {
        if (isDiskFull(error)) throw error;
        const fault = `${path} could not be brought to format ${index + 1} (${messageOf(error)})`;
        throw new CodeTapError("internal", `${fault}. Its data is unchanged: go back to the CodeTap you had before.`);
      }
    }
  }
}

/** Reads a database that another process writes, as it is at one moment. */
export function readOnly<T>(path: string, use: (db: Database) => T): T {
  const db = new Database(path, "read only");
  try {
    return db.transaction(() => use(db));
  } finally {
    db.close();
  }
}

/** A lock that the kernel lets go when its process dies, unlike a pid file. Undefined if another process holds it. */
export function tryLock(path: string): { release(): void } | undefined {
  const connection = connect(path);
  try {
    connection.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return { release: () => connection.close() };
  } catch (error) {
    connection.close();
    if (/locked|busy/i.test(messageOf(error))) return undefined;
    throw error;
  }
}

/** The main file goes first, since without its log it would be sound but out of date. */
export function removeDatabase(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) fs.rmSync(path + suffix, { force: true, recursive: true });
}

function connect(path: string): Connection {
  createPrivate(path);
  return new DatabaseSync(path);
}

/** SQLite would create it readable by all, and gives its side files the same mode. */
function createPrivate(path: string): void {
  if (!fs.existsSync(path)) fs.writeFileSync(path, "", { mode: 0o600, flag: "a" });
}
