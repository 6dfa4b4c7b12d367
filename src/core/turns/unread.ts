import type { Parts } from "../parts.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";

/** Takes the word of whoever has shown a session to its reader. `LiveSession` sees to the desk. */
export class Unread {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;

  constructor(parts: Parts, lifecycle: Lifecycle) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
  }

  /** With `upTo`, a turn that ended later stays unread. */
  markRead(sessionId: string, upTo = Number.MAX_SAFE_INTEGER): void {
    const { store, records } = this.#parts;
    if (!store.turns.markRead(sessionId, upTo)) return;
    const live = this.#lifecycle.get(sessionId);
    if (live) live.changed();
    else records.publish(records.get(sessionId));
  }

  /** The reader of a session that an agent started is that agent. What it reads of any other is still the user's news. */
  markReadBy(readerId: string | undefined, sessionId: string, upTo?: number): void {
    if (readerId === undefined || this.#parts.records.get(sessionId).parentId === readerId)
      this.markRead(sessionId, upTo);
  }
}
