import type { Database, Value } from "../../platform/sqlite/database.ts";
import type { NoticeItem, TextItem } from "../../protocol/item.ts";
import type { ChangeSize, Turn } from "../../protocol/turn.ts";

/** Only a session's newest turn keeps its texts. What was said earlier is in the conversation. */
export interface TurnTexts {
  prompt?: string;
  /** What the agent said after its last tool call. */
  reply?: string;
}

/**
 * What an agent showed and does not save: a reply that was interrupted, or what a command printed. It stands after the
 * item `afterId`, or with none, at the start.
 */
export interface UnsavedItem {
  afterId?: string;
  item: TextItem | NoticeItem;
}

// Turns are ordered by rowid and not by time, since the clock can be set back.
const NEWEST = "ORDER BY rowid DESC LIMIT 1";
/** A column for a query of sessions. */
export const LAST_TURN = `(SELECT details FROM turns WHERE session_id = sessions.id ${NEWEST})`;
const UNREAD = "turns INDEXED BY turns_unread WHERE unread";
/** A column for a query of sessions. */
export const UNREAD_SINCE = `(SELECT details ->> 'startedAt' FROM ${UNREAD} AND session_id = sessions.id ORDER BY rowid LIMIT 1)`;
export const UNREAD_SESSIONS = `(SELECT session_id FROM ${UNREAD})`;

export class TurnTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(sessionId: string, turn: Turn, { prompt, reply }: TurnTexts, cut?: UnsavedItem): void {
    const newest = `SELECT id FROM turns WHERE session_id = ?1 ${NEWEST}`;
    const sql = `UPDATE turns SET prompt = NULL, reply = NULL WHERE id = (${newest}) AND id != ?2`;
    this.#db.run(sql, sessionId, turn.id);
    this.#db.run(
      `INSERT INTO turns (id, session_id, message_id, details, prompt, reply, cut_reply)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE
       SET message_id = ?3, details = json_patch(?4, json_object('changes', details -> 'changes', 'costUsd', details -> 'costUsd')),
         prompt = coalesce(?5, prompt), reply = coalesce(?6, reply), cut_reply = coalesce(?7, cut_reply)`,
      ...[turn.id, sessionId, turn.messageId ?? null, JSON.stringify(turn)],
      ...[prompt ?? null, reply ?? null, cut ? JSON.stringify(cut) : null],
    );
  }

  /** Returns the turn's session, if it still has one. */
  saveChanges(turnId: string, changes: ChangeSize): string | undefined {
    const sql =
      "UPDATE turns SET details = json_set(details, '$.changes', json(?)) WHERE id = ? RETURNING session_id AS id";
    return this.#db.all<{ id: string }>(sql, JSON.stringify(changes), turnId)[0]?.id;
  }

  addCost(turnId: string, usd: number): void {
    const sql =
      "UPDATE turns SET details = json_set(details, '$.costUsd', coalesce(details ->> 'costUsd', 0) + ?) WHERE id = ?";
    this.#db.run(sql, usd, turnId);
  }

  /** Call it before its end is saved. A turn that has ended may be saved again, and is then no news. */
  markUnread({ id }: Turn): void {
    this.#db.run("UPDATE turns SET unread = 1 WHERE id = ? AND details ->> 'outcome' = 'running'", id);
  }

  /** The last turn that had ended by then, and all before it. Says whether any was unread. */
  markRead(sessionId: string, upTo: number): boolean {
    const last = `SELECT max(rowid) FROM ${UNREAD} AND session_id = ?1 AND details ->> 'endedAt' <= ?2`;
    const sql = `UPDATE turns SET unread = 0 WHERE unread AND session_id = ?1 AND rowid <= (${last})`;
    return this.#db.run(sql, sessionId, upTo) > 0;
  }

  unreadSince(sessionId: string): number | undefined {
    const sql = `SELECT ${UNREAD_SINCE} AS since FROM sessions WHERE id = ?`;
    return this.#db.all<{ since: number | null }>(sql, sessionId)[0]?.since ?? undefined;
  }

  /** Oldest first. */
  of(sessionId: string): Turn[] {
    return this.#select("session_id = ? ORDER BY rowid", sessionId);
  }

  find(sessionId: string, turnId: string): Turn | undefined {
    return this.#select("id = ? AND session_id = ?", turnId, sessionId)[0];
  }

  ofMessage(sessionId: string, messageId: string): Turn | undefined {
    return this.#select(`session_id = ? AND message_id = ? ${NEWEST}`, sessionId, messageId)[0];
  }

  textsOf({ id }: Pick<Turn, "id">): TurnTexts {
    type Row = Record<keyof TurnTexts, string | null>;
    const [row] = this.#db.all<Row>("SELECT prompt, reply FROM turns WHERE id = ?", id);
    return { prompt: row?.prompt ?? undefined, reply: row?.reply ?? undefined };
  }

  /** An output keeps the place that it was first given. With no text, it is deleted. */
  saveOutput(sessionId: string, output: UnsavedItem): void {
    const { id, text } = output.item;
    if (!text) return void this.#db.run("DELETE FROM command_outputs WHERE session_id = ? AND id = ?", sessionId, id);
    const sql = `INSERT INTO command_outputs SELECT id, ?2, ?3 FROM sessions WHERE id = ?1
      ON CONFLICT DO UPDATE SET details = json_set(details, '$.item.text', ?4)`;
    this.#db.run(sql, sessionId, id, JSON.stringify(output), text);
  }

  unsavedItems(sessionId: string): UnsavedItem[] {
    return [
      "SELECT cut_reply AS details FROM turns WHERE session_id = ? AND cut_reply IS NOT NULL",
      "SELECT details FROM command_outputs WHERE session_id = ? ORDER BY rowid",
    ].flatMap((sql) =>
      this.#db.all<{ details: string }>(sql, sessionId).map(({ details }) => JSON.parse(details) as UnsavedItem),
    );
  }

  /** Turns that have ended follow their conversation to another session. With no `to`, they are deleted. */
  handOver(from: string, to: string | undefined): void {
    const ended = "session_id = ? AND details ->> 'outcome' != 'running'";
    for (const [table, where] of [
      ["turns", ended],
      ["command_outputs", "session_id = ?"],
    ]) {
      if (to === undefined) this.#db.run(`DELETE FROM ${table} WHERE ${where}`, from);
      else this.#db.run(`UPDATE ${table} SET session_id = ? WHERE ${where}`, to, from);
    }
  }

  #select(where: string, ...values: Value[]): Turn[] {
    return this.#db
      .all<{ details: string }>(`SELECT details FROM turns WHERE ${where}`, ...values)
      .map(({ details }) => JSON.parse(details) as Turn);
  }
}
