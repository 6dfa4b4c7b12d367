import { formatCursor } from "../../agents/conversation/cursor.ts";
import type { Matches } from "../../core/api.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import type { Hit, Unreadable } from "../../protocol/history.ts";
import type { Text } from "./index-file.ts";
import { fileOf, listOf, Passages, type Postings } from "./passages.ts";
import { fold, type Term, termOf, termsOf } from "./words.ts";

const LEAD_CHARS = 40;
const SNIPPET_CHARS = 180;

/** The conversations that hold every word of a query, in any of their prompts and replies, or their title. */
export class Search implements Matches {
  readonly size: number;
  readonly #index: Database;
  readonly #passages: Passages;
  readonly #words: Term[];
  /** All the words in a row, which only helps to choose a hit. */
  readonly #inARow: Term | undefined;
  /** For each word, the passages that have it. */
  readonly #found: Postings[];
  /** By a file's id, one bit for each word that it has. */
  readonly #bits: Uint16Array;
  readonly #allBits: number;
  /** The conversations that have some of the words only in the name that the user gave them. */
  readonly #named: Set<string>;

  /** `names` are the user's own titles, by conversation, which the index does not have. */
  constructor(index: Database, query: string, names: { conversationId: string; name: string }[]) {
    this.#index = index;
    this.#passages = new Passages(index);
    this.#words = termsOf(query);
    this.#inARow = this.#words.length > 1 ? termOf(query) : undefined;
    this.#found = this.#words.map((word) => this.#passages.with(word));
    this.#bits = new Uint16Array(this.#passages.fileCount);
    for (const [at, postings] of this.#found.entries()) postings.mark(this.#bits, 1 << at);
    // A query with no word needs a bit that no file has, so it matches nothing.
    this.#allBits = 2 ** this.#words.length - 1 || 1;
    const named = names.filter(({ conversationId, name }) => this.#needsName(conversationId, fold(name)));
    this.#named = new Set(named.map(({ conversationId }) => conversationId));
    this.size = this.#bits.reduce((sum, bits) => sum + (bits === this.#allBits ? 1 : 0), this.#named.size);
  }

  all(): string[] {
    const files: number[] = [];
    for (let file = -1; (file = this.#bits.indexOf(this.#allBits, file + 1)) >= 0;) files.push(file);
    const sql = "SELECT json_group_array(conversation_id) FROM files WHERE id IN (SELECT value FROM json_each(?))";
    return [...listOf<string>(this.#index, sql, JSON.stringify(files)), ...this.#named];
  }

  among(conversationIds: string[]): string[] {
    const sql =
      "SELECT json_group_array(json_array(key, files.id)) FROM json_each(?) CROSS JOIN files ON conversation_id = value";
    const pairs = listOf<[place: number, file: number]>(this.#index, sql, JSON.stringify(conversationIds));
    const places = new Set(pairs.filter(([, file]) => this.#bits[file] === this.#allBits).map(([place]) => place));
    return conversationIds.filter((id, place) => places.has(place) || this.#named.has(id));
  }

  /** For each conversation, the newest of the texts that match best. */
  hits(conversationIds: string[]): (Hit | undefined)[] {
    const files = conversationIds.map((id) => this.#filesOf(id));
    const scores = new Map(files.flat().map((file) => [file, new Map<number, number>()]));
    for (const passage of this.#found.flatMap((postings) => [...postings.within([...scores.keys()])])) {
      const ofFile = scores.get(fileOf(passage));
      ofFile?.set(passage, (ofFile.get(passage) ?? 0) + 1);
    }
    return files.map((ids) => this.#hit(ids.flatMap((file) => [...(scores.get(file) ?? [])])));
  }

  #hit(scores: [passage: number, words: number][]): Hit | undefined {
    const most = scores.reduce((max, [, words]) => Math.max(max, words), 0);
    const best = scores.filter(([, words]) => words === most).map(([passage]) => passage);
    const inARow = most === this.#words.length ? this.#inARow : undefined;
    const whole = inARow && best.length > 1 ? this.#passages.inFileWith(fileOf(best[0] ?? 0), inARow) : [];
    const newest = (whole.length > 0 ? whole : best).reduce((max, passage) => Math.max(max, passage), 0);
    const terms = this.#inARow ? [...this.#words, this.#inARow] : this.#words;
    let hit: { text: Text; score: number } | undefined;
    for (const text of this.#passages.texts(newest).toReversed()) {
      const folded = fold(text[2]);
      const score = terms.filter(({ pattern }) => folded.search(pattern) >= 0).length;
      if (score > (hit?.score ?? 0)) hit = { text, score };
      if (score === most + (inARow ? 1 : 0)) break;
    }
    if (!hit) return undefined;
    const [offset, id, text] = hit.text;
    return {
      ...(id && { itemId: id, place: formatCursor({ offset, item: { id } }) }),
      snippet: snippet(text, terms),
    };
  }

  #needsName(conversationId: string, name: string): boolean {
    const inName = this.#words.reduce((bits, { pattern }, at) => bits | (name.search(pattern) >= 0 ? 1 << at : 0), 0);
    if (inName === 0) return false;
    const inText = this.#filesOf(conversationId).reduce((bits, file) => bits | (this.#bits[file] ?? 0), 0);
    return inText !== this.#allBits && (inText | inName) === this.#allBits;
  }

  #filesOf(conversationId: string): number[] {
    return listOf(this.#index, "SELECT json_group_array(id) FROM files WHERE conversation_id = ?", conversationId);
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
