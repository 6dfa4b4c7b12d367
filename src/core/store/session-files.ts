import type { Database } from "../../platform/sqlite/database.ts";
import type { Usage } from "../../protocol/session.ts";
import type { SessionRecord } from "./session-record.ts";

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

export type ConversationKey = Pick<FoundConversation, "adapter" | "conversationId">;

/** The writes to the table of sessions that follow from what lies in the agents' folders. */
export class SessionFiles {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  set(id: string, conversationPath: string, isOnlyCopy: boolean): void {
    const patch = JSON.stringify({ conversationPath, isOnlyCopy: isOnlyCopy || null });
    this.#db.run("UPDATE sessions SET details = json_patch(details, ?), stamp = NULL WHERE id = ?", patch, id);
  }

  /** A session that has run here keeps its folder and its settings. Archiving in the agent moves the file; compressing does not. */
  found(id: string, project: string, found: FoundConversation): void {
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
    // The stored details must never be the patch, since a patch loses its nulls, such as the code of an exit.
    this.#db.run(
      `INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, NULL, 0, coalesce(?10, 0), 1, ?11)
       ON CONFLICT (id) DO UPDATE SET
         cwd = iif(only_found, ?3, cwd), project = iif(only_found, ?4, project), stamp = ?11,
         modified_at = coalesce(?13, modified_at),
         title = iif(only_found, ?6, coalesce(?6, title)), first_prompt = coalesce(?7, first_prompt),
         archived = iif(replace(details ->> 'conversationPath', '.zst', '') = replace(?12 ->> 'conversationPath', '.zst', ''),
           archived, coalesce(?10, archived)),
         details = iif(only_found, ?9, json_patch(iif(details -> 'isScripted' IS NULL, json_patch(details, ?14), details), ?12))`,
      ...[id, adapter, cwd, project, conversationId, title, firstPrompt, modifiedAt, JSON.stringify(details)],
      ...[found.archived === undefined ? null : Number(found.archived), stamp],
      JSON.stringify({ ...file, isOnlyCopy: found.isOnlyCopy ?? null }),
      ...[lastMessageAt ?? null, JSON.stringify({ isScripted: found.isScripted })],
    );
  }

  /** A session goes with its file, unless it has run here or has labels. */
  lost(id: string): void {
    this.#db.run("DELETE FROM sessions WHERE id = ? AND only_found", id);
    this.#db.run("UPDATE sessions SET stamp = NULL WHERE id = ?", id);
  }

  stamps(): (ConversationKey & { stamp: string; path: string })[] {
    return this.#db.all(
      "SELECT adapter, conversation_id AS conversationId, stamp, coalesce(details ->> 'conversationPath', '') AS path FROM sessions WHERE stamp IS NOT NULL AND conversation_id IS NOT NULL",
    );
  }
}
