// The copies of OpenCode's conversations, from a database with the columns that CodeTap reads.
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readPage } from "../../../src/agents/conversation/page.ts";
import { Copier } from "../../../src/agents/opencode/copier.ts";
import { updateCopy } from "../../../src/agents/opencode/copies.ts";
import { endingOf } from "../../../src/agents/opencode/ends.ts";
import { openCodeFormat } from "../../../src/agents/opencode/reader.ts";
import { filesUnder } from "../../../src/platform/files.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { scratchFolder } from "../scratch.ts";

const SCHEMA = `
  CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, revert, time_archived, time_updated);
  CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
  CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data)`;
const DONE = { time: { start: 1, end: 2 } };

class Home {
  readonly root = scratchFolder();
  readonly store = { database: join(this.root, "opencode.db"), folder: join(this.root, "copies") };
  readonly db = new Database(this.store.database, [SCHEMA]);

  constructor() {
    onTestFinished(() => this.db.close());
    this.session("ses_a");
  }

  session(id: string, parent: string | null = null): void {
    this.db.run("INSERT INTO session VALUES (?, ?, '/shop', 'A title', NULL, NULL, 1000)", id, parent);
  }

  /** The same number again replaces the message. */
  message(number: number, info: object, ...parts: object[]): void {
    const id = `msg_${number}`;
    this.db.run("INSERT OR REPLACE INTO message VALUES (?, 'ses_a', ?, 0, ?)", id, number, JSON.stringify(info));
    for (const [index, part] of parts.entries())
      this.db.run(
        "INSERT OR REPLACE INTO part VALUES (?, ?, 'ses_a', 0, 0, ?)",
        `prt_${number}_${index}`,
        id,
        JSON.stringify(part),
      );
  }

  prompt(created: number, text: string): void {
    this.message(created, { role: "user", time: { created } }, { type: "text", text });
  }

  reply(created: number, completed: number | undefined, ...parts: object[]): void {
    this.message(created, { role: "assistant", finish: completed && "stop", time: { created, completed } }, ...parts);
  }

  async shown(): Promise<string[]> {
    const { items } = await readPage(openCodeFormat, updateCopy(this.store, "ses_a")!, { limit: 50 });
    return items.map((item) => (item.kind === "tool" ? `${item.summary} ${item.status}` : item.text));
  }

  get inode(): number {
    return fs.statSync(join(this.store.folder, "ses_a.jsonl")).ino;
  }
}

const shell = (command: string, status: string): object => ({
  type: "tool",
  tool: "bash",
  state: { status, input: { command } },
});

test("a copy only grows while a turn runs, and a prompt that waits behind it comes after its end", async () => {
  const home = new Home();
  home.prompt(1, "first");
  home.reply(2, undefined, { type: "text", text: "" });
  expect(await home.shown()).toEqual(["first"]);
  const { inode } = home;
  const words = { type: "text", text: "looking", ...DONE };
  home.prompt(3, "typed meanwhile");
  home.reply(2, undefined, words, shell("one", "running"), shell("two", "completed"));
  expect(await home.shown()).toEqual(["first", "looking", "one running", "two done"]);
  home.reply(2, 9, words, shell("one", "completed"), shell("two", "completed"));
  expect(await home.shown()).toEqual(["first", "looking", "one done", "two done", "typed meanwhile"]);
  expect(home.inode).toBe(inode);
});

test("a reply that a dead server left unfinished hides nothing after it", async () => {
  const home = new Home();
  home.prompt(1, "first");
  home.reply(2, undefined, shell("one", "running"));
  await home.shown();
  home.prompt(3, "second");
  home.reply(4, 5, { type: "text", text: "answer", ...DONE });
  expect(await home.shown()).toEqual(["first", "one cancelled", "second", "answer"]);
});

test("an undo, a redo and a deleted message show, and a damaged row costs only itself", async () => {
  const home = new Home();
  for (const [index, text] of ["one", "two", "three"].entries()) home.prompt(index + 1, text);
  await home.shown();
  home.db.run("UPDATE session SET revert = ?", JSON.stringify({ messageID: "msg_2" }));
  expect(await home.shown()).toEqual(["one"]);
  home.db.run("UPDATE session SET revert = NULL");
  expect(await home.shown()).toEqual(["one", "two", "three"]);
  home.db.run("DELETE FROM message WHERE id = 'msg_1'");
  home.db.run("UPDATE message SET data = '{' WHERE id = 'msg_2'");
  expect(await home.shown()).toEqual(["three"]);
});

test("copies follow the database: subagents lie apart, an odd id makes no file, and what is deleted goes", async () => {
  const home = new Home();
  home.session("ses_child", "ses_a");
  home.session("ses_grandchild", "ses_child");
  home.session("../outside");
  const faults: unknown[] = [];
  const copier = new Copier({ OPENCODE_DB: home.store.database }, home.store.folder, (error) => faults.push(error));
  onTestFinished(() => copier.close());
  const copies = (): string[] =>
    filesUnder(home.root)
      .flatMap((path) => (path.endsWith(".jsonl") ? path.slice(home.root.length) : []))
      .toSorted();
  await copier.first;
  expect(copies()).toEqual([
    "/copies/ses_a.jsonl",
    "/copies/ses_a.steps/ses_child.jsonl",
    "/copies/ses_a.steps/ses_grandchild.jsonl",
  ]);
  home.db.run("DELETE FROM session");
  await expect.poll(copies, { timeout: 15_000 }).toEqual([]);
  expect(faults).toEqual([]);
});

test("a database that cannot be read is reported, and costs no copy", async () => {
  const home = new Home();
  const path = updateCopy(home.store, "ses_a")!;
  home.db.run("ALTER TABLE session RENAME TO renamed");
  const faults: unknown[] = [];
  const copier = new Copier({ OPENCODE_DB: home.store.database }, home.store.folder, (error) => faults.push(error));
  await copier.first;
  copier.close();
  expect([faults.length, fs.existsSync(path)]).toEqual([1, true]);
});

test("a database that has no tables yet is no fault", async () => {
  const root = scratchFolder();
  fs.writeFileSync(join(root, "new.db"), "");
  const faults: unknown[] = [];
  const copier = new Copier({ OPENCODE_DB: join(root, "new.db") }, join(root, "copies"), (error) => faults.push(error));
  await copier.first;
  copier.close();
  expect(faults).toEqual([]);
});

test("a 429 is a plan's limit only if it says so, or names a far reset", () => {
  const ending = (data: object): unknown =>
    endingOf(
      {
        role: "assistant",
        time: { created: 0, completed: 1000 },
        error: { name: "APIError", data: { statusCode: 429, ...data } },
      } as Parameters<typeof endingOf>[0],
      [],
    );
  expect(ending({ message: "Slow down", responseHeaders: { "retry-after": "3" } })).toMatchObject({
    outcome: "failed",
  });
  expect(ending({ message: "Slow down", responseHeaders: { "retry-after": "3600" } })).toMatchObject({
    resetsAt: 3_601_000,
  });
  const responseBody = JSON.stringify({ error: { type: "usage_limit_reached", resets_at: 7200 } });
  expect(ending({ message: "Reached", responseBody })).toEqual({
    outcome: "limited",
    reason: "Reached",
    resetsAt: 7_200_000,
  });
});
