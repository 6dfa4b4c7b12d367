// The SQL that chooses the sessions of a list.
import type { Value } from "../../platform/sqlite/database.ts";
import type { SessionRecord } from "./session-record.ts";
import { UNREAD_SESSIONS } from "./turns.ts";

export interface SessionFilter {
  adapter?: string;
  project?: string;
  pinned?: boolean;
  archived?: boolean;
  unread?: boolean;
  scripted?: boolean;
  /** The sessions of these conversations, and those of ours with the text in their name, title or first prompt. */
  search?: { conversationIds: string[]; text: string };
}

/** Where a session stands in the list. */
export type ListPlace = Pick<SessionRecord, "modifiedAt" | "id">;

const IS_SCRIPTED = "details ->> 'isScripted'";

export function pageOf(filter: SessionFilter, limit: number, after?: ListPlace): [clause: string, ...values: Value[]] {
  const [where, ...values] = whereOf(filter);
  return [
    `${indexFor(filter)} WHERE ${where} AND (modified_at, id) < (?, ?) ORDER BY modified_at DESC, id DESC LIMIT ?`,
    ...[...values, after?.modifiedAt ?? Number.MAX_SAFE_INTEGER, after?.id ?? "", limit],
  ];
}

export function indexFor({ scripted, unread, search }: SessionFilter): string {
  return scripted && !unread && !search ? "INDEXED BY sessions_scripted" : "";
}

/** Only what is asked for, so that SQLite can choose an index. */
export function whereOf(filter: SessionFilter): [sql: string, ...values: Value[]] {
  const { adapter, project, pinned, archived, unread, scripted, search } = filter;
  const tests: [string, ...Value[]][] = [];
  if (adapter) tests.push(["adapter = ?", adapter]);
  if (project !== undefined) tests.push(["project = ?", project]);
  if (pinned !== undefined) tests.push(["pinned = ?", Number(pinned)]);
  if (pinned) tests.push(["NOT only_found"]);
  // Only in this form does SQLite take the index of the archived sessions.
  if (archived !== undefined) tests.push(archived ? ["archived"] : ["archived = ?", 0]);
  if (unread !== undefined) tests.push([`id ${unread ? "" : "NOT"} IN ${UNREAD_SESSIONS}`]);
  if (scripted !== undefined) tests.push([scripted ? IS_SCRIPTED : `(${IS_SCRIPTED}) IS NOT TRUE`]);
  if (search) {
    tests.push([
      `rowid IN (SELECT rowid FROM sessions WHERE conversation_id IN (SELECT value FROM json_each(?)) UNION ALL
         SELECT rowid FROM sessions WHERE NOT only_found AND instr(lower(concat_ws(' ', name, title, first_prompt)), lower(?)))`,
      ...[JSON.stringify(search.conversationIds), search.text],
    ]);
  }
  return [tests.map(([sql]) => sql).join(" AND ") || "TRUE", ...tests.flatMap(([, ...values]) => values)];
}
