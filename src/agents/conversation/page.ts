import type { Timeline } from "../../protocol/item.ts";
import { CUT_OFF } from "./content.ts";
import { type Cursor, entriesBefore, formatCursor, parseCursor } from "./cursor.ts";
import type { ConversationFacts, ConversationFormat } from "./format.ts";
import { Source } from "./source.ts";
import { standingFrom } from "./standing.ts";
import type { Detail, Entry } from "./transcript.ts";
import { loadWindow, openWindow, paced, type Window } from "./window.ts";

/** At most one of `before`, `after` and `around`. With none, the newest page. */
export interface PageOptions {
  limit: number;
  before?: string;
  after?: string;
  around?: string;
  detail?: Detail;
  /** Nothing is writing the file, so half a last line is damage. */
  isClosed?: boolean;
  /** How much to read first. It changes the cost, never the items. */
  firstWindowBytes?: number;
}

/** The facts are those of the records read for the page. */
export type Page = Timeline & { facts: ConversationFacts };
type Entries = Page & { entries: Entry[] };

export async function readPage(format: ConversationFormat, path: string, options: PageOptions): Promise<Page> {
  const { entries: _, ...page } = await readEntries(format, path, options);
  return page;
}

/** A page, with what its items only point to. */
export async function readEntries(format: ConversationFormat, path: string, options: PageOptions): Promise<Entries> {
  const text = options.before ?? options.after ?? options.around;
  const cursor = text === undefined ? undefined : parseCursor(text);
  const source = Source.open(path, format.earlierParts);
  if (!source) return { items: [], before: null, facts: {}, entries: [] };
  try {
    return await paced(cut(format, source, options, cursor));
  } finally {
    source.close();
  }
}

function* cut(
  format: ConversationFormat,
  source: Source,
  options: PageOptions,
  given?: Cursor,
): Generator<void, Entries> {
  const { after, around, detail, firstWindowBytes } = options;
  const limit = Math.max(1, options.limit);
  const behind = after !== undefined ? 0 : around !== undefined ? Math.floor(limit / 2) : limit;
  const load = (cursor?: Cursor, standing?: Set<number>): Generator<void, Window> =>
    loadWindow(format, source, { limit: behind, ahead: limit - behind, cursor, standing, detail, firstWindowBytes });

  let cursor = given;
  let window = yield* load(cursor);
  // A trim moves every record, but keeps the ids.
  const moved = cursor && !window.transcript.has(cursor.id) ? yield* locate(format, source, cursor.id) : undefined;
  if (moved) window = yield* load((cursor = moved));
  const looksAhead = after !== undefined || (around !== undefined && limit > 1);
  if (cursor && looksAhead && !window.isAtEnd && !format.isDocument?.(source.path)) {
    const standing = yield* standingFrom(format, source, cursor.offset);
    // Items leave only from the end, so if the last one stands, all do.
    if (!standing.has(window.transcript.entries.at(-1)?.offset ?? -1)) window = yield* load(cursor, standing);
  }

  const { transcript } = window;
  const cutAt = options.isClosed && window.isAtEnd ? window.lines.cutAt : undefined;
  if (cutAt !== undefined) {
    Object.assign(transcript, { offset: cutAt, at: undefined });
    transcript.addNotice(`damaged:${cutAt}`, "info", CUT_OFF);
  }

  const index = entriesBefore(transcript.entries, cursor).length;
  const from = after !== undefined && transcript.entries[index]?.item.id === cursor?.id ? index + 1 : index - behind;
  const to = behind === limit ? index : Math.max(from, index - behind) + limit;
  const entries = transcript.entries.slice(Math.max(0, from), to);
  const last = behind < limit && (to < transcript.entries.length || !window.isAtEnd) ? entries.at(-1) : undefined;
  return { ...window.slice(from, to), ...(last && { after: formatCursor(last) }), facts: transcript.facts, entries };
}

function* locate(format: ConversationFormat, source: Source, id: string): Generator<void, Cursor | undefined> {
  const { window, lines } = openWindow(format, source, { start: 0, detail: "text" });
  for (const line of lines) {
    if (!line) yield;
    else window.apply(line);
    if (line && window.transcript.has(id)) return { id, offset: line.offset };
  }
  return undefined;
}
