import type { SessionRecord } from "../store/session-record.ts";
import type { ListPlace, SessionFilter } from "../store/session-filter.ts";
import type { SessionTable } from "../store/sessions.ts";

/** Up to this many matches are handed to SQLite whole. More would cost more than the page itself. */
export const FEW_MATCHES = 1000;
const MOST_BATCH = 4000;

/** The conversations whose text has the words of a search. */
export interface Matches {
  size: number;
  all(): string[];
  /** Those of these conversations that match. */
  among(conversationIds: string[]): string[];
}

export const NO_MATCHES: Matches = { size: 0, all: () => [], among: () => [] };

/** The sessions of the matching conversations, and those of ours with the text in their name, title or first prompt. */
export class Searched {
  readonly #table: SessionTable;
  readonly #text: string;
  readonly #matches: Matches;
  readonly #few: string[] | undefined;

  constructor(table: SessionTable, text: string, matches: Matches) {
    this.#table = table;
    this.#text = text;
    this.#matches = matches;
    this.#few = matches.size <= FEW_MATCHES ? matches.all() : undefined;
  }

  /** Newest first. */
  page(filter: SessionFilter, limit: number, after?: ListPlace): SessionRecord[] {
    return this.#table.page(this.#within(filter, this.#few ?? this.#newest(filter, limit, after)), limit, after);
  }

  count(filter: SessionFilter): number {
    if (this.#few) return this.#table.count(this.#within(filter, this.#few));
    // Few sessions have one of these marks, so it is quicker to take those away than to go through the others.
    for (const mark of ["scripted", "archived", "pinned", "unread"] as const) {
      if (filter[mark] === false)
        return this.count({ ...filter, [mark]: undefined }) - this.count({ ...filter, [mark]: true });
    }
    const byTitle = this.#table.conversationIds(this.#within(filter, []));
    const onlyByTitle = byTitle.length - this.#matches.among(byTitle).length;
    // Every conversation is listed before its text is read, so each match has a session.
    if (Object.values(filter).every((value) => value === undefined)) return this.#matches.size + onlyByTitle;
    return this.#matches.among(this.#table.conversationIds(filter)).length + onlyByTitle;
  }

  /** Goes down the list until enough match. Where many do, that is soon. */
  #newest(filter: SessionFilter, limit: number, after?: ListPlace): string[] {
    const found: string[] = [];
    for (let from = after, size = 2 * limit; ; size = Math.min(2 * size, MOST_BATCH)) {
      const batch = this.#table.places(filter, size, from);
      found.push(...this.#matches.among(batch.map(({ conversationId }) => conversationId ?? "")));
      if (found.length >= limit || batch.length < size) return found.slice(0, limit);
      from = batch.at(-1);
    }
  }

  #within(filter: SessionFilter, conversationIds: string[]): SessionFilter {
    return { ...filter, search: { conversationIds, text: this.#text } };
  }
}
