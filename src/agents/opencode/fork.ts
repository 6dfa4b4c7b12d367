import { dirname } from "node:path";
import { readOnly } from "../../platform/sqlite/database.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { isRecord, parse, stringField } from "../conversation/lenient.ts";
import type { ForkSupport } from "../shared/fork.ts";
import { updateCopy } from "./copies.ts";
import { messagesIn, newId, partRowsIn, type Row } from "./database.ts";
import { findSession, importConversation, runCommand } from "./import.ts";
import { copiesFolder, databasePath } from "./paths.ts";
import { Head } from "./records.ts";

/** OpenCode's own fork needs its server, and stays in one folder and one account. */
export const forkOpenCode: ForkSupport = async (original, target) => {
  let [database, lastId] = ["", ""];
  for await (const { record, offset } of original.lines()) {
    if (offset >= original.cut.end) break;
    database ||= parse(Head, record)?.database ?? "";
    lastId = stringField(record, "messageId") ?? lastId;
  }
  const { title } = findSession(database, original.id);
  const id = newId("ses");
  const messages = readOnly(database, (db) => {
    const rows = messagesIn(db, original.id);
    const kept = rows.slice(0, rows.findIndex((row) => row.id === lastId) + 1);
    return renamed(id, kept, (messageId) => partRowsIn(db, messageId));
  });
  await importConversation(target, { id, title }, messages);
  const folder = copiesFolder(dirname(dirname(original.path)), target.env);
  const path = updateCopy({ database: databasePath(target.env), folder }, id);
  if (!path) throw new CodeTapError("agent_failed", "OpenCode saved the fork elsewhere than in its usual database.");
  return { id, path, companions: [], discard: () => runCommand(target, "session", "delete", id) };
};

/** An id is unique in the whole database. The new ones keep the order, and come before any that is made later. */
function renamed(sessionID: string, rows: Row[], partsOf: (messageId: string) => Row[]): object[] {
  const ids = new Map(rows.map(({ id, createdAt }, index) => [id, newId("msg", createdAt, index % 0x1000)]));
  const renew = (data: Row["data"], field: string): object => ({ [field]: ids.get(stringField(data, field) ?? "") });
  return rows.map(({ id, createdAt, data }) => {
    const messageID = ids.get(id);
    const isCut = data.role === "assistant" && isRecord(data.time) && !data.time.completed;
    const end = isCut && { time: { created: createdAt, completed: Date.now() } };
    return {
      info: { ...data, ...end, ...renew(data, "parentID"), id: messageID, sessionID },
      parts: partsOf(id).map((part, index) => ({
        ...part.data,
        ...renew(part.data, "tail_start_id"),
        id: newId("prt", createdAt, index),
        messageID,
        sessionID,
      })),
    };
  });
}
