import type { Item } from "../../protocol/item.ts";
import type { MessageOutcome } from "../../protocol/message.ts";
import type { Parts } from "../parts.ts";
import type { Catalog } from "../sessions/catalog.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import type { MessageRecord } from "../store/messages.ts";

const PAGE = { first: 50, later: 1000 };

type Progress = Omit<MessageOutcome, "items">;

/** What became of a message: for `send --wait`, runs, and whoever else waits for a reply. */
export class Outcomes {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;
  readonly #catalog: Catalog;

  constructor(parts: Parts, lifecycle: Lifecycle, catalog: Catalog) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
    this.#catalog = catalog;
  }

  now(sessionId: string, messageId: string): Progress {
    const { outbox, store } = this.#parts;
    const message = outbox.get(sessionId, messageId);
    const turn = store.turns.ofMessage(sessionId, messageId);
    const isOver = turn && message.state === "delivered" ? turn.outcome !== "running" : this.#hasNoFuture(message);
    return { message: outbox.describe(message), turn, isOver };
  }

  async withItems(sessionId: string, messageId: string): Promise<MessageOutcome> {
    const progress = this.now(sessionId, messageId);
    return { ...progress, items: progress.isOver ? await this.itemsOf(progress) : [] };
  }

  /** All that has followed the message, up to the end of its turn. A command with no turn has what it printed. */
  async itemsOf({ message: { sessionId, id, state }, turn }: Progress): Promise<Item[]> {
    const from = turn?.startedAt ?? this.#parts.outbox.get(sessionId, id).triedAt;
    if (from === undefined || (!turn && state !== "delivered")) return [];
    const items = await this.itemsSince(sessionId, from);
    const own = items.filter(({ at = from }) => at >= from && at <= (turn?.endedAt ?? Infinity));
    const first = own.findIndex(({ kind }) => kind !== "user");
    return first < 0 ? [] : own.slice(first);
  }

  /** The end of a timeline, from this time or somewhat earlier. */
  async itemsSince(sessionId: string, from: number): Promise<Item[]> {
    let { items, before } = await this.#catalog.items(sessionId, { limit: PAGE.first });
    while (before !== null && (items[0]?.at ?? from) >= from) {
      const page = await this.#catalog.items(sessionId, { limit: PAGE.later, before });
      [items, before] = [[...page.items, ...items], page.before];
    }
    return items;
  }

  #hasNoFuture({ sessionId, id, state, heldBy, sendAt }: MessageRecord): boolean {
    const live = this.#lifecycle.get(sessionId);
    if (state === "queued")
      return heldBy !== undefined && sendAt === undefined && !this.#lifecycle.isLaunched(sessionId);
    return state === "delivered" ? live?.tracker.command !== id : state !== "sent";
  }
}
