// Search, export, pictures, forks and token counts all stand on files of records. So each conversation in OpenCode's
// database has a copy in CodeTap's home, which only follows the database and can be made anew at any time.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { parseJson, readText, writeAtomic } from "../../platform/files.ts";
import { digestOf } from "../../platform/home.ts";
import { type Database, readOnly } from "../../platform/sqlite/database.ts";
import { parse, stringField } from "../conversation/lenient.ts";
import { Source } from "../conversation/source.ts";
import { countBefore, MessageInfo, messagesIn, partsIn, type Row, sessionIn, type SessionRow } from "./database.ts";
import { stepsFolder } from "./paths.ts";
import { type CopyRecord, Head, NO_PAST, type Past, recordsOf } from "./records.ts";

const UNTITLED = /^(New|Child) session - \d{4}-/;
const MOST_REMEMBERED = 100;
const MOST_DEPTH = 20;
const HEAD_BYTES = 16 * 1024;

/** A database, and the folder of its copies. */
export interface Store {
  database: string;
  folder: string;
}

/** Where a copy ends, so that only its last message is read again. */
interface End {
  /** If this changes, the whole copy is made anew. */
  basis: string;
  title?: string;
  message?: Pick<Row, "id" | "createdAt"> & { index: number; digests: string[] };
  /** The past before that message. */
  past: Past;
}

const ends = new Map<string, End & { file: string }>();

/** Brings one conversation's copy up to date, and gives its path. Undefined if the database has no such conversation. */
export function updateCopy(store: Store, id: string): string | undefined {
  return readOnly(store.database, (db) => {
    const session = sessionIn(db, id);
    if (!session) return undefined;
    const path = copyPath(store.folder, session, (parentId) => sessionIn(db, parentId));
    update(db, store, session, path);
    return path;
  });
}

export function copyPath(folder: string, session: SessionRow, find: (id: string) => SessionRow | undefined): string {
  let top = session;
  for (let depth = 0; top.parentId && depth < MOST_DEPTH; depth++) top = find(top.parentId) ?? top;
  const path = join(folder, `${top.id}.jsonl`);
  return session.parentId ? join(stepsFolder(path), `${session.id}.jsonl`) : path;
}

export function headOf(path: string): Head | undefined {
  const source = Source.open(path);
  try {
    return parse(Head, parseJson(source?.read(0, HEAD_BYTES).toString().split("\n")[0]));
  } finally {
    source?.close();
  }
}

function update(db: Database, { database }: Store, session: SessionRow, path: string): void {
  const { id, cwd, archivedAt, revert, updatedAt, activeAt } = session;
  const head = lineOf({ type: "session", id, cwd, database, archived: archivedAt !== null });
  const [basis, known] = [head + revert, ends.get(path)];
  const added = known?.basis === basis && known.file === stampOf(path) ? readOn(db, session, known) : undefined;
  const read = added ?? readOn(db, session, { basis, past: NO_PAST });
  if (!read || added?.text === "") return;
  ends.delete(path);
  if (added) fs.appendFileSync(path, added.text);
  else if (readText(path) !== head + read.text) {
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomic(path, head + read.text);
  }
  const time = new Date(Math.max(updatedAt, activeAt ?? 0));
  fs.utimesSync(path, time, time);
  ends.set(path, { ...read.end, file: stampOf(path) });
  if (ends.size > MOST_REMEMBERED) ends.delete(ends.keys().next().value ?? "");
}

/** What comes after `from`. Undefined if something before it has changed. */
function readOn(db: Database, session: SessionRow, from: End): { text: string; end: End } | undefined {
  const { message: known } = from;
  const rows = messagesIn(db, session.id, known);
  if (known && (rows[0]?.id !== known.id || countBefore(db, session.id, known) !== known.index)) return undefined;
  const undone = stringField(parseJson(session.revert ?? ""), "messageID");
  const lastReply = rows.findLastIndex(({ data }) => data.role === "assistant");
  const end = { ...from };
  let [text, past] = ["", from.past];
  for (const [index, { id, createdAt, data }] of rows.entries()) {
    if (id === undone) break;
    const info = parse(MessageInfo, data);
    if (!info) continue;
    const read = recordsOf({ id, info, parts: partsIn(db, id) }, past);
    const lines = new Map(read.records.map(lineOf).map((line) => [digestOf(line), line]));
    const old = id === known?.id ? known.digests : [];
    if (old.some((digest) => !lines.has(digest))) return undefined;
    for (const [digest, line] of lines) if (!old.includes(digest)) text += line;
    end.message = { id, createdAt, digests: [...lines.keys()], index: (known?.index ?? 0) + index };
    [end.past, past] = [past, read.past];
    // Prompts that wait behind a running reply are copied once it is over. An unfinished reply that has a later one was
    // cut off for good.
    if (index === lastReply && info.time.completed === undefined) break;
  }
  end.title = UNTITLED.test(session.title) ? undefined : session.title;
  if (end.title && end.title !== from.title) text += lineOf({ type: "title", title: end.title });
  return { text, end };
}

function lineOf(record: CopyRecord): string {
  return `${JSON.stringify(record)}\n`;
}

function stampOf(path: string): string {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size}`;
}
