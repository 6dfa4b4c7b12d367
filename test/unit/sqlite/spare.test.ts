import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Database, readOnly } from "../../../src/platform/sqlite/database.ts";
import { rescueIfDamaged } from "../../../src/platform/sqlite/rescue.ts";
import { keepSpare } from "../../../src/platform/sqlite/spare.ts";
import { scratchFolder } from "../scratch.ts";

const SESSION =
  "INSERT OR REPLACE INTO sessions VALUES (?1, 'any', '/', '/', ?2, NULL, NULL, 0, '{}', NULL, 0, 0, 0, NULL)";
const WRITES = [
  SESSION,
  "INSERT OR REPLACE INTO devices VALUES (?1, 'Phone', ?2, 1, 1)",
  "INSERT OR REPLACE INTO pairings SELECT ?2, 1, id FROM devices WHERE id = ?1",
  "INSERT INTO notes (session_id, text) SELECT id, ?2 FROM sessions WHERE id = ?1",
  "INSERT INTO push_keys VALUES (?1, ?2)",
  "UPDATE OR IGNORE sessions SET conversation_id = ?2, archived = 1 WHERE id = ?1",
  "DELETE FROM sessions WHERE id IN (?1, ?2)",
  "DELETE FROM devices WHERE id IN (?1, ?2) RETURNING id",
  "DELETE FROM push_keys WHERE ?1 = ?2",
];

async function open() {
  const folder = scratchFolder();
  const [path, spare] = [join(folder, "codetap.db"), join(folder, "spare.db")];
  const [db, failed] = [new Database(path), vi.fn<(error: unknown) => void>()];
  db.run("INSERT INTO prompts VALUES ('early', 'From before there was a spare')");
  await keepSpare(db, spare, failed);
  return { db, path, spare, failed };
}

const contents = (db: Database) =>
  db.tables.map((table) => db.all(`SELECT rowid AS n, * FROM ${table} ORDER BY rowid`));

/** The files as a crash would leave them. */
function crashed(from: string, to: string): string {
  for (const suffix of ["", "-wal"]) fs.copyFileSync(from + suffix, to + suffix);
  return to;
}

test("after any writes, kept or rolled back, the spare has the same rows", async () => {
  const { db, spare, failed } = await open();
  const name = fc.constantFrom("a", "b", "c");
  const writes = fc.array(fc.tuple(fc.constantFrom(...WRITES), name, name), { maxLength: 5 });
  const property = fc.property(writes, fc.constantFrom("apart", "together", "rolled back"), (steps, how) => {
    const write = () => steps.map((step) => db.all(...step));
    if (how === "apart") write();
    else if (how === "together") db.transaction(write);
    else expect(() => db.transaction(() => (write(), db.run("NO SQL")))).toThrow("syntax");
    expect(readOnly(spare, contents)).toEqual(contents(db));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect(failed).not.toHaveBeenCalled();
  db.close();
});

test("the spare has a commit before anyone hears of it, and a found session once it is ours", async () => {
  const { db, spare } = await open();
  const inSpare = () => readOnly(spare, (copy) => copy.all("SELECT id FROM sessions"));
  db.run(SESSION.replace("0, NULL)", "1, NULL)"), "found", "c");
  const seen: unknown[] = [inSpare()];
  db.transaction(() => {
    db.run("UPDATE sessions SET archived = 1, only_found = 0");
    db.afterCommit(() => seen.push(inSpare()));
  });
  expect(seen).toEqual([[], [{ id: "found" }]]);
  db.close();
});

test.for(
  Object.entries({
    "is garbage": (path: string) => fs.writeFileSync(path, "garbage"),
    "is missing": (path: string) => fs.rmSync(path),
    "has lost its log": (path: string) => fs.rmSync(`${path}-wal`),
  }),
)("a crashed database that %s is made whole from its spare", async ([, damage]) => {
  const { db, path, spare } = await open();
  db.run("INSERT INTO devices VALUES ('d', 'Phone', 'hash', 1, 1)");
  const [main, copy] = [crashed(path, `${path}.2`), crashed(spare, `${spare}.2`)];
  expect(rescueIfDamaged(crashed(path, `${path}.3`), copy, true)).toBeUndefined();
  damage(main);
  expect(rescueIfDamaged(main, copy, true)).toEqual({
    isWhole: true,
    text: expect.stringContaining("Nothing was lost"),
  });
  expect(readOnly(main, contents)).toEqual(contents(db));
  db.close();
});

test("a crash after a write that changed nothing is not taken for damage", async () => {
  const { db: first, path, spare, failed } = await open();
  first.close();
  const db = new Database(path);
  await keepSpare(db, spare, failed);
  db.run("UPDATE prompts SET text = text");
  expect(rescueIfDamaged(crashed(path, `${path}.2`), crashed(spare, `${spare}.2`), true)).toBeUndefined();
  db.close();
});

test("a spare that cannot be written is deleted, and is made anew with all that is written meanwhile", async () => {
  const { db, spare, failed } = await open();
  const other = new Database(spare, "another's");
  other.run("DROP TABLE prompts");
  other.close();
  db.run("DELETE FROM prompts");
  db.run("INSERT INTO prompts VALUES ('late', 'Stored')");
  expect([fs.existsSync(spare), failed.mock.calls.length, db.all("SELECT id FROM prompts")]).toEqual([
    false,
    1,
    [{ id: "late" }],
  ]);
  for (let count = 0; !fs.existsSync(spare); count++) {
    db.run("INSERT INTO prompts VALUES (?, 'Meanwhile')", `${count}`);
    await setImmediate();
  }
  db.run("DELETE FROM prompts WHERE id = 'late'");
  expect([readOnly(spare, contents), failed.mock.calls.length]).toEqual([contents(db), 1]);
  db.close();
});
