import {
  closeSync,
  copyFileSync,
  openSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isDiskFull } from "../../../src/platform/disk.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { takeLock } from "../../../src/platform/sqlite/lock.ts";
import { keptAside, rescueIfDamaged } from "../../../src/platform/sqlite/rescue.ts";
import { scratchFolder } from "../scratch.ts";

const PAGE = 4096;
const TEXTS = Array.from({ length: 300 }, (_, index) => `prompt ${index} ${"x".repeat(500)}`);

function filled(): string {
  const path = join(scratchFolder(), "test.db");
  const db = new Database(path);
  db.run("INSERT INTO devices VALUES ('d', 'Phone', 'hash', 1, 1)");
  db.run("INSERT INTO push_keys VALUES ('public', 'private')");
  db.transaction(() => TEXTS.map((text, id) => db.run("INSERT INTO prompts VALUES (?, ?)", `${id}`, text)));
  db.close();
  return path;
}

function spoil(path: string, offset: number): Buffer {
  const file = openSync(path, "r+");
  writeSync(file, Buffer.alloc(PAGE, 0xa5), 0, PAGE, offset - (offset % PAGE));
  closeSync(file);
  return readFileSync(path);
}

function rows(path: string, sql: string): object[] {
  const db = new Database(path);
  const found = db.all<object>(sql);
  db.close();
  return found;
}

function rescue(path: string, wasUsed?: boolean): string | undefined {
  return rescueIfDamaged(path, `${path}.no-spare`, wasUsed)?.text;
}

test("a sound database is left alone", () => {
  const path = filled();
  const { ino } = statSync(path);
  expect([rescue(path), keptAside(path), statSync(path).ino]).toEqual([undefined, [], ino]);
});

test("a bad page costs only its own rows, and the damaged file is kept as it was", () => {
  const path = filled();
  const damaged = spoil(path, readFileSync(path).indexOf("prompt 150 "));
  const kept = TEXTS.filter((text) => damaged.includes(text));
  expect(TEXTS.length - kept.length).toBeLessThan(9);

  expect(rescue(path)).toContain(`kept as ${keptAside(path)[0]}, and ${kept.length + 2} of its records`);
  expect(readFileSync(keptAside(path)[0]!).equals(damaged)).toBe(true);
  expect(rows(path, "SELECT text FROM prompts ORDER BY rowid")).toEqual(kept.map((text) => ({ text })));
  expect(rows(path, "SELECT name, public_key FROM devices, push_keys")).toEqual([
    { name: "Phone", public_key: "public" },
  ]);
  expect(rescue(path)).toBeUndefined();
});

test("a file that was cut short keeps what came before the cut", () => {
  const path = filled();
  truncateSync(path, statSync(path).size - 10 * PAGE);
  const kept = TEXTS.filter((text) => readFileSync(path).includes(text));
  expect(rescue(path)).toContain(`${kept.length + 2} of its records`);
});

test("with its first page gone it starts empty, and a second damaged file does not replace the first", () => {
  const path = filled();
  const first = spoil(path, 0);
  expect(rescue(path)).toContain("0 of its records");
  expect(rows(path, "SELECT * FROM prompts")).toEqual([]);
  const second = spoil(path, 0);
  rescue(path);
  expect(keptAside(path).map((aside) => readFileSync(aside).toString("hex"))).toEqual(
    [first, second].map((bytes) => bytes.toString("hex")),
  );
});

test("a transaction that fills the disk says so, stores nothing, and leaves the database usable", () => {
  const db = new Database(join(scratchFolder(), "test.db"), ["CREATE TABLE notes (text)"]);
  db.all("PRAGMA max_page_count = 5");
  const fill = () => db.transaction(() => TEXTS.map((text) => db.run("INSERT INTO notes VALUES (?)", text)));
  expect(() => db.transaction(fill)).toThrow(expect.toSatisfy(isDiskFull));
  db.transaction(() => db.run("INSERT INTO notes VALUES ('small')"));
  expect(db.all("SELECT text FROM notes")).toEqual([{ text: "small" }]);
  db.close();
});

test.for([0, 1])("a file that was cut to %i bytes is damaged, unless the home is new", (size) => {
  const path = filled();
  truncateSync(path, size);
  expect(rescue(path, false)).toBeUndefined();
  expect(rescue(path, true)).toMatch(/was damaged.* 0 of its records/);
  expect(rescue(path, true)).toBeUndefined();
});

test("so is one that lacks a part of its last page", () => {
  const path = filled();
  truncateSync(path, statSync(path).size - 10);
  expect(rescue(path)).toContain("was damaged");
});

test("of a deleted file, what the log of a crashed daemon holds is saved", () => {
  const [open, path] = [join(scratchFolder(), "open.db"), join(scratchFolder(), "test.db")];
  const db = new Database(open);
  db.run("INSERT INTO devices VALUES ('d', 'Phone', 'hash', 1, 1)");
  copyFileSync(`${open}-wal`, `${path}-wal`);
  db.close();
  expect(rescue(path, true)).toContain("was missing");
  expect(rows(path, "SELECT name FROM devices")).toEqual([{ name: "Phone" }]);
});

test.for(["x", "garbage ".repeat(1000)])("a lock file with something in it is reported, and works again", (text) => {
  const path = join(scratchFolder(), "daemon.lock");
  writeFileSync(path, text);
  const lock = takeLock(path)!;
  expect([lock.warning, takeLock(path)]).toEqual([expect.stringContaining("was damaged"), undefined]);
  lock.release();
  const next = takeLock(path)!;
  expect(next.warning).toBeUndefined();
  next.release();
});
