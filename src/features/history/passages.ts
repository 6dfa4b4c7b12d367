import type { Database, Value } from "../../platform/sqlite/database.ts";
import { PASSAGES_PER_FILE, type Text } from "./index-file.ts";
import type { Term } from "./words.ts";

/** Each of a prefix's words costs a look-up, so beyond this many SQLite's own way is the quicker. */
const MOST_WORDS = 200;
/** The same for a search in one file, which is made for each row of a page. */
const MOST_WORDS_IN_FILE = 16;
const MATCHING = "FROM json_each(?) CROSS JOIN search WHERE search MATCH value";

/** The passages that have a term. A common word is in very many, so nothing is made for one that is not asked for. */
export class Postings {
  /** Each is a passage's number times `fileCount`, plus its file. Unlike ids these are small, and parse five times as fast. */
  readonly #codes: number[];
  readonly #fileCount: number;

  constructor(codes: number[], fileCount: number) {
    this.#codes = codes;
    this.#fileCount = fileCount;
  }

  /** Sets this bit for each file that has one of the passages. */
  mark(byFile: Uint16Array, bit: number): void {
    this.#codes.forEach((code) => {
      const file = code % this.#fileCount;
      byFile[file] = (byFile[file] ?? 0) | bit;
    });
  }

  /** The ids of the passages that lie in these files. */
  within(files: number[]): Set<number> {
    const count = this.#fileCount;
    const isWanted = new Uint8Array(count);
    for (const file of files) isWanted[file] = 1;
    const codes = this.#codes.filter((code) => isWanted[code % count]);
    return new Set(codes.map((code) => (code % count) * PASSAGES_PER_FILE + Math.floor(code / count)));
  }
}

/** Finds the index's passages by their words. */
export class Passages {
  /** One more than the highest id of a file. */
  readonly fileCount: number;
  readonly #index: Database;
  readonly #words = new Map<string, string[]>();

  constructor(index: Database) {
    this.#index = index;
    this.fileCount = (index.all<{ last: number | null }>("SELECT max(id) AS last FROM files")[0]?.last ?? 0) + 1;
    index.run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab (main, search, instance)");
  }

  with({ tokens, isPrefix }: Term): Postings {
    // For a prefix SQLite merges every position of all its words, which takes five times as long as asking for each.
    const words = isPrefix && tokens.length === 1 ? this.#startingWith(tokens.join("")) : undefined;
    const phrases =
      words && words.length <= MOST_WORDS
        ? words.map((word) => phraseOf([word]))
        : [phraseOf(tokens) + (isPrefix ? "*" : "")];
    const code = `search.rowid % ${PASSAGES_PER_FILE} * CAST(? AS INTEGER) + search.rowid / ${PASSAGES_PER_FILE}`;
    const sql = `SELECT json_group_array(${code}) ${MATCHING}`;
    return new Postings(listOf(this.#index, sql, this.fileCount, JSON.stringify(phrases)), this.fileCount);
  }

  /** The ids of those in one file, at a cost that does not grow with the index. Of a prefix, only the first few words are tried. */
  inFileWith(file: number, { tokens, isPrefix }: Term): number[] {
    const ends = isPrefix ? this.#startingWith(tokens.at(-1) ?? "").slice(0, MOST_WORDS_IN_FILE) : tokens.slice(-1);
    return listOf(
      this.#index,
      `SELECT json_group_array(search.rowid) ${MATCHING}
         AND search.rowid >= CAST(? AS INTEGER) AND search.rowid < CAST(? AS INTEGER)`,
      JSON.stringify(ends.map((end) => phraseOf(tokens.with(-1, end)))),
      ...[file * PASSAGES_PER_FILE, (file + 1) * PASSAGES_PER_FILE],
    );
  }

  texts(id: number): Text[] {
    return listOf(this.#index, "SELECT texts FROM passages WHERE id = ?", id);
  }

  /** In the order of their bytes, and at most one more than `MOST_WORDS`. */
  #startingWith(prefix: string): string[] {
    const known = this.#words.get(prefix);
    if (known) return known;
    const words: string[] = [];
    for (let from = prefix; words.length <= MOST_WORDS;) {
      // With `>`, SQLite would step through every use of the word before.
      const [next] = this.#index.all<{ term: string }>("SELECT term FROM temp.words WHERE term >= ? LIMIT 1", from);
      if (!next?.term.startsWith(prefix)) break;
      words.push(next.term);
      from = `${next.term}\u0001`;
    }
    this.#words.set(prefix, words);
    return words;
  }
}

export function fileOf(passage: number): number {
  return Math.floor(passage / PASSAGES_PER_FILE);
}

/** Thousands of values cross from SQLite far faster as one JSON text than as rows. */
export function listOf<T>(index: Database, sql: string, ...values: Value[]): T[] {
  const [json = "[]"] = Object.values(index.all<Record<string, string>>(sql, ...values)[0] ?? {});
  return JSON.parse(json) as T[];
}

function phraseOf(tokens: string[]): string {
  return `"${tokens.join(" ").replaceAll('"', '""')}"`;
}
