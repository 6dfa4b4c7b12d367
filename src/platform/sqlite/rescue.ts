import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../protocol/errors.ts";
import { listFolder } from "../files.ts";
import { Database, readOnly, type Value } from "./database.ts";
import { MIGRATIONS } from "./migrations.ts";

const ASIDE = ".damaged-";
const PAGE_BYTES = 4096;

export function isDamage(error: unknown): boolean {
  return /disk image is malformed|file is not a database|malformed database schema/.test(messageOf(error));
}

/**
 * If the database is damaged, keeps it under another name and puts one in its place with every row that can still be
 * read. One that is missing or empty is damaged only if the home `wasUsed`. Returns what to tell the user.
 */
export function rescueIfDamaged(path: string, wasUsed = false): string | undefined {
  const size = fs.statSync(path, { throwIfNoEntry: false })?.size;
  // SQLite takes such a file for a new database, and deletes the log beside it. So it must not see it.
  const isBlank = (size ?? 0) <= 1;
  if (isBlank ? !wasUsed : (size ?? 0) % PAGE_BYTES === 0 && isSound(path)) return undefined;
  const [fresh, aside] = [`${path}.new`, path + ASIDE + new Date().toISOString().replace(/\D/g, "")];
  removeDatabase(fresh);
  const saved = isBlank ? salvageLog(path, fresh) : salvage(path, fresh);
  for (const suffix of ["", "-wal"]) if (fs.existsSync(path + suffix)) fs.copyFileSync(path + suffix, aside + suffix);
  for (const suffix of ["-wal", "-shm"]) fs.rmSync(path + suffix, { force: true });
  fs.renameSync(fresh, path);
  const fault = size === undefined ? `was damaged: ${path} was missing,` : `was damaged. It is kept as ${aside},`;
  return (
    `CodeTap's database ${fault} and ${saved} of its records were saved. ` +
    "Conversations, tasks and running agents are found again. Check queued messages and the approvals of specs; a phone may have to pair again."
  );
}

export function keptAside(path: string): string[] {
  const names = listFolder(dirname(path)).filter((name) => name.startsWith(basename(path) + ASIDE) && /\d$/.test(name));
  return names.map((name) => join(dirname(path), name));
}

/** Any other fault is for the real opening to name. */
function isSound(path: string): boolean {
  try {
    return readOnly(path, (db) => db.all<Row>("PRAGMA integrity_check(1)")[0]?.integrity_check === "ok");
  } catch (error) {
    return !isDamage(error);
  }
}

/** After a crash the newest pages, and often all, are in the log. SQLite reads it beside any database. */
function salvageLog(path: string, to: string): number {
  const blank = `${path}.blank`;
  removeDatabase(blank);
  // Copied, since SQLite may still hold the one that it made, with the index of its own log.
  new Database(to, []).close();
  fs.copyFileSync(to, blank);
  removeDatabase(to);
  if (fs.existsSync(`${path}-wal`)) fs.copyFileSync(`${path}-wal`, `${blank}-wal`);
  try {
    return salvage(blank, to);
  } finally {
    removeDatabase(blank);
  }
}

function removeDatabase(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) fs.rmSync(path + suffix, { force: true });
}

function salvage(path: string, to: string): number {
  const damaged = new Database(path, "read only");
  // Otherwise SQLite reads nothing of a file that was cut short.
  damaged.run("PRAGMA writable_schema = ON");
  const version = whileReadable(() => [damaged.version])[0] ?? 0;
  const fresh = new Database(to, MIGRATIONS.slice(0, version));
  // In the order they were made, so that a row comes after the one it refers to.
  const tables = fresh.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid");
  let saved = 0;
  for (const { name } of tables) {
    // Reading ends at a bad page, so the table is read from both ends.
    const read = (order: string): Row[] =>
      whileReadable(() => damaged.each<Row>(`SELECT rowid AS _rowid_, * FROM "${name}" ORDER BY rowid ${order}`));
    // A lost session comes back if its agent still runs, and its queue must be there then.
    fresh.run(`PRAGMA foreign_keys = ${name === "messages" ? "OFF" : "ON"}`);
    fresh.transaction(() => {
      for (const row of [...read("ASC"), ...read("DESC")]) saved += insert(fresh, name, row);
    });
  }
  for (const db of [damaged, fresh]) db.close();
  return saved;
}

type Row = Record<string, Value>;

function whileReadable<T>(read: () => Iterable<T>): T[] {
  const values: T[] = [];
  try {
    for (const value of read()) values.push(value);
  } catch {
    // The rest is lost, or is reached from the other end.
  }
  return values;
}

function insert(db: Database, table: string, row: Row): number {
  const columns = Object.keys(row).map((column) => `"${column}"`);
  const sql = `INSERT OR IGNORE INTO "${table}" (${columns.join()}) VALUES (${columns.map(() => "?").join()})`;
  try {
    if (typeof row.details === "string") JSON.parse(row.details);
    return db.run(sql, ...Object.values(row));
  } catch (error) {
    // It is garbled, or the row that it refers to is lost.
    if (error instanceof SyntaxError || /constraint|cannot store|malformed JSON/i.test(messageOf(error))) return 0;
    throw error;
  }
}
