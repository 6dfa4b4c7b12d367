import type { Database } from "../../platform/sqlite/database.ts";
import type { Review } from "../../protocol/review.ts";

export interface ReviewRecord extends Omit<Review, "sent"> {
  /** The id that its client chose. */
  clientId?: string;
  /** The session whose agent asked for it, if that was not the user. */
  askedBy?: string;
  /** The outcome is still to be sent, unasked. */
  sendBack?: boolean;
  /** What names the findings, and those that were sent back: the reviewer's turn that gave them. */
  findingsItem?: string;
  sentItem?: string;
}

/** A session's id, or one that it took over from another session. */
const IDS_OF = "(SELECT ?1 UNION SELECT alias FROM session_aliases WHERE session_id = ?1)";

export class ReviewTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(review: ReviewRecord): void {
    const { sessionId, reviewOf } = review;
    this.#db.run("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?)", sessionId, reviewOf, JSON.stringify(review));
  }

  remove(sessionId: string): void {
    this.#db.run("DELETE FROM reviews WHERE session_id = ?", sessionId);
  }

  find(sessionId: string): ReviewRecord | undefined {
    return this.#select(`session_id IN ${IDS_OF}`, sessionId)[0];
  }

  /** Oldest first. */
  of(sessionId: string): ReviewRecord[] {
    return this.#select(`review_of IN ${IDS_OF}`, sessionId);
  }

  unfinished(): ReviewRecord[] {
    return this.#select("details ->> 'state' IN ('working', 'waiting') OR details ->> 'sendBack'");
  }

  #select(where: string, ...values: string[]): ReviewRecord[] {
    return this.#db
      .all<{ details: string }>(
        `SELECT details FROM reviews WHERE ${where} ORDER BY details ->> 'createdAt'`,
        ...values,
      )
      .map(({ details }) => JSON.parse(details) as ReviewRecord);
  }
}
