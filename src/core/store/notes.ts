import type { PendingNote } from "../../agents/adapter.ts";
import type { Database } from "../../platform/sqlite/database.ts";

/** What a session's agent must be told with its next prompt, such as that its files were restored. */
export class NoteTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(sessionId: string, text: string, topic: string | null = null): void {
    this.#db.run("INSERT INTO notes SELECT NULL, id, ?, ? FROM sessions WHERE id = ?", text, topic, sessionId);
  }

  /** It takes the place of the note on that topic. With no text, there is none afterwards. */
  put(sessionId: string, topic: string, text: string | undefined): void {
    this.#db.run("DELETE FROM notes WHERE session_id = ? AND topic = ?", sessionId, topic);
    if (text !== undefined) this.add(sessionId, text, topic);
  }

  find(sessionId: string, topic: string): string | undefined {
    const sql = "SELECT text FROM notes WHERE session_id = ? AND topic = ?";
    return this.#db.all<{ text: string }>(sql, sessionId, topic)[0]?.text;
  }

  /** They go with their conversation: to another session, or with none, away. */
  handOver(from: string, to: string | undefined): void {
    if (to === undefined) this.#db.run("DELETE FROM notes WHERE session_id = ?", from);
    else this.#db.run("UPDATE notes SET session_id = ? WHERE session_id = ?", to, from);
  }

  /** All that wait, as one. */
  pending(sessionId: string): PendingNote | undefined {
    const sql = "SELECT id, text FROM notes WHERE session_id = ? ORDER BY id";
    const notes = this.#db.all<{ id: number; text: string }>(sql, sessionId);
    const last = notes.at(-1);
    return (
      last && {
        text: notes.map(({ text }) => text).join("\n"),
        told: () => void this.#db.run("DELETE FROM notes WHERE session_id = ? AND id <= ?", sessionId, last.id),
      }
    );
  }
}
