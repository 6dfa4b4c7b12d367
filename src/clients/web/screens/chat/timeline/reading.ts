import type { Timeline } from "../../../../../protocol/item.ts";
import { appendPage, joinNewest, prependPage } from "../../../../../protocol/timeline.ts";
import type { ItemQuery } from "../../../../api/api.ts";
import { createStore } from "../../../lib/store.ts";

const PAGE_SIZE = 100;
/** How far back to look for the reader's place, after more has happened than the newest page holds. */
const BRIDGE_SIZE = 200;

export type Direction = "before" | "after";

export interface Stretch {
  /** Undefined until there is something to show. With `after`, it stops short of the end. */
  timeline?: Timeline;
  /** The last change put items in front. */
  prepended?: boolean;
}

/**
 * The part of a conversation that is shown: its newest page or the page of a search hit, and the pages loaded around
 * it.
 */
export class Reading {
  readonly stretch = createStore<Stretch>({});
  readonly paging = createStore<Partial<Record<Direction, "loading" | "failed">>>({});
  readonly #load: (query: ItemQuery) => Promise<Timeline>;
  #newest: Timeline | undefined;
  /** The page of a hit, while it or the newest page is awaited. */
  #opening: { page?: Timeline } | undefined;
  #bridging = false;

  constructor(load: (query: ItemQuery) => Promise<Timeline>) {
    this.#load = load;
  }

  /** Call it whenever the newest page changes. If the reader is `atEnd`, earlier pages may be dropped. */
  follow(newest: Timeline, atEnd: boolean): void {
    const previous = this.#newest;
    this.#newest = newest;
    if (newest === previous) return;
    if (this.#opening) return this.#finishOpening();
    const { timeline } = this.stretch.get();
    // The file may have been rewritten, so earlier pages are kept only for a reader who is on them.
    if (!timeline || (atEnd && !timeline.after && newest.before !== previous?.before)) this.#set(newest);
    else this.#show(timeline);
  }

  /** Goes to a hit, or to a time. If that fails, the newest page shows. */
  async open(place: string | number): Promise<void> {
    const opening: { page?: Timeline } = (this.#opening = {});
    this.#set(undefined);
    try {
      opening.page = await this.#load(typeof place === "number" ? { at: place } : { around: place });
    } catch (error) {
      if (this.#opening !== opening) return;
      this.showNewest();
      throw error;
    }
    this.#finishOpening();
  }

  /** Goes to the newest page, if the shown part does not reach it. */
  showNewest(): void {
    const { timeline } = this.stretch.get();
    this.#opening = undefined;
    if (!timeline || timeline.after) this.#set(this.#newest);
  }

  /** Loads one more page, unless one is on its way. */
  async extend(direction: Direction): Promise<void> {
    const cursor = this.stretch.get().timeline?.[direction];
    if (!cursor || this.paging.get()[direction] === "loading") return;
    this.paging.set({ ...this.paging.get(), [direction]: "loading" });
    const page = await this.#load({ [direction]: cursor, limit: PAGE_SIZE }).catch(() => undefined);
    const { timeline } = this.stretch.get();
    const wanted = timeline?.[direction] === cursor;
    this.paging.set({ ...this.paging.get(), [direction]: page || !wanted ? undefined : "failed" });
    if (!page || !wanted) return;
    if (direction === "before") this.stretch.set({ timeline: prependPage(timeline, page), prepended: true });
    else this.#show(appendPage(timeline, page));
  }

  #finishOpening(): void {
    const page = this.#opening?.page;
    if (!page || !this.#newest) return;
    this.#opening = undefined;
    this.#show(page);
  }

  #show(timeline: Timeline): void {
    const joined = this.#newest && joinNewest(timeline, this.#newest);
    if (joined || timeline !== this.stretch.get().timeline) this.#set(joined ?? timeline);
    if (!joined && !timeline.after) void this.#bridge();
  }

  async #bridge(): Promise<void> {
    const before = this.#newest?.before;
    if (!before || this.#bridging) return;
    this.#bridging = true;
    const page = await this.#load({ before, limit: BRIDGE_SIZE }).catch(() => undefined);
    this.#bridging = false;
    const { timeline } = this.stretch.get();
    if (!timeline || timeline.after || !this.#newest) return;
    const longer = page && this.#newest.before === before ? prependPage(this.#newest, page) : this.#newest;
    this.#set(joinNewest(timeline, longer) ?? this.#newest);
  }

  #set(timeline: Timeline | undefined): void {
    this.stretch.set({ timeline });
  }
}
