import { CodeTapError } from "../../protocol/errors.ts";
import { isSettled } from "../../protocol/state.ts";
import type { Parts } from "../parts.ts";
import type { Hold } from "../store/holds.ts";
import { type MessageRecord, SCHEDULED } from "../store/messages.ts";
import { type NewMessage, readMessage } from "./message-text.ts";

/** A queue's size is limited, since every client is sent all of it when it connects. */
const MOST_QUEUED = { messages: 1000, characters: 5_000_000 };
const AGENT_ENDED = "The agent ended first, so this waits for you to send it";
/** The owner of the hold after a turn that failed. */
export const FAILURE = "failure";

export interface Sender {
  /** Only the user's own text may be a command, or attach an `@file`. */
  fromUser: boolean;
  /** It goes ahead of the queue, as what belongs to an answer does. */
  first?: boolean;
  /** Whether it goes although the session waits for a limit. By default it does if nothing is queued before it. */
  passesLimit?: boolean;
  /** A hold for this message alone. */
  hold?: Hold;
}

type QueueParts = Pick<Parts, "db" | "store" | "clock" | "outbox">;

/**
 * What can be done to a session's queue. A queued message always has an agent to go to, or a hold: it never goes to a
 * later agent unasked.
 */
export class Queue {
  readonly #parts: QueueParts;

  constructor(parts: QueueParts) {
    this.#parts = parts;
  }

  /** The same id again changes nothing. */
  enqueue(sessionId: string, body: NewMessage, sender: Sender): MessageRecord {
    this.#parts.db.transaction(() => {
      this.add(sessionId, body, sender);
      this.setAside(sessionId);
    });
    return this.#parts.outbox.get(sessionId, body.id);
  }

  /** Like `enqueue`, but never holds the message for lack of an agent. Use it when one is about to be launched. */
  add(sessionId: string, body: NewMessage, { fromUser, first = false, passesLimit, hold }: Sender): void {
    const { outbox, store, clock } = this.#parts;
    if (outbox.find(sessionId, body.id)) return;
    const content = readMessage(body, fromUser);
    const extent = store.messages.extent(sessionId);
    // A message that goes first belongs to an answer that the agent has taken already, so it is never refused.
    if (!first) checkSize(extent.count + 1, extent.characters + content.text.length);
    const later = this.#later(body.sendAt);
    const passes = passesLimit ?? (!later && !hold && !outbox.next(sessionId));
    if (hold) store.holds.save(sessionId, hold);
    outbox.save({
      id: body.id,
      sessionId,
      ...content,
      state: "queued",
      createdAt: clock.now(),
      position: first ? extent.first - 1 : extent.last + 1,
      fromUser,
      passes: passes ? this.#limitedTurn(sessionId) : undefined,
      heldBy: first ? undefined : (hold?.owner ?? this.#growingHold(sessionId)),
      ...later,
    });
  }

  /** A scheduled message takes its place at the end, as if it were sent now. */
  join(sessionId: string, id: string): void {
    const { db, store, outbox, clock } = this.#parts;
    const position = store.messages.extent(sessionId).last + 1;
    db.transaction(() => {
      outbox.update({ sessionId, id }, { position, createdAt: clock.now(), heldBy: this.#growingHold(sessionId) });
      this.setAside(sessionId);
    });
  }

  /** While the user edits a message, the queue stops at it. An edit, a cancel or `keepAsItIs` ends that. */
  beginEdit(sessionId: string, id: string): MessageRecord {
    const message = this.#queued(sessionId, id);
    this.hold(sessionId, { owner: editOf(id), at: id, reason: "Waiting for its edit to be saved or cancelled" });
    return message;
  }

  keepAsItIs(sessionId: string, id: string): MessageRecord {
    return this.#change(this.#parts.outbox.get(sessionId, id), {});
  }

  /** With `sendAt` it leaves the queue until then. */
  edit(sessionId: string, id: string, text: string | undefined, sendAt?: number): MessageRecord {
    const message = this.#queued(sessionId, id);
    const { count, characters } = this.#parts.store.messages.extent(sessionId);
    checkSize(count, characters - message.text.length + (text ?? message.text).length);
    return this.#change(message, {
      ...(text !== undefined && readMessage({ text, uploads: message.uploads }, message.fromUser)),
      ...(sendAt !== undefined && { sendAt, heldBy: SCHEDULED, passes: undefined }),
    });
  }

  cancel(sessionId: string, id: string): MessageRecord {
    const message = this.#parts.outbox.get(sessionId, id);
    if (message.state === "cancelled") return message;
    return this.#change(this.#changeable(sessionId, id), { state: "cancelled", reason: undefined });
  }

  /** Says whether it was cancelled: one that the agent has been given cannot be called back. */
  cancelIfWaiting({ sessionId, id }: Pick<MessageRecord, "sessionId" | "id">): boolean {
    const message = this.#parts.outbox.find(sessionId, id);
    return message !== undefined && !this.#isGone(message) && this.cancel(sessionId, id).state === "cancelled";
  }

  /** Puts a message at the head of the queue. If it did not arrive before, the user has asked to send it again. */
  promote(sessionId: string, id: string): MessageRecord {
    const position = this.#parts.store.messages.extent(sessionId).first - 1;
    const passes = this.#limitedTurn(sessionId);
    const fresh = { state: "queued", reason: undefined, heldBy: undefined, tries: 0, position, passes } as const;
    return this.#change(this.#changeable(sessionId, id), fresh);
  }

  holdsOf(sessionId: string): Hold[] {
    return this.#parts.store.holds.of(sessionId);
  }

  /** The sessions in which this owner has a hold. */
  heldBy(owner: string): string[] {
    return this.#parts.store.holds.sessionsOf(owner);
  }

  /** The hold replaces any other of the same owner. */
  hold(sessionId: string, hold: Hold): void {
    const { db, store, outbox } = this.#parts;
    const isKnown = this.holdsOf(sessionId).some((other) => JSON.stringify(other) === JSON.stringify(hold));
    const waiting = hold.scope ? store.messages.first(sessionId, "queued", -1) : [];
    const taken = waiting.filter(({ id }) => id !== outbox.inHand(sessionId));
    if (hold.scope ? taken.length === 0 : isKnown) return;
    db.transaction(() => {
      store.holds.save(sessionId, hold);
      for (const message of taken) outbox.update(message, { heldBy: hold.owner });
      outbox.changed(sessionId);
    });
  }

  /** If there is no agent for the messages to go to, they then wait for the user, with `whyNot` as the reason. */
  release(sessionId: string, owner: string, whyNot?: string): void {
    if (!this.holdsOf(sessionId).some((hold) => hold.owner === owner)) return;
    this.#parts.db.transaction(() => {
      this.#lift(sessionId, owner);
      this.setAside(sessionId, whyNot);
    });
  }

  /** Lets go all the messages that wait for the user, except those under the hold that is `spared`. */
  releaseAll(sessionId: string, spared?: string): void {
    this.#parts.db.transaction(() => {
      for (const { owner, scope, at } of this.holdsOf(sessionId))
        if ((scope ?? at) && owner !== spared) this.#lift(sessionId, owner);
      this.setAside(sessionId);
    });
  }

  /** If the session has no agent, and nobody is about to start one, its queue waits for the user. */
  setAside(sessionId: string, reason = AGENT_ENDED): void {
    const { store } = this.#parts;
    const holds = this.holdsOf(sessionId);
    if (store.launches.ofSession(sessionId) || holds.some(({ outlastsAgent }) => outlastsAgent)) return;
    this.hold(sessionId, { owner: "ended", reason, scope: "earlier" });
  }

  /** Nothing more will be confirmed. A command that was followed by a clean exit is what ended the agent. */
  agentEnded(sessionId: string, wasQuit: boolean): void {
    const { db, store, outbox } = this.#parts;
    db.transaction(() => {
      for (const message of store.messages.first(sessionId, "sent", -1)) {
        if (wasQuit && message.as === "command") outbox.update(message, { state: "delivered" });
        else outbox.update(message, { state: "unconfirmed", reason: "The agent ended before it confirmed this" });
      }
      this.setAside(sessionId);
    });
  }

  #later(sendAt = 0): Pick<MessageRecord, "sendAt" | "heldBy"> | undefined {
    return sendAt > this.#parts.clock.now() ? { sendAt, heldBy: SCHEDULED } : undefined;
  }

  #growingHold(sessionId: string): string | undefined {
    return this.holdsOf(sessionId).find(({ scope }) => scope === "growing")?.owner;
  }

  #limitedTurn(sessionId: string): string | undefined {
    return this.#parts.store.holds.waitOf(sessionId)?.shown.turnId;
  }

  #lift(sessionId: string, owner: string): void {
    const { store, outbox } = this.#parts;
    for (const message of store.messages.heldBy(sessionId, owner)) outbox.update(message, { heldBy: undefined });
    store.holds.remove(sessionId, owner);
    outbox.changed(sessionId);
  }

  /** Whatever the user does to a message also ends its edit. */
  #change(message: MessageRecord, patch: Partial<MessageRecord>): MessageRecord {
    const { db, outbox } = this.#parts;
    const { sessionId, id } = message;
    db.transaction(() => {
      outbox.update(message, patch);
      this.#lift(sessionId, editOf(id));
      this.setAside(sessionId);
    });
    return outbox.get(sessionId, id);
  }

  #queued(sessionId: string, id: string): MessageRecord {
    const message = this.#changeable(sessionId, id);
    if (message.state !== "queued") throw tooLate(message);
    return message;
  }

  #changeable(sessionId: string, id: string): MessageRecord {
    const message = this.#parts.outbox.get(sessionId, id);
    if (this.#isGone(message)) throw tooLate(message);
    return message;
  }

  #isGone(message: MessageRecord): boolean {
    const { sessionId, id, state } = message;
    return isSettled(message) || state === "sent" || this.#parts.outbox.inHand(sessionId) === id;
  }
}

function editOf(messageId: string): string {
  return `edit ${messageId}`;
}

function checkSize(count: number, size: number): void {
  const { messages, characters } = MOST_QUEUED;
  if (count <= messages && size <= characters) return;
  throw new CodeTapError(
    "too_large",
    `This session's queue is full: it takes ${messages} messages, of ${characters / 1e6} million characters in all. Wait for some to go, or cancel them.`,
  );
}

function tooLate({ state }: MessageRecord): CodeTapError {
  return new CodeTapError(
    "conflict",
    `It is too late to change this message: it is ${state === "queued" ? "being sent" : state}.`,
  );
}
