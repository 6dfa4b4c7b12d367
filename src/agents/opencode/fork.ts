import { dirname } from "node:path";
import { readOnly } from "../../platform/sqlite/database.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import type { ForkSupport } from "../shared/fork.ts";
import { updateCopy } from "./copies.ts";
import { newId, type Row, type WholeMessage, wholeMessagesIn } from "./database.ts";
import { importConversation, runCommand, savedSession } from "./import.ts";
import { copiesFolder, databasePath } from "./paths.ts";
import { rebuild } from "./rebuild.ts";
import { Head } from "./records.ts";

/** OpenCode's own fork needs its server, and stays in one folder and one account. */
export const forkOpenCode: ForkSupport = async (original, target) => {
  const past: unknown[] = [];
  for await (const { record, offset } of original.lines()) {
    if (offset >= original.cut.end) break;
    past.push(record);
  }
  const { database } = Head.parse(past[0]);
  const lastId = past.map((record) => stringField(record, "messageId")).findLast(Boolean) ?? "";
  const saved = savedSession(database, original.id);
  // A conversation that was kept outlives its rows in the database.
  const { title, messages } = saved
    ? { title: saved.title, messages: readOnly(database, (db) => wholeMessagesIn(db, original.id, lastId)) }
    : rebuild(past);
  const id = newId("ses");
  await importConversation(target, { id, title }, renamed(messages));
  const folder = copiesFolder(dirname(dirname(original.path)), target.env);
  const path = updateCopy({ database: databasePath(target.env), folder }, id);
  if (!path) throw new CodeTapError("agent_failed", "OpenCode saved the fork elsewhere than in its usual database.");
  return { id, path, companions: [], discard: () => runCommand(target, "session", "delete", id) };
};

/** An id is unique in the whole database. The new ones keep the order, and come before any that is made later. */
function renamed(messages: WholeMessage[]): WholeMessage[] {
  const ids = new Map(messages.map(({ id, createdAt }, index) => [id, newId("msg", createdAt, index % 0x1000)]));
  const renew = (data: Row["data"], field: string): object => ({ [field]: ids.get(stringField(data, field) ?? "") });
  return messages.map(({ id, createdAt, data, parts }) => {
    const isCut = data.role === "assistant" && isRecord(data.time) && !data.time.completed;
    const end = isCut && { time: { created: createdAt, completed: Date.now() } };
    return {
      id: ids.get(id) ?? id,
      createdAt,
      data: { ...data, ...end, ...renew(data, "parentID") },
      parts: parts.map((part, index) => ({
        id: newId("prt", createdAt, index),
        data: { ...part.data, ...renew(part.data, "tail_start_id") },
      })),
    };
  });
}
