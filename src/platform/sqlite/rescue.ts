import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../protocol/errors.ts";
import { listFolder } from "../files.ts";
import { Database, readOnly, removeDatabase, type Row } from "./database.ts";
import { MIGRATIONS } from "./migrations.ts";

const ASIDE = ".damaged-";
const PAGE_BYTES = 4096;

export function isDamage(error: unknown): boolean {
  return /disk image is malformed|file is not a database|malformed database schema/.test(messageOf(error));
}

export interface Rescue {
  /** What to tell the user. */
  text: string;
  isWhole: boolean;
}

/**
 * If the database is damaged, keeps it under another name and puts its spare in its place. With no sound spare, it saves
 * every row that can still be read. One that is missing or empty is damaged only if the home `wasUsed`.
 */
export function rescueIfDamaged(path: string, spare: string, wasUsed = false): Rescue | undefined {
  if (isBlank(path) ? !wasUsed : !hasLostLog(path, spare) && isSound(path)) return undefined;
  const [fresh, aside] = [`${path}.new`, path + ASIDE + new Date().toISOString().replace(/\D/g, "")];
  const fault = fs.existsSync(path) ? `was damaged. It is kept as ${aside},` : `was damaged: ${path} was missing,`;
  const isWhole = !isBlank(spare) && isSound(spare);
  removeDatabase(fresh);
  const saved = isWhole ? copySpare(spare, fresh) : isBlank(path) ? salvageLog(path, fresh) : salvage(path, fresh);
  copyWithLog(path, aside);
  for (const suffix of ["-wal", "-shm"]) fs.rmSync(path + suffix, { force: true });
  fs.renameSync(fresh, path);
  for (const used of [fresh, spare]) removeDatabase(used);
  const outcome = isWhole
    ? "and has been made anew from its spare copy. Nothing was lost."
    : `and ${saved} of its records were saved. Its spare copy could not be used. Conversations are found again, ` +
      "but check your sessions, their queues and the approvals of specs. A phone may have to pair again.";
  return { text: `CodeTap's database ${fault} ${outcome}`, isWhole };
}

export function keptAside(path: string): string[] {
  const names = listFolder(dirname(path)).filter((name) => name.startsWith(basename(path) + ASIDE) && /\d$/.test(name));
  return names.map((name) => join(dirname(path), name));
}

/** SQLite must not open a blank file: it would take it for a new database, and delete the log beside it. */
function isBlank(path: string): boolean {
  return (fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= 1;
}

/** After a crash the database and its spare both have a log. Without its log, the database is sound but out of date. */
function hasLostLog(path: string, spare: string): boolean {
  return isBlank(`${path}-wal`) && !isBlank(`${spare}-wal`) && !isBlank(spare);
}

/** Only damage counts. Any other fault is reported when the database is opened for use. */
function isSound(path: string): boolean {
  if (fs.statSync(path).size % PAGE_BYTES !== 0) return false;
  try {
    return readOnly(path, (db) => db.all<Row>("PRAGMA integrity_check(1)")[0]?.integrity_check === "ok");
  } catch (error) {
    return !isDamage(error);
  }
}

function copySpare(spare: string, to: string): undefined {
  copyWithLog(spare, to);
  // Closing it moves what its log holds into the main file.
  new Database(to).close();
}

function copyWithLog(path: string, to: string): void {
  for (const suffix of ["", "-wal"]) if (fs.existsSync(path + suffix)) fs.copyFileSync(path + suffix, to + suffix);
}

/** After a crash the newest pages, and often all, are in the log. SQLite reads it beside any database. */
function salvageLog(path: string, to: string): number {
  const blank = `${path}.blank`;
  removeDatabase(blank);
  // Use a copy, since SQLite may still hold the file that it made, with the index of that file's log.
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

function salvage(path: string, to: string): number {
  const damaged = new Database(path, "read only");
  // Otherwise SQLite reads nothing of a file that was cut short.
  damaged.run("PRAGMA writable_schema = ON");
  const version = whileReadable(() => [damaged.version])[0] ?? 0;
  const fresh = new Database(to, MIGRATIONS.slice(0, version));
  let saved = 0;
  for (const name of fresh.tables) {
    // Reading ends at a bad page, so the table is read from both ends.
    const read = (order: string): Row[] =>
      whileReadable(() => damaged.each<Row>(`SELECT rowid AS _rowid_, * FROM "${name}" ORDER BY rowid ${order}`));
    fresh.transaction(() => {
      for (const row of [...read("ASC"), ...read("DESC")]) saved += insert(fresh, name, row);
    });
  }
  for (const db of [damaged, fresh]) db.close();
  return saved;
}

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
  try {
    if (typeof row.details === "string") JSON.parse(row.details);
    return db.insert(table, row, "IGNORE");
  } catch (error) {
    // It is garbled, or the row that it refers to is lost.
    if (error instanceof SyntaxError || /constraint|cannot store|malformed JSON/i.test(messageOf(error))) return 0;
    throw error;
  }
}
