import type { Env } from "../../platform/home.ts";
import type { Database, Value } from "../../platform/sqlite/database.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import type { Exit, Session, Settings, Usage } from "../../protocol/session.ts";
import type { LimitWait, Turn } from "../../protocol/turn.ts";
import { LIMIT_WAIT } from "./holds.ts";
import { LAST_TURN, UNREAD_SESSIONS, UNREAD_SINCE } from "./turns.ts";

export interface SessionRecord {
  id: string;
  adapter: string;
  /** Missing for its agent's default account. */
  account?: string;
  cwd: string;
  project: string;
  conversationId: string | null;
  title: string | null;
  firstPrompt: string | null;
  /** The time of its last message, else of its start. */
  modifiedAt: number;
  /** When its agent last opened its conversation. What had ended by then is no news. */
  openedAt?: number;
  /** A script began it. False once the user has started or resumed it here, whatever its file says. */
  isScripted?: boolean;
  labels: StoredLabels;
  conversationPath?: string;
  /** The agent has deleted its file, and `conversationPath` is CodeTap's copy. */
  isOnlyCopy?: boolean;
  /** The folder that its agent first left for a worktree. It goes on there if the worktree is removed. */
  movedFrom?: string;
  /** A turn ran in the conversation, so it must be resumed even if we cannot read its file. */
  hasTurns?: boolean;
  /** What the user chose, which a resume asks for again. */
  chosen: Settings;
  /** What the agent last reported. */
  current: Settings;
  /** What the agent calls the model that it was last given, which may not be the name that it takes. */
  chosenModelShown?: string;
  usage: Usage;
  agentArgs: string[];
  /** The user trusted the folder for this session. */
  trust: boolean;
  /** The agent's home variables at the first launch: a resume must look for the conversation there. */
  homeVariables: Env;
  /** Where its conversation has gone so far. Missing for one that CodeTap never saw running. */
  provider?: ProviderPin;
  /** The session whose agent started this one. */
  parentId?: string;
  /** It was closed for being idle, so it comes back as it was. */
  closedIdle?: boolean;
  /** A tool's reply has told it what its agent lacks. */
  warned?: boolean;
  /** The session whose work this one reviews. It makes every launch of this one read-only. */
  reviewOf?: string;
  forkedFrom?: Session["forkedFrom"];
  /** A fork has the turns of its original that began before this time. */
  forkedAt?: number;
  /** The run that it was started for, and with which it closes. */
  openedFor?: string;
  /** Added to the environment of each of its launches. */
  variables?: Env;
  /** It was the worker of a task that has landed and was removed. */
  landed?: Session["landed"];
  /** Oldest first. */
  moves?: StoredMove[];
  /** The session that left this conversation when it moved. */
  movedTo?: string;
  /** Where it moves at a limit, in place of its project's list. */
  fallback?: string[];
  exit?: Exit;
  /** Read from the turns, and never stored here. */
  lastTurn?: Turn;
  /** Likewise. A live session's record does not keep up with it. */
  unreadSince?: number;
  /** Read from the holds. */
  limitWait?: LimitWait;
}

export interface StoredMove {
  at: number;
  from: Pick<SessionRecord, "adapter" | "account"> & { name: string };
  to: StoredMove["from"];
  /** The session's title then, which a new agent must not replace with one about its first words. */
  title?: string;
  /** The session that now has the conversation that was left, if anything was said in it. */
  leftId?: string;
  /** The new conversation is a copy of the old one. */
  isCarried: boolean;
  isAutomatic?: boolean;
}

export interface ProviderPin {
  /** The variables that chose the provider and the account. */
  variables: Record<string, PinnedVariable>;
  /** They were a caller's own, and not those that the folder gives anyone. */
  isOwn: boolean;
}

export interface PinnedVariable {
  digest: string;
  /** Only if it is no secret. */
  value?: string;
}

/** The user's own notes. Only `label` stores them, so that no record that was read earlier can undo them. */
export interface StoredLabels {
  name: string | null;
  pinned: boolean;
  archived: boolean;
}

export const NO_LABELS: StoredLabels = { name: null, pinned: false, archived: false };

/** What an agent's file says of a conversation. */
export interface FoundConversation extends Pick<
  SessionRecord,
  "adapter" | "account" | "cwd" | "title" | "firstPrompt" | "modifiedAt" | "homeVariables"
> {
  conversationId: string;
  path: string;
  /** Names the state of the file that this was read from, if the indexer read one. */
  stamp: string | null;
  /** Until this is known, the file's time in `modifiedAt` stands in, but only for a session that is new to us. */
  lastMessageAt?: number;
  isScripted?: true;
  model?: string;
  usage?: Usage;
  archived?: boolean;
  isOnlyCopy?: true;
}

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

type Key = Pick<FoundConversation, "adapter" | "conversationId">;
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
const IS_SCRIPTED = "details ->> 'isScripted'";

export class SessionTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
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

  setFile(id: string, conversationPath: string, isOnlyCopy: boolean): void {
    const patch = JSON.stringify({ conversationPath, isOnlyCopy: isOnlyCopy || null });
    this.#db.run("UPDATE sessions SET details = json_patch(details, ?), stamp = NULL WHERE id = ?", patch, id);
  }

  idOf({ adapter, conversationId }: Key): string | undefined {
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

  /** A session that has run here keeps its folder and its settings. Archiving in the agent moves the file; compressing does not. */
  saveFound(id: string, project: string, found: FoundConversation): void {
    const { adapter, cwd, conversationId, title, firstPrompt, lastMessageAt, stamp, homeVariables } = found;
    const modifiedAt = lastMessageAt ?? found.modifiedAt;
    const file = { conversationPath: found.path, hasTurns: true, usage: found.usage ?? {} };
    const details = {
      account: found.account,
      homeVariables,
      chosen: {},
      current: { model: found.model },
      agentArgs: [],
      trust: false,
      isScripted: found.isScripted,
      ...file,
    };
    this.#db.run(
      `INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, NULL, 0, coalesce(?10, 0), 1, ?11)
       ON CONFLICT (id) DO UPDATE SET
         cwd = iif(only_found, ?3, cwd), project = iif(only_found, ?4, project), stamp = ?11,
         modified_at = coalesce(?13, modified_at),
         title = iif(only_found, ?6, coalesce(?6, title)), first_prompt = coalesce(?7, first_prompt),
         archived = iif(replace(details ->> 'conversationPath', '.zst', '') = replace(?12 ->> 'conversationPath', '.zst', ''),
           archived, coalesce(?10, archived)),
         details = iif(only_found, ?9, json_patch(json_patch(?14, details), ?12))`,
      ...[id, adapter, cwd, project, conversationId, title, firstPrompt, modifiedAt, JSON.stringify(details)],
      ...[found.archived === undefined ? null : Number(found.archived), stamp],
      JSON.stringify({ ...file, isOnlyCopy: found.isOnlyCopy ?? null }),
      ...[lastMessageAt ?? null, JSON.stringify({ isScripted: found.isScripted })],
    );
  }

  /** A session goes with its file, unless it has run here or has labels. */
  loseFile(id: string): void {
    this.#db.run("DELETE FROM sessions WHERE id = ? AND only_found", id);
    this.#db.run("UPDATE sessions SET stamp = NULL WHERE id = ?", id);
  }

  stamps(): (Key & { stamp: string; path: string })[] {
    return this.#db.all(
      "SELECT adapter, conversation_id AS conversationId, stamp, coalesce(details ->> 'conversationPath', '') AS path FROM sessions WHERE stamp IS NOT NULL AND conversation_id IS NOT NULL",
    );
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

function pageOf(filter: SessionFilter, limit: number, after?: ListPlace): [clause: string, ...values: Value[]] {
  const [where, ...values] = whereOf(filter);
  return [
    `${indexFor(filter)} WHERE ${where} AND (modified_at, id) < (?, ?) ORDER BY modified_at DESC, id DESC LIMIT ?`,
    ...[...values, after?.modifiedAt ?? Number.MAX_SAFE_INTEGER, after?.id ?? "", limit],
  ];
}

function indexFor({ scripted, unread, search }: SessionFilter): string {
  return scripted && !unread && !search ? "INDEXED BY sessions_scripted" : "";
}

/** Only what is asked for, so that SQLite can choose an index. */
function whereOf(filter: SessionFilter): [sql: string, ...values: Value[]] {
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
