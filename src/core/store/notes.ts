import type { PendingNote } from "../../agents/adapter.ts";
import type { Database } from "../../platform/sqlite/database.ts";

/**
 * What a session's agent must be told with its next prompt, such as that its files were restored. A note with a topic is one
 * that the conversation cannot do without. It is `due`, `sent` and then `kept`, and due again whenever the agent has lost it.
 */
export class NoteTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(sessionId: string, text: string): void {
    this.#insert(sessionId, text, null, "due");
  }

  /** It takes the place of the note on that topic. With no text, there is none afterwards. Returns its undoing. */
  put(sessionId: string, topic: string, text: string | undefined): () => void {
    const where = "FROM notes WHERE session_id = ? AND topic = ?";
    const [before] = this.#db.all<{ text: string; state: string }>(`SELECT text, state ${where}`, sessionId, topic);
    const set = (note?: { text?: string; state: string }): void => {
      this.#db.run(`DELETE ${where}`, sessionId, topic);
      if (note?.text !== undefined) this.#insert(sessionId, note.text, topic, note.state);
    };
    set({ text, state: "due" });
    return () => set(before);
  }

  /** For a session that gets a copy of another's conversation, which holds them. */
  inherit(from: string, to: string): void {
    const sql =
      "INSERT INTO notes SELECT NULL, ?, text, topic, 'kept' FROM notes WHERE session_id = ? AND topic NOTNULL";
    this.#db.run(sql, to, from);
  }

  /** Call it as a turn ends. */
  settle(sessionId: string, isPromptKept: boolean): void {
    const sql = "UPDATE notes SET state = ? WHERE session_id = ? AND state = 'sent'";
    this.#db.run(sql, isPromptKept ? "kept" : "due", sessionId);
  }

  /** For an agent that starts with no conversation to go on with. */
  renew(sessionId: string): void {
    this.#db.run("UPDATE notes SET state = 'due' WHERE session_id = ?", sessionId);
  }

  /** They go with their conversation: to another session, or with none, away. */
  handOver(from: string, to: string | undefined): void {
    if (to === undefined) this.#db.run("DELETE FROM notes WHERE session_id = ?", from);
    else this.#db.run("UPDATE notes SET session_id = ? WHERE session_id = ?", to, from);
  }

  /** All that wait, as one. */
  pending(sessionId: string): PendingNote | undefined {
    const due = "session_id = ? AND state = 'due'";
    const notes = this.#db.all<{ id: number; text: string }>(
      `SELECT id, text FROM notes WHERE ${due} ORDER BY id`,
      sessionId,
    );
    const last = notes.at(-1)?.id;
    if (last === undefined) return undefined;
    const told = (): void => {
      this.#db.run(`DELETE FROM notes WHERE ${due} AND id <= ? AND topic ISNULL`, sessionId, last);
      this.#db.run(`UPDATE notes SET state = 'sent' WHERE ${due} AND id <= ?`, sessionId, last);
    };
    return { text: notes.map(({ text }) => text).join("\n"), told };
  }

  #insert(sessionId: string, text: string, topic: string | null, state: string): void {
    this.#db.run(
      "INSERT INTO notes SELECT NULL, id, ?, ?, ? FROM sessions WHERE id = ?",
      text,
      topic,
      state,
      sessionId,
    );
  }
}
