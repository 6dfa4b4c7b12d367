import type { Env } from "../../platform/home.ts";
import type { Database, Value } from "../../platform/sqlite/database.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import type { LimitWait, Turn } from "../../protocol/turn.ts";
import { LIMIT_WAIT } from "./holds.ts";
import { type ConversationKey, SessionFiles } from "./session-files.ts";
import { indexFor, type ListPlace, pageOf, type SessionFilter, whereOf } from "./session-filter.ts";
import type { SessionRecord, StoredLabels } from "./session-record.ts";
import { LAST_TURN, UNREAD_SINCE } from "./turns.ts";

type Row = Pick<
  SessionRecord,
  "id" | "adapter" | "cwd" | "project" | "conversationId" | "title" | "firstPrompt" | "modifiedAt"
> & {
  details: string;
  lastTurn: string | null;
  unreadSince: number | null;
  limitWait: string | null;
  name: string | null;
  pinned: number;
  archived: number;
};

const SELECT = `SELECT id, adapter, cwd, project, conversation_id AS conversationId, title, first_prompt AS firstPrompt,
  modified_at AS modifiedAt, details, name, pinned, archived, ${LAST_TURN} AS lastTurn,
  ${UNREAD_SINCE} AS unreadSince, ${LIMIT_WAIT} AS limitWait FROM sessions`;

export class SessionTable {
  readonly files: SessionFiles;
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    this.files = new SessionFiles(db);
  }

  save(record: SessionRecord): void {
    const { id, adapter, cwd, project, conversationId, title, firstPrompt, modifiedAt, ...rest } = record;
    const { labels: _labels, lastTurn: _lastTurn, unreadSince: _unreadSince, limitWait: _limitWait, ...details } = rest;
    this.#db.run(
      `INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, NULL, 0, 0, 0, NULL) ON CONFLICT (id) DO UPDATE
       SET only_found = 0, adapter = ?2, cwd = ?3, project = ?4, conversation_id = ?5, title = ?6, first_prompt = ?7, modified_at = ?8, details = ?9`,
      ...[id, adapter, cwd, project, conversationId, title, firstPrompt, modifiedAt, JSON.stringify(details)],
    );
  }

  remove(id: string): void {
    this.#db.run("DELETE FROM sessions WHERE id = ?", id);
  }

  /** By its own id, an alias, or its conversation's id. */
  find(id: string): SessionRecord | undefined {
    const where = "id = ?1 OR conversation_id = ?1 OR id = (SELECT session_id FROM session_aliases WHERE alias = ?1)";
    return this.#select(`WHERE ${where} ORDER BY id = ?1 DESC`, id)[0];
  }

  startingWith(prefix: string): SessionRecord[] {
    return this.#select(
      "WHERE id BETWEEN ?1 AND ?2 OR conversation_id BETWEEN ?1 AND ?2 LIMIT 5",
      prefix,
      `${prefix}\u{10ffff}`,
    );
  }

  /** Newest first, each with the start of what stands as its title. */
  titles(): { id: string; title: string }[] {
    const title = "substr(coalesce(name, title, first_prompt, ''), 1, 1000)";
    return this.#db.all(`SELECT id, ${title} AS title FROM sessions ORDER BY modified_at DESC`);
  }

  latestIn(cwd: string, adapter: string | undefined, account?: string): SessionRecord | undefined {
    const ofAccount = `?3 IS NULL OR coalesce(details ->> 'account', '${DEFAULT_ACCOUNT}') = ?3`;
    const where = `cwd = ?1 AND (?2 IS NULL OR adapter = ?2) AND (${ofAccount})`;
    const order = "ORDER BY modified_at DESC, id DESC LIMIT 1";
    return this.#select(`WHERE ${where} ${order}`, cwd, adapter ?? null, account ?? null)[0];
  }

  addAlias(alias: string, id: string): void {
    this.#db.run("INSERT OR REPLACE INTO session_aliases VALUES (?, ?)", alias, id);
  }

  /** The id, the messages, the holds and the turns of `from` now belong to `into`. */
  merge(from: string, into: string): void {
    this.#db.transaction(() => {
      this.#db.run("UPDATE session_aliases SET session_id = ? WHERE session_id = ?", into, from);
      for (const table of ["messages", "turns", "notes"])
        this.#db.run(`UPDATE OR IGNORE ${table} SET session_id = ? WHERE session_id = ?`, into, from);
      const ofMessages = "session_id = ? AND details ->> 'scope' IS NOT NULL";
      this.#db.run(`UPDATE OR IGNORE holds SET session_id = ? WHERE ${ofMessages}`, into, from);
      this.remove(from);
      this.addAlias(from, into);
    });
  }

  /** Newest first. */
  page(filter: SessionFilter, limit: number, after?: ListPlace): SessionRecord[] {
    return this.#select(...pageOf(filter, limit, after));
  }

  /** The same rows, with only what an index holds of them. */
  places(filter: SessionFilter, limit: number, after?: ListPlace): (ListPlace & { conversationId: string | null })[] {
    const [clause, ...values] = pageOf(filter, limit, after);
    const columns = "id, modified_at AS modifiedAt, conversation_id AS conversationId";
    return this.#db.all(`SELECT ${columns} FROM sessions ${clause}`, ...values);
  }

  /** One for each session, and empty for a session that has none yet. */
  conversationIds(filter: SessionFilter): string[] {
    const [where, ...values] = whereOf(filter);
    const sql = `SELECT json_group_array(coalesce(conversation_id, '')) AS ids FROM sessions ${indexFor(filter)} WHERE ${where}`;
    return JSON.parse(this.#db.all<{ ids: string }>(sql, ...values)[0]?.ids ?? "[]") as string[];
  }

  count(filter: SessionFilter): number {
    // Indexes answer both of these, where the question itself would read every row.
    if (filter.scripted === false)
      return this.count({ ...filter, scripted: undefined }) - this.count({ ...filter, scripted: true });
    const [where, ...values] = whereOf(filter);
    // The usual list. SQLite counts a whole table without reading its rows.
    if (where === "archived = ?" && filter.archived === false)
      return this.#count("") - this.#count("INDEXED BY sessions_archived WHERE archived");
    return this.#count(`${indexFor(filter)} WHERE ${where}`, ...values);
  }

  /** Newest first, each with the agent that last worked there. A reviewer does not count as one. */
  projects(): { path: string; adapter: string; lastModified: number; sessions: number }[] {
    const workedAt = "iif(id IN (SELECT session_id FROM reviews), 0, modified_at)";
    const columns = `project AS path, adapter, max(${workedAt}) AS lastModified, sum(NOT archived) AS sessions`;
    return this.#db.all(
      `SELECT ${columns} FROM sessions WHERE project != '' GROUP BY project ORDER BY lastModified DESC`,
    );
  }

  projectPaths(): string[] {
    return this.#db.all<{ path: string }>("SELECT DISTINCT project AS path FROM sessions").map(({ path }) => path);
  }

  /** By folder, for those in which a session ran. */
  projectsOf(folders: string[]): Map<string, string> {
    const sql = "SELECT DISTINCT cwd, project FROM sessions WHERE cwd IN (SELECT value FROM json_each(?))";
    const rows = this.#db.all<{ cwd: string; project: string }>(sql, JSON.stringify(folders));
    return new Map(rows.map(({ cwd, project }) => [cwd, project]));
  }

  moveProject(from: string, to: string): void {
    this.#db.run("UPDATE sessions SET project = ? WHERE project = ?", to, from);
  }

  label(id: string, { name, pinned, archived }: StoredLabels): void {
    const sql = "UPDATE sessions SET name = ?, pinned = ?, archived = ?, only_found = 0 WHERE id = ?";
    this.#db.run(sql, name, Number(pinned), Number(archived), id);
  }

  names(): { conversationId: string; name: string }[] {
    const named = "NOT only_found AND name IS NOT NULL AND conversation_id IS NOT NULL";
    return this.#db.all(
      `SELECT conversation_id AS conversationId, name FROM sessions INDEXED BY sessions_of_ours WHERE ${named}`,
    );
  }

  /** Those that are pinned or named. */
  labelled(): SessionRecord[] {
    return this.#select("INDEXED BY sessions_of_ours WHERE NOT only_found AND (pinned OR name IS NOT NULL)");
  }

  idOf({ adapter, conversationId }: ConversationKey): string | undefined {
    const sql = "SELECT id FROM sessions WHERE conversation_id = ? AND adapter = ?";
    return this.#db.all<{ id: string }>(sql, conversationId, adapter)[0]?.id;
  }

  isTaken(id: string): boolean {
    const sql = "SELECT 1 FROM sessions WHERE id = ?1 UNION ALL SELECT 1 FROM session_aliases WHERE alias = ?1";
    return this.#db.all(sql, id).length > 0;
  }

  withFile(path: string): SessionRecord | undefined {
    return this.#select("WHERE details ->> 'conversationPath' = ?", path)[0];
  }

  /** Where the agents that we started kept their files. */
  homes(): Pick<SessionRecord, "adapter" | "homeVariables">[] {
    const sql = "SELECT DISTINCT adapter, details -> 'homeVariables' AS variables FROM sessions WHERE NOT only_found";
    return this.#db
      .all<{ adapter: string; variables: string }>(sql)
      .map(({ adapter, variables }) => ({ adapter, homeVariables: JSON.parse(variables) as Env }));
  }

  #count(clause: string, ...values: Value[]): number {
    return (
      this.#db.all<{ total: number }>(`SELECT count(*) AS total FROM sessions ${clause}`, ...values)[0]?.total ?? 0
    );
  }

  #select(clause: string, ...values: Value[]): SessionRecord[] {
    return this.#db
      .all<Row>(`${SELECT} ${clause}`, ...values)
      .map(({ details, name, pinned, archived, lastTurn, unreadSince, limitWait, ...columns }) => {
        const labels = { name, pinned: pinned > 0, archived: archived > 0 };
        return Object.assign(
          JSON.parse(details) as SessionRecord,
          columns,
          { labels },
          lastTurn && { lastTurn: JSON.parse(lastTurn) as Turn },
          unreadSince !== null && { unreadSince },
          limitWait && { limitWait: JSON.parse(limitWait) as LimitWait },
        );
      });
  }
}
