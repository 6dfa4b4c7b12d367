// A second database with the same rows, from which a damaged one is made whole again.
import fs from "node:fs";
import { type ChangedRows, Database, removeDatabase, type Row } from "./database.ts";

/** Sessions that the indexer has only found are left out. It finds them again, and there can be tens of thousands. */
const ONLY_IF = { sessions: (row: string) => `NOT ${row}.only_found` };

/**
 * Copies the database, and then each commit before anyone acts on it. Call it before anything is written. A spare that
 * cannot keep up is deleted, since an old one would bring back a revoked device or send a message again.
 */
export async function keepSpare(db: Database, path: string, failed: (error: unknown) => void): Promise<void> {
  const fresh = `${path}.new`;
  let spare: Database | undefined;
  const giveUp = (error: unknown): void => {
    for (const file of [path, fresh]) removeDatabase(file);
    spare?.close();
    spare = undefined;
    failed(error);
  };
  try {
    removeDatabase(fresh);
    await db.copyTo(fresh);
    removeDatabase(path);
    fs.renameSync(fresh, path);
    // The rescue takes a database with no log, beside a spare with one, for damaged. A write that changes nothing would
    // start only the spare's log, so this starts the database's.
    db.run(`PRAGMA user_version = ${db.version}`);
    spare = new Database(path);
    // The rows come in any order, and the first database has checked them.
    spare.run("PRAGMA foreign_keys = OFF");
  } catch (error) {
    return giveUp(error);
  }
  db.watchRows(ONLY_IF, {
    committed(changed) {
      try {
        if (spare) copyRows(db, spare, changed);
      } catch (error) {
        giveUp(error);
      }
    },
    closed: () => spare?.close(),
  });
}

function copyRows(from: Database, to: Database, changed: ChangedRows): void {
  to.transaction(() => {
    for (const [table, rowids] of changed) {
      for (const rowid of rowids) {
        const [row] = from.all<Row>(`SELECT rowid AS _rowid_, * FROM "${table}" WHERE rowid = ?`, rowid);
        if (row) to.insert(table, row, "REPLACE");
        else to.run(`DELETE FROM "${table}" WHERE rowid = ?`, rowid);
      }
    }
  });
}
