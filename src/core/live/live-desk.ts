import type { AgentRequest } from "../../agents/adapter.ts";
import { CLOSE } from "../../agents/shared/requests.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Parts } from "../parts.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { Running } from "./running.ts";

export interface DeskView {
  isAttached: boolean;
  isMirrored: boolean;
  lastKeyAt(): Promise<number>;
}

/** The terminal at which the user may sit in front of a live session. */
export class LiveDesk {
  readonly #parts: Parts;
  readonly #record: SessionRecord;
  readonly #running: Running;

  constructor(parts: Parts, record: SessionRecord, running: Running) {
    this.#parts = parts;
    this.#record = record;
    this.#running = running;
  }

  /** Missing if the session has no terminal of ours. */
  get view(): DeskView | undefined {
    const { terminal } = this.#running.hosted;
    if (!terminal) return undefined;
    return {
      isAttached: terminal.attached,
      isMirrored: terminal.mirror.isWatched,
      lastKeyAt: () => terminal.lastKeyAt(),
    };
  }

  /** Marks the turns that the user has seen at the terminal as read. Says whether there were any. */
  markSeen(): boolean {
    const { turns } = this.#parts.store;
    const { id, lastTurn } = this.#record;
    const { stored, hosted } = this.#running;
    if (turns.unreadSince(id) === undefined) return false;
    // If the terminal is not ours, only a typed prompt shows that someone was there.
    const wasTyped =
      stored.host === "byHand" &&
      lastTurn?.endedAt !== undefined &&
      !lastTurn.messageId &&
      turns.textsOf(lastTurn).prompt;
    const upTo = wasTyped ? lastTurn.startedAt : hosted.terminal?.seenUpTo;
    let isAny = false;
    if (upTo) ignoreDiskFull(() => (isAny = turns.markRead(id, upTo)));
    return isAny;
  }

  /** A tiny terminal can cut off the composer, which then looks like an unknown screen and holds up the next message. */
  makeRoom(requests: AgentRequest[]): void {
    const isUnknown = requests.some(({ options, secret }) => options.every(({ id }) => id === CLOSE.id) && !secret);
    const next = isUnknown ? this.#parts.outbox.next(this.#record.id) : undefined;
    if (next) this.#running.hosted.terminal?.size.borrowFor(next.id);
  }
}
