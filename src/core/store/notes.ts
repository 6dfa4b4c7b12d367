import type { PendingNote } from "../../agents/adapter.ts";
import type { Clock } from "../../platform/clock.ts";
import type { Database } from "../../platform/sqlite/database.ts";

export interface Note {
  text: string;
  topic: string | null;
  /** Null while it waits. */
  toldAt: number | null;
}

/** The topic of a note that a conversation cannot do without. It waits again whenever the agent has lost it. */
export const HANDOVER = "handover";

const NEWEST_HANDOVER = `id = (SELECT max(id) FROM notes WHERE session_id = ? AND topic = '${HANDOVER}')`;
const WAITING = "session_id = ? AND told_at IS NULL";

/**
 * What a session's agent must be told with its next prompt, such as that its files were restored. A note that was told
 * stays, since a fork that leaves out that prompt needs it again.
 */
export class NoteTable {
  readonly #db: Database;
  readonly #clock: Pick<Clock, "now">;

  constructor(db: Database, clock: Pick<Clock, "now">) {
    this.#db = db;
    this.#clock = clock;
  }

  add(sessionId: string, text: string, topic: string | null = null): void {
    const sql = "INSERT INTO notes (session_id, text, topic) SELECT id, ?, ? FROM sessions WHERE id = ?";
    this.#db.run(sql, text, topic, sessionId);
  }

  /** It takes the place of the note that waits on that topic. With no text, there is none afterwards. */
  put(sessionId: string, topic: string, text: string | undefined): void {
    this.#db.run(`DELETE FROM notes WHERE ${WAITING} AND topic = ?`, sessionId, topic);
    if (text !== undefined) this.add(sessionId, text, topic);
  }

  find(sessionId: string, topic: string): string | undefined {
    const sql = `SELECT text FROM notes WHERE ${WAITING} AND topic = ?`;
    return this.#db.all<{ text: string }>(sql, sessionId, topic)[0]?.text;
  }

  /** Oldest first, also those that were told. */
  of(sessionId: string): Note[] {
    return this.#db.all<Note>(
      "SELECT text, topic, told_at AS toldAt FROM notes WHERE session_id = ? ORDER BY id",
      sessionId,
    );
  }

  /** Call it as a turn ends. */
  settle(sessionId: string, isPromptKept: boolean): void {
    const change = isPromptKept ? "is_kept = 1" : "told_at = NULL";
    this.#db.run(`UPDATE notes SET ${change} WHERE ${NEWEST_HANDOVER} AND told_at NOTNULL AND NOT is_kept`, sessionId);
  }

  /** For an agent that starts with no conversation to go on with. */
  renew(sessionId: string): void {
    this.#db.run(`UPDATE notes SET told_at = NULL, is_kept = 0 WHERE ${NEWEST_HANDOVER}`, sessionId);
  }

  /** Notes follow their conversation to another session. With no `to`, they are deleted. */
  handOver(from: string, to: string | undefined): void {
    if (to === undefined) this.#db.run("DELETE FROM notes WHERE session_id = ?", from);
    else this.#db.run("UPDATE notes SET session_id = ? WHERE session_id = ?", to, from);
  }

  /** The notes that went with a message which never arrived wait again. */
  takeBack(sessionId: string, since: number): void {
    this.#db.run("UPDATE notes SET told_at = NULL WHERE session_id = ? AND told_at >= ?", sessionId, since);
  }

  /** What a message that was handed over at this time carried, if it carried the notes. */
  carriedAt(sessionId: string, at: number): string | undefined {
    const notes = this.of(sessionId).filter(({ toldAt }) => toldAt === null || toldAt >= at);
    return notes.map(({ text }) => text).join("\n") || undefined;
  }

  /** All the notes that wait, joined into one. */
  pending(sessionId: string): PendingNote | undefined {
    const sql = `SELECT id, text FROM notes WHERE ${WAITING} ORDER BY id`;
    const notes = this.#db.all<{ id: number; text: string }>(sql, sessionId);
    const last = notes.at(-1);
    const markTold = `UPDATE notes SET told_at = ? WHERE ${WAITING} AND id <= ?`;
    return (
      last && {
        text: notes.map(({ text }) => text).join("\n"),
        told: () => void this.#db.run(markTold, this.#clock.now(), sessionId, last.id),
      }
    );
  }
}
