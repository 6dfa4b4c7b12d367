import { hash } from "node:crypto";
import type { Spent } from "../../agents/conversation/tokens.ts";
import type { Database } from "../../platform/sqlite/database.ts";

/** A quarter of an hour. In every time zone, a day begins at the start of such a span. */
export const SPAN_MS = 15 * 60_000;
/** Costs are stored in millionths of a dollar, so that their sums are exact. */
const MILLION = 1e6;

const adding = (sign: "+" | "-", row: "new" | "old"): string =>
  `UPDATE spans SET input = input ${sign} ${row}.input, cached = cached ${sign} ${row}.cached,
     output = output ${sign} ${row}.output, cost = cost ${sign} ${row}.cost WHERE id = ${row}.span;`;

/** `replies` lets each count once. `spans` holds their sums, so that a report does not read them all. */
export const COUNTS_SCHEMA = `
  CREATE TABLE counted (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, mark TEXT) STRICT, WITHOUT ROWID;
  CREATE TABLE spans (
    id INTEGER PRIMARY KEY, start INTEGER NOT NULL, adapter TEXT NOT NULL, cwd TEXT NOT NULL, model TEXT NOT NULL,
    conversation TEXT NOT NULL,
    input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL, cost INTEGER NOT NULL,
    UNIQUE (start, adapter, cwd, model, conversation)
  ) STRICT;
  CREATE TABLE replies (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, span INTEGER NOT NULL,
    input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL, cost INTEGER NOT NULL
  ) STRICT;
  CREATE TRIGGER reply_added AFTER INSERT ON replies BEGIN ${adding("+", "new")} END;
  CREATE TRIGGER reply_changed AFTER UPDATE ON replies BEGIN ${adding("-", "old")} ${adding("+", "new")} END`;

/** What one model of one agent took in one folder, within a quarter of an hour. */
export interface Span {
  start: number;
  adapter: string;
  cwd: string;
  model: string | null;
  input: number;
  cached: number;
  output: number;
  costUsd: number;
}

/** Who spent a reply's tokens. The conversation is empty if it is not known. */
export interface Spender {
  adapter: string;
  cwd: string;
  conversationId: string;
}

/** Oldest first. The conversations in `except` do not count. */
export function spansSince(index: Database, time: number, except: string[] = []): Span[] {
  return index.all(
    `SELECT start, adapter, cwd, nullif(model, '') AS model,
       sum(input) AS input, sum(cached) AS cached, sum(output) AS output, sum(cost) / ${MILLION}.0 AS costUsd
     FROM spans WHERE start >= ? AND input + output + cost > 0 AND conversation NOT IN (SELECT value FROM json_each(?))
     GROUP BY start, adapter, cwd, spans.model ORDER BY start`,
    time,
    JSON.stringify(except),
  );
}

/** Adding a reply again changes nothing, unless it now counts more. Of its copies, the earliest gives its time. */
export function addReply(index: Database, { adapter, cwd, conversationId }: Spender, spent: Spent): void {
  const counts = [spent.input, spent.cached, spent.output, (spent.costUsd ?? 0) * MILLION].map(wholeCount);
  if (counts.every((count) => count === 0)) return;
  const place = [spent.at - (spent.at % SPAN_MS), adapter, cwd, spent.model ?? ""];
  index.run("INSERT OR IGNORE INTO spans VALUES (NULL, ?, ?, ?, ?, ?, 0, 0, 0, 0)", ...place, conversationId);
  index.run(
    `INSERT INTO replies
     SELECT ?5, ?6, id, ?7, ?8, ?9, ?10 FROM spans
     WHERE start = ?1 AND adapter = ?2 AND cwd = ?3 AND model = ?4 AND conversation = ?11
     ON CONFLICT (id) DO UPDATE SET span = iif(?6 < at, excluded.span, span), at = min(at, ?6),
       input = max(input, ?7), cached = max(cached, ?8), output = max(output, ?9), cost = max(cost, ?10)
     WHERE ?6 < at OR ?7 > input OR ?8 > cached OR ?9 > output OR ?10 > cost`,
    ...[...place, idOf(adapter, spent.key), spent.at, ...counts, conversationId],
  );
}

/** 52 bits. Among a million replies, two share an id with a chance of one in ten thousand. */
function idOf(adapter: string, key: string): number {
  return Number.parseInt(hash("sha1", `${adapter} ${key}`).slice(0, 13), 16);
}

/** No real reply comes near the bound, and a sum beyond 2^53 could not be read back. */
function wholeCount(count = 0): number {
  return count > 0 && count < 1e10 ? Math.round(count) : 0;
}
