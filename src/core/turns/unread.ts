import type { Parts } from "../parts.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";

/** Marks turns as read when a client says that it has shown them. `LiveDesk` does that for the terminal. */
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

  /** An agent can mark only the sessions that it started as read. Any other stays unread for the user. */
  markReadBy(readerId: string | undefined, sessionId: string, upTo?: number): void {
    if (readerId === undefined || this.#parts.records.get(sessionId).parentId === readerId)
      this.markRead(sessionId, upTo);
  }
}
