// The search on an index that is filled directly, against a plain reading of the same texts.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Transcript } from "../../../src/agents/conversation/transcript.ts";
import { FEW_MATCHES, Searched } from "../../../src/core/sessions/searched.ts";
import { NO_LABELS, type SessionRecord } from "../../../src/core/store/session-record.ts";
import type { SessionFilter } from "../../../src/core/store/session-filter.ts";
import { SessionTable } from "../../../src/core/store/sessions.ts";
import { openIndex } from "../../../src/features/history/index-file.ts";
import { Files } from "../../../src/features/history/indexer/files.ts";
import { Texts } from "../../../src/features/history/indexer/texts.ts";
import { Search } from "../../../src/features/history/search.ts";
import { Database, readOnly } from "../../../src/platform/sqlite/database.ts";
import { scratchFolder } from "../scratch.ts";

const COUNT = 2 * FEW_MATCHES + 400;
const LIMIT = 150;
/** Fills a passage, so that the next text begins another. */
const FILLER = "z".repeat(6000);
const MARK = { inode: 1, changedAt: 1, size: 1, fingerprint: "", lastOffset: 0 };

class Shelf {
  readonly path = join(scratchFolder(), "index.db");
  readonly index = openIndex(this.path);
  readonly db = new Database(join(scratchFolder(), "codetap.db"));
  readonly table = new SessionTable(this.db);
  readonly #saved: { record: SessionRecord; words: string[] }[] = [];

  add(number: number, texts: string[]): void {
    const [id, path, cwd] = [`s${number}`, `/files/${number}`, `/p${number % 4}`];
    const listing = {
      ...{ adapter: number % 5 ? "claude" : "codex", conversationId: `c${number}`, path, cwd, stamp: "1" },
      // The order of the list is not that of the index, and has ties.
      ...{ title: null, firstPrompt: null, homeVariables: {}, modifiedAt: 1 + ((number * 37) % 900) },
      ...(number % 11 === 0 && { isScripted: true as const }),
    };
    const files = new Files(this.index);
    files.put({ ...listing, listing });
    const transcript = new Transcript(true);
    for (const [place, text] of texts.entries())
      Object.assign(transcript, { offset: place }).addPrompt(`i${place}`, text);
    new Texts(this.index).store({ row: files.at(path)!, transcript, mark: MARK });
    this.table.files.found(id, cwd, listing);
    const name = number % 97 === 0 ? "named the" : null;
    if (name || number % 13 === 0)
      this.table.label(id, { ...NO_LABELS, name, pinned: !!name, archived: number % 2 === 0 });
    this.#saved.push({ record: this.table.find(id)!, words: [...texts, name ?? ""].join(" ").split(" ") });
  }

  expected(query: string, filter: SessionFilter): string[] {
    const passes = ({ adapter, project, labels, isScripted = false }: SessionRecord): boolean => {
      const has: SessionFilter = { adapter, project, ...labels, scripted: isScripted, unread: false };
      return Object.entries(filter).every(([key, value]) => has[key as keyof SessionFilter] === value);
    };
    return this.#saved
      .filter(({ words }) => query.split(" ").every((wanted) => words.some((word) => word.startsWith(wanted))))
      .map(({ record }) => record)
      .filter(passes)
      .toSorted((a, b) => b.modifiedAt - a.modifiedAt || (a.id < b.id ? 1 : -1))
      .map(({ id }) => id);
  }

  search<T>(query: string, use: (search: Search) => T): T {
    return readOnly(this.path, (index) => use(new Search(index, query, this.table.names())));
  }

  found(query: string, filter: SessionFilter): { ids: string[]; total: number } {
    return this.search(query, (search) => {
      const searched = new Searched(this.table, query, search);
      const records: SessionRecord[] = [];
      for (let size = LIMIT; size === LIMIT;) {
        const page = searched.page(filter, LIMIT, records.at(-1));
        records.push(...page);
        size = page.length;
      }
      return { ids: records.map(({ id }) => id), total: searched.count(filter) };
    });
  }
}

describe("the search", () => {
  test("gives every match once, newest first, and their number, however many there are", () => {
    const shelf = new Shelf();
    const textsOf = (number: number): string[] => [
      `${["the", "then the", "theory", "other"][number % 4]} many${number % 300}`,
      ...(number % 50 === 0 ? [FILLER] : []),
      `${number % 7 ? "fix" : "break"} ${number % 500 === 1 ? "quokka" : "it"}`,
    ];
    shelf.db.transaction(() =>
      shelf.index.transaction(() => {
        for (let number = 0; number < COUNT; number++) shelf.add(number, textsOf(number));
      }),
    );
    expect(shelf.expected("the fix", {}).length).toBeGreaterThan(FEW_MATCHES);
    const filters: SessionFilter[] = [
      { scripted: false, archived: false, pinned: false, unread: false },
      { adapter: "codex", scripted: false },
      { project: "/p1" },
      { archived: true },
      { pinned: true },
    ];
    const cases = [
      ...["the", "the fix", "fix quokka", "then", "many", "many2", "named fix", "nothing"].map((q) => [q, {}] as const),
      ...filters.flatMap((filter) => ["the", "named fix"].map((q) => [q, filter] as const)),
    ];
    for (const [query, filter] of cases) {
      const ids = shelf.expected(query, filter);
      expect(shelf.found(query, filter), `${query} ${JSON.stringify(filter)}`).toEqual({ ids, total: ids.length });
    }
  });

  test("opens at the words in a row, else at the newest text that has most of them", () => {
    const shelf = new Shelf();
    shelf.add(1, ["red foxes run", FILLER, "foxes are red", FILLER, "run red", FILLER, "the end"]);
    const itemOf = (query: string): string | undefined =>
      shelf.search(query, (search) => search.hits(["c1"])[0]?.itemId);
    expect(["red fox", "fox red", "red", "run foxes", "end red"].map(itemOf)).toEqual(["i0", "i2", "i4", "i0", "i6"]);
  });
});
