import fs from "node:fs";
// The one import of the driver. Its API is that of node:sqlite, which can replace it when Node 20 goes.
import { DatabaseSync } from "@photostructure/sqlite";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { runApart } from "../async.ts";
import { DISK_FULL, ignoreDiskFull, isDiskFull } from "../disk.ts";
import { MIGRATIONS } from "./migrations.ts";

export type Value = string | number | null;
type Connection = InstanceType<typeof DatabaseSync>;

export class Database {
  readonly #connection: Connection;
  readonly #isOurs: boolean;
  readonly #statements = new Map<string, ReturnType<Connection["prepare"]>>();
  /** Set while a transaction is open. */
  #afterCommit: (() => void)[] | undefined;

  /** `another's` is for writing to the database of another program, whose settings and format stay as they are. */
  constructor(path: string, migrations: readonly string[] | "read only" | "another's" = MIGRATIONS) {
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
        `${path} cannot be opened (${messageOf(error)}). Move it aside to start afresh.`,
      );
    }
  }

  /** How many migrations it has had. */
  get version(): number {
    return this.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#prepare(sql).run(...values).changes);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  each<Row>(sql: string): Iterable<Row> {
    return this.#prepare(sql).iterate() as Iterable<Row>;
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
    for (const step of steps) this.afterCommit(step);
    return result;
  }

  /** For whatever changes memory or tells somebody. It is dropped if the open transaction fails; with none, it runs now. */
  afterCommit(step: () => void): void {
    if (this.#afterCommit) this.#afterCommit.push(step);
    else runApart(step);
  }

  close(): void {
    // Prepared statements put off the real close, which would leave the newest rows outside the main file.
    if (this.#isOurs) ignoreDiskFull(() => this.#connection.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    this.#connection.close();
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

function connect(path: string): Connection {
  // SQLite would create it readable by all, and gives its side files the same mode.
  if (!fs.existsSync(path)) fs.writeFileSync(path, "", { mode: 0o600, flag: "a" });
  return new DatabaseSync(path);
}
