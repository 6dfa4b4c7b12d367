// OpenCode keeps every conversation in one SQLite database: a session has messages, and a message has parts.
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { Count, isRecord, maybe, maybeBoolean, maybeNumber, maybeString, parse } from "../conversation/lenient.ts";

/** A turn may run this long after its session was last touched. */
const ACTIVE_MS = 24 * 3600_000;
const Fields = z.record(z.string(), z.unknown());

export const ModelError = z.object({
  name: z.string(),
  data: z
    .object({
      message: maybeString,
      statusCode: maybeNumber,
      responseBody: maybeString,
      responseHeaders: maybe(z.record(z.string(), z.string())),
    })
    .partial()
    .catch({}),
});
export type ModelError = z.infer<typeof ModelError>;

export const MessageInfo = z.object({
  role: z.string(),
  time: z.object({ created: z.number(), completed: maybeNumber }),
  providerID: maybeString,
  modelID: maybeString,
  finish: maybeString,
  error: maybe(ModelError),
  /** It holds the summary that replaces the context. */
  summary: maybeBoolean,
  cost: maybeNumber,
  tokens: maybe(
    z.object({ input: Count, output: Count, reasoning: Count, cache: z.object({ read: Count, write: Count }) }),
  ),
});
export type MessageInfo = z.infer<typeof MessageInfo>;

const Times = maybe(z.object({ start: maybeNumber, end: maybeNumber }));

export const Part = z.object({
  id: z.string(),
  type: z.string(),
  text: maybeString,
  /** OpenCode wrote it, and not the user. */
  synthetic: maybeBoolean,
  time: Times,
  url: maybeString,
  tool: maybeString,
  callID: maybeString,
  state: maybe(
    z.object({
      status: z.string(),
      input: maybe(Fields),
      output: maybeString,
      error: maybeString,
      metadata: maybe(Fields),
      attachments: maybe(z.array(z.unknown())),
      time: Times,
    }),
  ),
  error: maybe(ModelError),
  /** Of a command that starts a subagent. */
  command: maybeString,
  /** Of a compaction: the first message that stays in the context. */
  tail_start_id: maybeString,
});
export type Part = z.infer<typeof Part>;

export interface SessionRow {
  id: string;
  parentId: string | null;
  cwd: string;
  title: string;
  /** JSON that names the first message that `/undo` has taken back. The next prompt deletes those. */
  revert: string | null;
  archivedAt: number | null;
  updatedAt: number;
  /** When one of its newest messages or their parts last changed. Null for a session that has long been at rest. */
  activeAt: number | null;
}

export interface Row {
  id: string;
  createdAt: number;
  data: JsonRecord;
}

export interface WholeMessage extends Row {
  parts: Pick<Row, "id" | "data">[];
}

const NEWEST = "SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 3";
const SESSIONS = `SELECT id, parent_id AS parentId, directory AS cwd, title, revert, time_archived AS archivedAt,
    time_updated AS updatedAt,
    CASE WHEN time_updated > ?1 THEN max(
      coalesce((SELECT max(time_updated) FROM message WHERE id IN (${NEWEST})), 0),
      coalesce((SELECT max(time_updated) FROM part WHERE message_id IN (${NEWEST})), 0)
    ) END AS activeAt
  FROM session`;

/** Newest first. At its first start, OpenCode makes the file a moment before the tables. */
export function sessionsIn(db: Database): SessionRow[] {
  if (db.all("SELECT 1 FROM sqlite_master LIMIT 1").length === 0) return [];
  return db.all<SessionRow>(`${SESSIONS} ORDER BY time_updated DESC`, Date.now() - ACTIVE_MS).filter(hasPlainId);
}

export function sessionIn(db: Database, id: string): SessionRow | undefined {
  return db.all<SessionRow>(`${SESSIONS} WHERE id = ?2`, Date.now() - ACTIVE_MS, id).find(hasPlainId);
}

/** A session's messages from `from` on, oldest first. */
export function messagesIn(db: Database, sessionId: string, from?: Pick<Row, "id" | "createdAt">): Row[] {
  const where = "session_id = ? AND (time_created, id) >= (?, ?) ORDER BY time_created, id";
  return rows(db, `message WHERE ${where}`, sessionId, from?.createdAt ?? 0, from?.id ?? "");
}

export function countBefore(db: Database, sessionId: string, { id, createdAt }: Pick<Row, "id" | "createdAt">): number {
  const sql = "SELECT count(*) AS count FROM message WHERE session_id = ? AND (time_created, id) < (?, ?)";
  return db.all<{ count: number }>(sql, sessionId, createdAt, id)[0]?.count ?? 0;
}

function partRowsIn(db: Database, messageId: string): Row[] {
  return rows(db, "part WHERE message_id = ? ORDER BY id", messageId);
}

/** A session's messages up to `lastId` with their parts, oldest first. */
export function wholeMessagesIn(db: Database, sessionId: string, lastId: string): WholeMessage[] {
  const all = messagesIn(db, sessionId);
  const wanted = all.slice(0, all.findIndex(({ id }) => id === lastId) + 1);
  return wanted.map((row) => ({ ...row, parts: partRowsIn(db, row.id) }));
}

export function partsIn(db: Database, messageId: string): Part[] {
  return partRowsIn(db, messageId).flatMap(({ id, data }) => parse(Part, { ...data, id }) ?? []);
}

let serial = 0;

/** Makes an id as OpenCode does. The ids of messages and parts rise with the time, and those of sessions fall. */
export function newId(prefix: "ses" | "msg" | "prt", at = Date.now(), count = (serial++ % 0xfff) + 1): string {
  const order = BigInt(at) * 0x1000n + BigInt(count);
  const time = BigInt.asUintN(48, prefix === "ses" ? ~order : order);
  return `${prefix}_${time.toString(16).padStart(12, "0")}${randomBytes(7).toString("hex")}`;
}

function rows(db: Database, from: string, ...values: (string | number)[]): Row[] {
  return db
    .all<Omit<Row, "data"> & { data: string }>(`SELECT id, time_created AS createdAt, data FROM ${from}`, ...values)
    .map((row) => {
      const data = parseJson(row.data);
      return { ...row, data: isRecord(data) ? data : {} };
    });
}

/** An imported conversation can have any id, and an id becomes the name of a file. */
function hasPlainId({ id }: SessionRow): boolean {
  return /^[\w-]{1,100}$/.test(id);
}
