// A second database with the same rows, from which a damaged one is made whole again.
import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type ChangedRows, Database, removeDatabase, type Row } from "./database.ts";

/** Sessions that the indexer has only found are left out. It finds them again, and there can be tens of thousands. */
const ONLY_IF = { sessions: (row: string) => `NOT ${row}.only_found` };

/** On a disk that is nearly full, each try takes the last of the room for a moment. */
const RETRY_MS = 60_000;

/**
 * Copies the database, and then each commit before anyone acts on it. A spare that cannot keep up is deleted, since an
 * old one would bring back a revoked device or send a message again. A later commit makes it anew.
 */
export async function keepSpare(db: Database, path: string, failed: (error: unknown) => void): Promise<void> {
  const fresh = `${path}.new`;
  let spare: Database | undefined;
  /** The commits since a copy began. It is set only while one is made. */
  let missed: ChangedRows[] | undefined;
  let retryAt = 0;
  const giveUp = (error: unknown): void => {
    for (const file of [path, fresh]) removeDatabase(file);
    spare?.close();
    spare = undefined;
    failed(error);
  };
  const make = async (): Promise<void> => {
    missed = [];
    try {
      removeDatabase(fresh);
      await db.copyTo(fresh);
      catchUp(db, fresh, missed);
      // The rescue takes a database with no log, beside a spare with one, for damaged. So the database's log starts first.
      db.run(`PRAGMA user_version = ${db.version}`);
      removeDatabase(path);
      fs.renameSync(fresh, path);
      spare = openSpare(path);
    } catch (error) {
      giveUp(error);
    } finally {
      missed = undefined;
    }
  };
  db.watchRows(ONLY_IF, {
    committed(changed) {
      try {
        if (spare) copyRows(db, spare, changed);
        else if (missed) missed.push(changed);
        else if (Date.now() >= retryAt) {
          retryAt = Date.now() + RETRY_MS;
          void make();
        }
      } catch (error) {
        giveUp(error);
      }
    },
    closed: () => spare?.close(),
  });
  await make();
}

function openSpare(path: string): Database {
  const spare = new Database(path);
  // The rows come in any order, and the first database has checked them.
  spare.run("PRAGMA foreign_keys = OFF");
  return spare;
}

function catchUp(db: Database, path: string, missed: ChangedRows[]): void {
  if (missed.length === 0) return;
  const copy = openSpare(path);
  try {
    for (const changed of missed) copyRows(db, copy, changed);
  } finally {
    copy.close();
  }
}

function copyRows(from: Database, to: Database, changed: ChangedRows): void {
  to.transaction(() => {
    for (const [table, rowids] of changed) {
      const read = `SELECT rowid AS _rowid_, * FROM "${table}" WHERE rowid = ?`;
      for (const rowid of rowids) {
        const [row] = from.all<Row>(read, rowid);
        // A write that changes nothing needs no room in the database, so on a full disk it must not fail here.
        if (isDeepStrictEqual(row, to.all<Row>(read, rowid)[0])) continue;
        if (row) to.insert(table, row, "REPLACE");
        else to.run(`DELETE FROM "${table}" WHERE rowid = ?`, rowid);
      }
    }
  });
}
