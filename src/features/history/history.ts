import type { CoreApi, ListQuery, SessionRecord, StoredLabels } from "../../core/api.ts";
import type { HistoryStatus, Labels } from "../../protocol/history.ts";
import type { Session, SessionPage } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import { Found } from "./found.ts";
import type { IndexerProcess } from "./indexer-process.ts";
import { Indexing, type Stage } from "./indexing.ts";
import { Keeper } from "./keeper.ts";
import { Reading } from "./reading.ts";
import { Search, unreadableFiles } from "./search.ts";

/** Every conversation on disk: listed, searched, labelled and read. */
export class History {
  readonly indexing: Indexing;
  readonly keeper: Keeper;
  readonly reading: Reading;
  readonly #core: CoreApi;

  constructor(core: CoreApi, indexer: IndexerProcess, isTask: (sessionId: string) => boolean) {
    this.#core = core;
    this.keeper = new Keeper(core, (path) => this.indexing.lookAt(path), isTask);
    this.indexing = new Indexing(core, new Found(core, (id) => core.catalog.isLive(id)), this.keeper, indexer);
    this.reading = new Reading(core);
  }

  list(query: ListQuery): SessionPage {
    const page = query.q?.trim() ? this.#search(query, query.q) : this.#core.catalog.list(query);
    return { ...page, ...this.indexing.status() };
  }

  async status(wait?: Stage): Promise<HistoryStatus> {
    if (wait) await this.indexing.until(wait);
    const unreadable = this.indexing.read(unreadableFiles) ?? [];
    return { ...this.indexing.status(), unreadable };
  }

  /** A conversation may be named before the indexer has got to it. */
  async expect(id: string): Promise<void> {
    if (!this.#core.records.table.find(id)) await this.indexing.until("listed");
  }

  async label(id: string, { title, pinned, archived }: Labels): Promise<Session> {
    const { records, hub } = this.#core;
    const name = title === undefined ? undefined : oneLine(title ?? "", 200).toWellFormed() || null;
    const change = ({ labels }: SessionRecord): StoredLabels => ({
      name: name === undefined ? labels.name : name,
      pinned: pinned ?? labels.pinned,
      archived: archived ?? labels.archived,
    });
    const tell = (): void => hub.publish({ type: "session", session: this.#core.catalog.session(id) });
    await this.keeper.relabel(records.get(id).id, change, Boolean(name)).finally(tell);
    return this.#core.catalog.session(id);
  }

  #search(query: ListQuery, words: string): Omit<SessionPage, "indexing"> {
    const found = this.indexing.read((index) => {
      const search = new Search(index, words, this.#core.records.table.names());
      const page = this.#core.catalog.list(query, search);
      const hits = search.hits(page.sessions.map(({ conversationId }) => conversationId ?? ""));
      for (const [place, session] of page.sessions.entries()) session.hit = hits[place];
      return page;
    });
    return found ?? this.#core.catalog.list(query);
  }
}
