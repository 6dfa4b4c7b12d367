import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Database, tryLock } from "../../../src/platform/sqlite/database.ts";
import { scratchFolder } from "../scratch.ts";

const FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('first')";
const SECOND = "INSERT INTO notes VALUES ('second')";

function notesAfter(path: string, migrations: string[]): string[] {
  const db = new Database(path, migrations);
  const notes = db.all<{ text: string }>("SELECT text FROM notes").map(({ text }) => text);
  db.close();
  return notes;
}

test("each migration runs once, in order", () => {
  const path = join(scratchFolder(), "test.db");
  expect(notesAfter(path, [FIRST])).toEqual(["first"]);
  expect(notesAfter(path, [FIRST, SECOND])).toEqual(["first", "second"]);
  expect(notesAfter(path, [FIRST, SECOND])).toEqual(["first", "second"]);
});

test("a failing migration rolls back, so that the older CodeTap and a fixed one both work", () => {
  const path = join(scratchFolder(), "test.db");
  expect(() => new Database(path, [FIRST, `${SECOND}; DROP TABLE missing`])).toThrow(
    /could not be brought to format 2 \(no such table: missing\). Its data is unchanged/,
  );
  expect(notesAfter(path, [FIRST])).toEqual(["first"]);
  expect(notesAfter(path, [FIRST, SECOND])).toEqual(["first", "second"]);
});

test("a newer format is refused", () => {
  const path = join(scratchFolder(), "test.db");
  notesAfter(path, [FIRST, SECOND]);
  expect(() => new Database(path, [FIRST])).toThrow("newer CodeTap (format 2)");
});

test("a file that is no database is named and kept", () => {
  const path = join(scratchFolder(), "test.db");
  writeFileSync(path, "something else");
  expect(() => new Database(path)).toThrow(/test.db cannot be opened.*Move it aside/);
  expect(readFileSync(path, "utf8")).toBe("something else");
});

test("once closed, the one file holds everything", () => {
  const path = join(scratchFolder(), "test.db");
  const db = new Database(path, [FIRST]);
  db.run(SECOND);
  db.close();
  copyFileSync(path, `${path}.copy`);
  expect(notesAfter(`${path}.copy`, [FIRST])).toEqual(["first", "second"]);
});

test("a lock has one holder at a time", () => {
  const path = join(scratchFolder(), "lock");
  const lock = tryLock(path)!;
  expect(tryLock(path)).toBeUndefined();
  lock.release();
  expect(tryLock(path)).toBeDefined();
});
