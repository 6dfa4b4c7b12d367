import type { Database } from "../../platform/sqlite/database.ts";
import type { PullRequest, PullRequestCheck, PullRequestComment } from "../../protocol/pull-request.ts";

export interface Check extends PullRequestCheck {
  /** The job of GitHub Actions that has its log. */
  job?: number;
  logTries?: number;
}

export interface Comment extends PullRequestComment {
  /** GitHub's id, which outlasts an edit. */
  key: string;
  isOwn: boolean;
}

/** What GitHub says about a pull request. */
export interface Facts extends Omit<PullRequest, "url" | "number" | "counts" | "problem" | "checkedAt"> {
  checks: Check[];
  comments: Comment[];
}

export interface PullRequestRecord extends Facts, Pick<PullRequest, "url" | "problem" | "checkedAt"> {
  sessionId: string;
  /** The ids of the checks and comments that have gone to the agent. */
  sent: string[];
  /** Its last commit before our push. GitHub goes on showing that one's checks for a moment. */
  replacedHead?: string;
}

export class PullRequestTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(record: PullRequestRecord): void {
    const { sessionId, ...details } = record;
    const sql = "INSERT INTO pull_requests VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET state = ?3, details = ?4";
    this.#db.run(sql, sessionId, record.url, record.state, JSON.stringify(details));
  }

  find(sessionId: string, url: string): PullRequestRecord | undefined {
    return this.#select("session_id = ? AND url = ?", sessionId, url)[0];
  }

  /** Newest first. */
  of(sessionId: string): PullRequestRecord[] {
    return this.#select("session_id = ?", sessionId);
  }

  open(): PullRequestRecord[] {
    return this.#select("state = 'open'");
  }

  /** With no session to take them, they are forgotten. */
  handOver(from: string, to: string | undefined): void {
    if (to) this.#db.run("UPDATE OR IGNORE pull_requests SET session_id = ? WHERE session_id = ?", to, from);
    this.#db.run("DELETE FROM pull_requests WHERE session_id = ?", from);
  }

  #select(where: string, ...values: string[]): PullRequestRecord[] {
    const sql = `SELECT session_id AS sessionId, details FROM pull_requests WHERE ${where} ORDER BY rowid DESC`;
    return this.#db
      .all<{ sessionId: string; details: string }>(sql, ...values)
      .map(({ sessionId, details }) => ({ ...(JSON.parse(details) as PullRequestRecord), sessionId }));
  }
}
