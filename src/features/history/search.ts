import { formatCursor } from "../../agents/conversation/cursor.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import type { Hit, Unreadable } from "../../protocol/history.ts";
import { PASSAGES_PER_FILE, type Text } from "./index-file.ts";
import { fold, type Term, termOf, termsOf } from "./words.ts";

const LEAD_CHARS = 40;
const SNIPPET_CHARS = 180;

/** The conversations that hold every word of a query, in any of their prompts and replies, or their title. */
export class Search {
  readonly conversationIds: string[];
  readonly #index: Database;
  /** The query's words, and then all of them in a row, which only helps to choose a hit. */
  readonly #terms: Term[];
  /** For each term, the passages that have it, by file. */
  readonly #passages: Map<number, number[]>[];

  /** `names` are the user's own titles, by conversation, which the index does not have. */
  constructor(index: Database, query: string, names: { conversationId: string; name: string }[]) {
    const words = termsOf(query);
    this.#index = index;
    const inARow = words.length > 1 ? termOf(query) : undefined;
    this.#terms = inARow ? [...words, inARow] : words;
    this.#passages = this.#terms.map((term) => this.#find(term));
    const [first = new Map<number, number[]>(), ...others] = this.#passages.slice(0, words.length);
    const files = [...first.keys()].filter((file) => others.every((passages) => passages.has(file)));
    const sql = "SELECT json_group_array(conversation_id) FROM files WHERE id IN (SELECT value FROM json_each(?))";
    const named = names.filter(({ conversationId, name }) => {
      const missing = this.#passages
        .slice(0, words.length)
        .filter((_, index) => fold(name).search(words[index]?.pattern ?? "") < 0);
      return (
        missing.length < words.length &&
        missing.every((passages) => this.#filesOf(conversationId).some((file) => passages.has(file)))
      );
    });
    this.conversationIds = this.#list<string>(sql, JSON.stringify(files)).concat(
      named.map(({ conversationId }) => conversationId),
    );
  }

  /** The newest of the texts that match best. */
  hit(conversationId: string): Hit | undefined {
    const files = this.#filesOf(conversationId);
    const scores = new Map<number, number>();
    for (const id of this.#passages.flatMap((passages) => files.flatMap((file) => passages.get(file) ?? [])))
      scores.set(id, (scores.get(id) ?? 0) + 1);
    const [best] = [...scores].toSorted(([a, aScore], [b, bScore]) => bScore - aScore || b - a);
    const texts = best ? this.#list<Text>("SELECT texts FROM passages WHERE id = ?", best[0]) : [];
    let hit: { text: Text; score: number } | undefined;
    for (const text of texts.toReversed()) {
      const folded = fold(text[2]);
      const score = this.#terms.filter(({ pattern }) => folded.search(pattern) >= 0).length;
      if (score > (hit?.score ?? 0)) hit = { text, score };
      if (score === best?.[1]) break;
    }
    if (!hit) return undefined;
    const [offset, id, text] = hit.text;
    return {
      ...(id && { itemId: id, place: formatCursor({ offset, item: { id } }) }),
      snippet: snippet(text, this.#terms),
    };
  }

  #filesOf(conversationId: string): number[] {
    return this.#list("SELECT json_group_array(id) FROM files WHERE conversation_id = ?", conversationId);
  }

  #find({ phrase }: Term): Map<number, number[]> {
    const byFile = new Map<number, number[]>();
    for (const id of this.#list<number>("SELECT json_group_array(rowid) FROM search WHERE search MATCH ?", phrase)) {
      const file = Math.floor(id / PASSAGES_PER_FILE);
      if (!byFile.get(file)?.push(id)) byFile.set(file, [id]);
    }
    return byFile;
  }

  /** Thousands of values cross from SQLite far faster as one JSON text than as rows. */
  #list<T>(sql: string, value: string | number): T[] {
    const [json = "[]"] = Object.values(this.#index.all<Record<string, string>>(sql, value)[0] ?? {});
    return JSON.parse(json) as T[];
  }
}

export function unreadableFiles(index: Database): Unreadable[] {
  return index.all("SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY path LIMIT 100");
}

function snippet(text: string, terms: Term[]): Hit["snippet"] {
  const folded = fold(text);
  const anchor = terms.map(({ pattern }) => folded.search(pattern)).findLast((index) => index >= 0) ?? 0;
  const lead = Math.max(0, anchor - LEAD_CHARS);
  const space = lead > 0 ? text.indexOf(" ", lead) : -1;
  const start = space >= 0 && space < anchor ? space + 1 : lead;
  const end = Math.min(text.length, start + SNIPPET_CHARS);
  const marks = terms
    .flatMap(({ pattern }) => Array.from(folded.slice(start, end).matchAll(pattern)))
    .toSorted((a, b) => a.index - b.index || b[0].length - a[0].length);
  const parts: Hit["snippet"] = [];
  let at = start;
  const take = (to: number, match: boolean): void => {
    // A cut can fall inside a surrogate pair.
    if (to > at) parts.push({ text: text.slice(at, to).replace(/^\p{Cs}|\p{Cs}$/gu, ""), match });
    at = Math.max(at, to);
  };
  for (const mark of marks) {
    take(start + mark.index, false);
    take(start + mark.index + mark[0].length, true);
  }
  take(end, false);
  const more = { text: "…", match: false };
  return [...(start > 0 ? [more] : []), ...parts, ...(end < text.length ? [more] : [])];
}
