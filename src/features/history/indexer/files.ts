import type { Database } from "../../../platform/sqlite/database.ts";
import { PASSAGES_PER_FILE } from "../index-file.ts";
import type { ConversationKey, Listing } from "../jobs.ts";

export interface FileRow {
  id: number;
  path: string;
  stamp: string;
  adapter: string;
  conversationId: string | null;
  listing: string | null;
  /** How far its text has been read. */
  mark: string | null;
}

export interface NewFile extends Pick<Listing, "path" | "stamp" | "modifiedAt" | "adapter"> {
  listing?: Listing;
  rank?: number;
  problem?: string;
}

const COLUMNS = "id, path, stamp, adapter, conversation_id AS conversationId, listing, mark";

/** The index's table of files. Of those of one conversation, only one counts, and only that one is searched. */
export class Files {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  all(): Pick<FileRow, "path" | "stamp" | "adapter" | "conversationId">[] {
    return this.#db.all("SELECT path, stamp, adapter, conversation_id AS conversationId FROM files");
  }

  isEmpty(): boolean {
    return this.#db.all("SELECT 1 FROM files LIMIT 1").length === 0;
  }

  at(path: string): FileRow | undefined {
    return this.#db.all<FileRow>(`SELECT ${COLUMNS} FROM files WHERE path = ?`, path)[0];
  }

  folders(): string[] {
    const sql = "SELECT DISTINCT listing ->> 'cwd' AS cwd FROM files WHERE listing IS NOT NULL";
    return this.#db.all<{ cwd: string }>(sql).map(({ cwd }) => cwd);
  }

  put({ path, stamp, modifiedAt, adapter, listing, rank = 0, problem }: NewFile): void {
    this.#db.run(
      `INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 1, NULL) ON CONFLICT (path) DO UPDATE
       SET stamp = ?2, modified_at = ?3, conversation_id = ?5, rank = ?6, listing = ?7, problem = ?8, unread = 1`,
      ...[path, stamp, modifiedAt, adapter, listing?.conversationId ?? null, rank],
      ...[listing ? JSON.stringify(listing) : null, problem ?? null],
    );
  }

  remove({ id }: FileRow): void {
    this.dropPassages(id, 0);
    this.#db.run("DELETE FROM files WHERE id = ?", id);
  }

  /** A conversation's files. The one that is listed and searched comes first. */
  of({ adapter, conversationId }: ConversationKey): FileRow[] {
    const sql = `SELECT ${COLUMNS} FROM files WHERE conversation_id = ? AND adapter = ? ORDER BY rank DESC, modified_at DESC, id`;
    return this.#db.all(sql, conversationId, adapter);
  }

  /** The conversations among these that have more than one file. */
  withSeveral(conversationIds: string[]): Set<string> {
    const sql =
      "SELECT conversation_id AS id FROM files WHERE conversation_id IN (SELECT value FROM json_each(?)) GROUP BY 1 HAVING count(*) > 1";
    return new Set(this.#db.all<{ id: string }>(sql, JSON.stringify(conversationIds)).map(({ id }) => id));
  }

  markUnread({ id }: FileRow): void {
    this.#db.run("UPDATE files SET unread = 1 WHERE id = ?", id);
  }

  countUnread(): number {
    return this.#db.all<{ count: number }>("SELECT count(*) AS count FROM files WHERE unread")[0]?.count ?? 0;
  }

  newestUnread(): FileRow[] {
    return this.#db.all(`SELECT ${COLUMNS} FROM files WHERE unread ORDER BY modified_at DESC LIMIT 200`);
  }

  /** After a problem, the next look at the file tries again. */
  markRead({ id, listing, mark }: FileRow, problem: string | null = null): void {
    const sql = `UPDATE files SET unread = 0, listing = ?1, mark = ?2, problem = coalesce(?3, problem),
      stamp = iif(?3 IS NULL, stamp, '') WHERE id = ?4`;
    this.#db.run(sql, listing, mark, problem, id);
  }

  dropPassages(file: number, from: number, to = PASSAGES_PER_FILE - 1): void {
    const sql = "DELETE FROM passages WHERE id BETWEEN ? AND ? RETURNING id";
    const dropped = this.#db.all<{ id: number }>(sql, file * PASSAGES_PER_FILE + from, file * PASSAGES_PER_FILE + to);
    for (const { id } of dropped) this.#db.run("DELETE FROM search WHERE rowid = CAST(? AS INTEGER)", id);
  }
}

export function listingOf(row: FileRow | undefined): Listing | undefined {
  return row?.listing ? (JSON.parse(row.listing) as Listing) : undefined;
}
