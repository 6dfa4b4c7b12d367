import type { Database, Value } from "../../platform/sqlite/database.ts";
import type { Message, MessageState } from "../../protocol/message.ts";
import type { StoredUpload } from "../../protocol/upload.ts";

/** `reason` is stored only for one that did not arrive. What a queued one waits for follows from its session. */
export interface MessageRecord extends Omit<Message, "held"> {
  uploads?: StoredUpload[];
  /** Only the user's own text may be a command or expand `@file`. */
  fromUser: boolean;
  /** The owner of the hold that keeps it back while others go past. */
  heldBy?: string;
  /**
   * The message goes although the session waits after this limited turn. If it meets the limit too, later ones wait.
   */
  passes?: string;
  /** When the last try began. */
  triedAt?: number;
  /** How often its text was typed and the composer did not take it. */
  tries?: number;
}

type Row = Pick<MessageRecord, "id" | "sessionId" | "state" | "position"> & {
  details: string;
  heldBy: string | null;
  triedAt: number | null;
};

/** Stands for a hold in `heldBy`, while a message has a `sendAt`. */
export const SCHEDULED = "schedule";

const UNSETTLED = "state NOT IN ('delivered', 'cancelled')";

/** Only `unsettled` and `heldBy` read a whole queue, so that the work for one message does not grow with it. */
export class MessageTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save({ position, sessionId, id, state, heldBy, triedAt, ...details }: MessageRecord): void {
    this.#db.run(
      "INSERT OR REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[position, sessionId, id, state, JSON.stringify(details)],
      ...[heldBy ?? null, details.text.length, triedAt ?? null],
    );
  }

  find(sessionId: string, id: string): MessageRecord | undefined {
    return this.#select("WHERE session_id = ? AND id = ?", sessionId, id)[0];
  }

  /** The unsettled messages of one session, or of all. */
  unsettled(sessionId?: string): MessageRecord[] {
    return sessionId === undefined
      ? this.#select(`WHERE ${UNSETTLED} ORDER BY position`)
      : this.#select(`WHERE session_id = ? AND ${UNSETTLED} ORDER BY position`, sessionId);
  }

  /** The first that are in this state and under no hold of their own. */
  first(sessionId: string, state: MessageState, limit: number): MessageRecord[] {
    const where = "session_id = ? AND state = ? AND held_by IS NULL";
    return this.#select(
      `INDEXED BY messages_by_state WHERE ${where} ORDER BY position LIMIT ?`,
      sessionId,
      state,
      limit,
    );
  }

  /** With no limit, all of them. */
  heldBy(sessionId: string, owner: string, limit = -1): MessageRecord[] {
    const where = "session_id = ? AND state = 'queued' AND held_by = ?";
    return this.#select(
      `INDEXED BY messages_by_state WHERE ${where} ORDER BY position LIMIT ?`,
      sessionId,
      owner,
      limit,
    );
  }

  /** The scheduled messages of all sessions, soonest first. */
  scheduled(): MessageRecord[] {
    const where = `${UNSETTLED} AND held_by = '${SCHEDULED}'`;
    return this.#select(`INDEXED BY messages_unsettled WHERE ${where} ORDER BY details ->> 'sendAt', position`);
  }

  /** The number, size and positions of a session's unsettled messages. */
  extent(sessionId: string): { count: number; characters: number; first: number; last: number } {
    const columns = `count(*) AS count, total(size) AS characters,
      coalesce(min(position), 0) AS first, coalesce(max(position), 0) AS last`;
    const [extent] = this.#db.all<ReturnType<MessageTable["extent"]>>(
      `SELECT ${columns} FROM messages INDEXED BY messages_unsettled WHERE session_id = ? AND ${UNSETTLED}`,
      sessionId,
    );
    return extent ?? { count: 0, characters: 0, first: 0, last: 0 };
  }

  /** The unsettled ones that have been tried. */
  tried(sessionId: string): MessageRecord[] {
    return this.#select(
      `INDEXED BY messages_tried WHERE session_id = ? AND tried_at NOT NULL AND ${UNSETTLED}`,
      sessionId,
    );
  }

  /** Settled or not, in the order of their last tries. */
  triedBetween(sessionId: string, from: number, to: number): MessageRecord[] {
    return this.#select("WHERE session_id = ? AND tried_at BETWEEN ? AND ? ORDER BY tried_at", sessionId, from, to);
  }

  /** Forgets the messages that were delivered or cancelled before this time. */
  prune(before: number): void {
    const at = "coalesce(tried_at, details ->> 'createdAt')";
    this.#db.run(`DELETE FROM messages WHERE state IN ('delivered', 'cancelled') AND ${at} < ?`, before);
  }

  #select(clause: string, ...values: Value[]): MessageRecord[] {
    const columns = "position, session_id AS sessionId, id, state, details, held_by AS heldBy, tried_at AS triedAt";
    return this.#db.all<Row>(`SELECT ${columns} FROM messages ${clause}`, ...values).map((row) => {
      const { details, heldBy, triedAt, ...rest } = row;
      const nullable = { heldBy: heldBy ?? undefined, triedAt: triedAt ?? undefined };
      return Object.assign(JSON.parse(details) as MessageRecord, rest, nullable);
    });
  }
}
