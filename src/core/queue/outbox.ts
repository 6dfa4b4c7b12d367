import { CodeTapError } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/message.ts";
import { isSettled } from "../../protocol/state.ts";
import type { Parts } from "../parts.ts";
import type { Hold } from "../store/holds.ts";
import { type MessageRecord, SCHEDULED } from "../store/messages.ts";

export const BEHIND_ANOTHER = "Waiting for the message before it";

/** Whoever takes a live session's messages to its agent. */
export interface Carrier {
  /** The message that the agent is being given right now. */
  readonly inHand: string | undefined;
  /** What the message in hand or the next one waits for. */
  waitOf(message: MessageRecord): string | undefined;
  /** The session's messages or holds have changed. */
  queueChanged(): void;
}

type OutboxParts = Pick<Parts, "db" | "store" | "hub">;

/** Every message on its way to an agent. Each change is stored before anyone hears of it. */
export class Outbox {
  readonly #parts: OutboxParts;
  readonly #carriers = new Map<string, Carrier>();
  /** What clients last heard of each session's next message. Only its reason changes with what the agent does. */
  readonly #told = new Map<string, Pick<Message, "id" | "reason">>();

  constructor(parts: OutboxParts) {
    this.#parts = parts;
  }

  /** Returns the function that takes it off again. */
  attach(sessionId: string, carrier: Carrier): () => void {
    this.#carriers.set(sessionId, carrier);
    return () => this.#carriers.get(sessionId) === carrier && this.#carriers.delete(sessionId);
  }

  find(sessionId: string, id: string): MessageRecord | undefined {
    return this.#parts.store.messages.find(sessionId, id);
  }

  get(sessionId: string, id: string): MessageRecord {
    const message = this.find(sessionId, id);
    if (!message) throw new CodeTapError("not_found", `This session has no message "${id}".`);
    return message;
  }

  unsettled(sessionId?: string): MessageRecord[] {
    return this.#parts.store.messages.unsettled(sessionId);
  }

  inHand(sessionId: string): string | undefined {
    return this.#carriers.get(sessionId)?.inHand;
  }

  /** The message that the agent has been given and has not confirmed. */
  awaited(sessionId: string): MessageRecord | undefined {
    return this.#parts.store.messages.first(sessionId, "sent", 1)[0];
  }

  /** The first queued message that is neither held nor in hand. */
  next(sessionId: string): MessageRecord | undefined {
    return this.#parts.store.messages.first(sessionId, "queued", 2).find(({ id }) => id !== this.inHand(sessionId));
  }

  /** Whether a message will reach the agent without the user doing anything. */
  hasPending(sessionId: string): boolean {
    if ((this.inHand(sessionId) ?? this.awaited(sessionId)) !== undefined) return true;
    const next = this.next(sessionId);
    return next !== undefined && !this.waitsForUser(next);
  }

  hasHeld(sessionId: string): boolean {
    return this.#parts.store.holds.of(sessionId).some(({ scope }) => scope);
  }

  /** Whether the message is held after a stop, a failure or its agent's end, or for an edit. */
  waitsForUser(message: MessageRecord): boolean {
    const isHeld = message.heldBy !== undefined && message.heldBy !== SCHEDULED;
    return message.state === "queued" && (isHeld || this.holdsOn(message).some(({ at }) => at));
  }

  /** The holds that stop the queue at this message. */
  holdsOn({ sessionId, id, passes }: MessageRecord): Hold[] {
    const stops = ({ scope, at = id, wait }: Hold): boolean =>
      !scope && at === id && (!wait || wait.shown.turnId !== passes);
    return this.#parts.store.holds.of(sessionId).filter(stops);
  }

  /** The message as clients see it. */
  describe(message: MessageRecord): Message {
    const { id, sessionId, text, as, state, sendAt, createdAt, position } = message;
    const uploads = message.uploads?.map(({ id, name, mediaType, size }) => ({ id, name, mediaType, size }));
    const reason = state === "queued" ? this.#waitOf(message) : message.reason;
    const held = this.waitsForUser(message) || undefined;
    return { id, sessionId, text, uploads, as, state, reason, held, sendAt, createdAt, position };
  }

  /** A settled message stays as it is. */
  update({ sessionId, id }: Pick<Message, "sessionId" | "id">, patch: Partial<MessageRecord>): MessageRecord {
    const { db, store } = this.#parts;
    const current = this.get(sessionId, id);
    const next = { ...current, ...patch };
    if (isSettled(current) || JSON.stringify(next) === JSON.stringify(current)) return current;
    if (next.state !== "queued") next.heldBy = undefined;
    if (next.heldBy !== SCHEDULED) next.sendAt = undefined;
    db.transaction(() => {
      this.save(next);
      const { heldBy } = current;
      if (heldBy && store.messages.heldBy(sessionId, heldBy, 1).length === 0) store.holds.remove(sessionId, heldBy);
    });
    return next;
  }

  save(message: MessageRecord): void {
    const { sessionId, id } = message;
    this.#parts.store.messages.save(message);
    // The message may change again before the commit, so it is read anew.
    this.#parts.db.afterCommit(() => this.#publish(this.find(sessionId, id) ?? message));
    this.changed(sessionId);
  }

  /** Lets the next message go, if it now can. */
  changed(sessionId: string): void {
    this.#parts.db.afterCommit(() => {
      this.#carriers.get(sessionId)?.queueChanged();
      this.tellNext(sessionId);
    });
  }

  /** Tells clients what the next message waits for, if that is new. */
  tellNext(sessionId: string): void {
    const [before, next] = [this.#told.get(sessionId), this.next(sessionId)];
    const now = next && { id: next.id, reason: this.#waitOf(next) };
    if (before?.id === now?.id && before?.reason === now?.reason) return;
    if (now) this.#told.set(sessionId, now);
    else this.#told.delete(sessionId);
    const former = before && before.id !== now?.id ? this.find(sessionId, before.id) : undefined;
    for (const message of [former, next]) if (message?.state === "queued") this.#publish(message);
  }

  #waitOf(message: MessageRecord): string | undefined {
    const { sessionId, id, heldBy } = message;
    const carrier = this.#carriers.get(sessionId);
    if (heldBy === SCHEDULED) return "Waiting for its time";
    if (heldBy) return this.#parts.store.holds.of(sessionId).find(({ owner }) => owner === heldBy)?.reason;
    if (id !== carrier?.inHand && id !== this.next(sessionId)?.id) return BEHIND_ANOTHER;
    return carrier ? carrier.waitOf(message) : (this.holdsOn(message)[0]?.reason ?? "Waiting for the agent to start");
  }

  #publish(message: MessageRecord): void {
    this.#parts.hub.publish({ type: "message", message: this.describe(message) });
  }
}
