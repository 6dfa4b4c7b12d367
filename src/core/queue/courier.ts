import { existsSync } from "node:fs";
import type { Driver } from "../../agents/adapter.ts";
import { Alarm } from "../../platform/async.ts";
import { FULL_DISK_RETRY_MS, ignoreDiskFull, isDiskFull } from "../../platform/disk.ts";
import { messageOf } from "../../protocol/errors.ts";
import { comparable } from "../../protocol/prompt-text.ts";
import { isSettled } from "../../protocol/state.ts";
import { addToNote } from "../../protocol/upload-rules.ts";
import type { Parts } from "../parts.ts";
import type { MessageRecord } from "../store/messages.ts";
import { BEHIND_ANOTHER, type Carrier } from "./outbox.ts";

export interface Recipient {
  sessionId: string;
  driver(): Pick<Driver, "send" | "hasMissed" | "takesNotes">;
  /** Why the agent cannot take a message now. */
  obstacle(): string | undefined;
  isInBackground(): boolean;
  /** What must be done before a turn, if anything. */
  prepare(): Promise<void> | undefined;
  /** The agent has the message. With `isSaved`, it is in the conversation already. */
  received(message: MessageRecord, isSaved: boolean): void;
  /** The queue has changed, or a delivery is over. */
  changed(): void;
}

export const IN_TURN = "Waiting for the turn to end";
const NO_RECEIPT = "The agent did not confirm this. Look at the conversation before you send it again.";
const RECEIPT_MS = 20_000;
/** An agent that was just taken over may still bring a receipt. */
const LATE_RECEIPT_MS = 1000;
const BLOCKED_RETRY_MS = 500;
const MOST_TRIES = 3;

type CourierParts = Pick<Parts, "outbox" | "store" | "backlog" | "clock">;

/** Takes one live session's messages from the outbox to its agent: one at a time, in order, and never twice. */
export class Courier implements Carrier {
  inHand: string | undefined;
  readonly #parts: CourierParts;
  readonly #to: Recipient;
  readonly #retry: Alarm;
  readonly #receipt: Alarm;
  readonly #proof: Alarm;
  readonly #detach: () => void;
  /** When the prompt that was taken for a message was written. The file can report one prompt many times. */
  readonly #savedAt = new Map<string, number>();
  /** Why the driver last put a message off. */
  #blocked: { id: string; reason: string } | undefined;
  /** The message whose turn is being prepared. It is not in hand yet, so it can still be cancelled or held. */
  #preparing: { id: string; isDone: boolean } | undefined;
  /** While this is false, a message that awaits its receipt was sent by an earlier daemon. */
  #hasSent = false;
  #hasPlannedProof = false;
  #stopped = false;

  constructor(parts: CourierParts, recipient: Recipient) {
    this.#parts = parts;
    this.#to = recipient;
    this.#retry = new Alarm(() => this.pump(), parts.clock);
    this.#receipt = new Alarm(() => void this.#giveUpOnReceipt(), parts.clock);
    this.#proof = new Alarm(() => void this.#queueIfMissed().then(() => this.pump()), parts.clock);
    this.#detach = parts.outbox.attach(recipient.sessionId, this);
  }

  queueChanged(): void {
    this.#to.changed();
    this.pump();
  }

  waitOf(message: MessageRecord): string | undefined {
    const blocked = this.#blocked?.id === message.id ? this.#blocked.reason : undefined;
    return message.id === this.inHand ? blocked : (this.#obstacleTo(message) ?? blocked);
  }

  /** Sends the next message if it can go. */
  pump(): void {
    if (this.#stopped) return;
    const { outbox, backlog } = this.#parts;
    const { sessionId } = this.#to;
    if (!backlog.flush()) this.#retry.set(FULL_DISK_RETRY_MS);
    const awaited = this.inHand ? undefined : outbox.awaited(sessionId);
    if (awaited) this.#awaitReceipt(awaited);
    else this.#receipt.clear();
    const next = this.#retry.isSet ? undefined : outbox.next(sessionId);
    if (next && this.#obstacleTo(next)) this.#preparing = undefined;
    else if (next && this.#isPrepared(next.id)) void this.#deliver(next);
    outbox.tellNext(sessionId);
  }

  /** The agent's receipt, or a prompt in its file with the time it was written. */
  confirm(text: string, saved?: { at?: number }): void {
    const message = this.#senderOf(comparable(text), saved?.at);
    if (!message) return;
    if (saved?.at !== undefined) this.#savedAt.set(message.id, saved.at);
    if (!isSettled(message)) this.#delivered(message, saved !== undefined);
  }

  stop(): void {
    this.#stopped = true;
    this.#retry.stop();
    this.#receipt.stop();
    this.#proof.stop();
    this.#detach();
  }

  #awaitReceipt({ triedAt = 0 }: MessageRecord): void {
    if (!this.#receipt.isSet) this.#receipt.set(RECEIPT_MS);
    if (this.#hasSent || this.#hasPlannedProof || this.#to.obstacle()) return;
    this.#hasPlannedProof = true;
    // The time since an earlier daemon sent it counts, or each restart would begin the wait anew.
    const left = triedAt + RECEIPT_MS - this.#parts.clock.now();
    if (left < RECEIPT_MS) this.#proof.set(Math.max(LATE_RECEIPT_MS, left));
  }

  #isPrepared(id: string): boolean {
    if (this.#preparing?.id === id) return this.#preparing.isDone;
    const work = this.#to.prepare();
    const preparing = (this.#preparing = { id, isDone: work === undefined });
    void work?.then(() => {
      preparing.isDone = true;
      this.pump();
    });
    return preparing.isDone;
  }

  #obstacleTo(message: MessageRecord): string | undefined {
    const { outbox } = this.#parts;
    const obstacle = this.#to.obstacle();
    if (obstacle) return obstacle;
    if (outbox.awaited(message.sessionId)) return IN_TURN;
    if (this.inHand) return BEHIND_ANOTHER;
    return outbox.holdsOn(message).find((hold) => !(hold.yieldsToBackground && this.#to.isInBackground()))?.reason;
  }

  /**
   * Messages can have the same words, or none beside their files. A prompt is then the last one's that was handed
   * over, even if that is settled: it is confirmed twice, by a receipt and by the file.
   */
  #senderOf(words: string, at: number | undefined): MessageRecord | undefined {
    const { sessionId } = this.#to;
    const { messages } = this.#parts.store;
    const fits = ({ id, text, state, uploads }: MessageRecord): boolean =>
      comparable(text) === words &&
      !(state === "failed" && uploads) &&
      (at === undefined || (this.#savedAt.get(id) ?? at) === at);
    const tries = messages.tried(sessionId).flatMap((message) => (fits(message) ? (message.triedAt ?? []) : []));
    if (tries.length === 0) return undefined;
    const alike = messages.triedBetween(sessionId, Math.min(...tries), at ?? Number.MAX_SAFE_INTEGER).filter(fits);
    const handedOver = alike.findLast(({ state }) => state !== "queued" && state !== "failed");
    // One that was only typed may have got its Enter at the desk.
    return handedOver && !isSettled(handedOver) ? handedOver : alike.at(-1);
  }

  async #deliver(message: MessageRecord): Promise<void> {
    const { outbox, store, clock } = this.#parts;
    const { id, sessionId, uploads, as, fromUser, triedAt, tries = 0 } = message;
    const note = this.#carriesNotes(message) ? store.notes.pending(sessionId) : undefined;
    const text = addToNote(message.text, note?.text);
    const update = (patch: Partial<MessageRecord>): void => {
      if (this.#stopped) throw new Error("The session ended");
      outbox.update(message, patch);
    };
    let [begun, committed] = [false, false];
    const begin = (): void => {
      update({ triedAt: clock.now() });
      begun = true;
    };
    const commit = (): void => {
      this.#blocked = undefined;
      update({ state: "sent", reason: undefined, triedAt: clock.now() });
      committed = true;
      this.#hasSent = true;
      ignoreDiskFull(() => note?.told());
    };
    this.inHand = id;
    try {
      if (tries >= MOST_TRIES) throw new Error("The agent's composer did not take the text. Look at its terminal.");
      const lost = uploads?.find(({ path }) => !existsSync(path));
      if (lost) throw new Error(`"${lost.name}" is no longer on the computer. Attach it to a new message.`);
      const retry = triedAt !== undefined;
      const result = await this.#to.driver().send({ id, text, uploads, as, fromUser, retry, begin, commit });
      if (result.outcome === "accepted" && !this.#stopped) this.#delivered(message, false);
      if (result.outcome === "refused" && !this.#stopped) this.#settle(message, "failed", result.reason);
      if (result.outcome === "blocked") {
        this.#blocked = { id, reason: result.reason };
        this.#retry.set(BLOCKED_RETRY_MS);
        // A try that a crash cuts off says nothing about the composer, so it is counted only here.
        if (begun) update({ tries: tries + 1 });
      }
    } catch (error) {
      if (isDiskFull(error) && !committed) this.#retry.set(FULL_DISK_RETRY_MS);
      // A command such as `/exit` takes the agent away before it can be seen to have gone in.
      else if (!this.#stopped && !(committed && as === "command"))
        this.#settle(message, committed ? "unconfirmed" : "failed", messageOf(error));
    } finally {
      this.inHand = undefined;
    }
    if (!this.#stopped) this.queueChanged();
  }

  #delivered({ sessionId, id }: MessageRecord, isSaved: boolean): void {
    const message = this.#parts.outbox.get(sessionId, id);
    if (message.state === "delivered") return;
    // Its turn begins first, so that nobody sees the message delivered and the session idle together.
    this.#to.received(message, isSaved);
    this.#settle(message, "delivered");
  }

  #settle(message: MessageRecord, state: MessageRecord["state"], reason?: string): void {
    const { outbox, backlog } = this.#parts;
    backlog.add(`${state} ${message.sessionId} ${message.id}`, () => outbox.update(message, { state, reason }));
  }

  async #giveUpOnReceipt(): Promise<void> {
    const message = this.#parts.outbox.awaited(this.#to.sessionId);
    const wasMissed = await this.#queueIfMissed();
    if (this.#stopped) return;
    if (!wasMissed && message && this.#isAwaited(message)) this.#settle(message, "unconfirmed", NO_RECEIPT);
    this.pump();
  }

  /** A daemon can die between storing a message as sent and the step that hands it over. */
  async #queueIfMissed(): Promise<boolean> {
    const message = this.#parts.outbox.awaited(this.#to.sessionId);
    if (!message || this.#hasSent || !(await this.#wasMissed(message)) || this.#stopped) return false;
    this.#queueAgain(message);
    return true;
  }

  async #wasMissed(message: MessageRecord): Promise<boolean> {
    const { sessionId, as, triedAt } = message;
    if (as !== "text" || triedAt === undefined || this.#to.obstacle()) return false;
    const note = this.#carriesNotes(message) ? this.#parts.store.notes.carriedAt(sessionId, triedAt) : undefined;
    const proof = this.#to.driver().hasMissed?.({ ...message, text: addToNote(message.text, note) }, triedAt);
    return (await proof?.catch(() => false)) ?? false;
  }

  #queueAgain(message: MessageRecord): void {
    const { outbox, store, backlog } = this.#parts;
    const { sessionId, id, triedAt = 0 } = message;
    backlog.add(`queued ${sessionId} ${id}`, () => {
      if (!this.#isAwaited(message)) return;
      if (this.#carriesNotes(message)) store.notes.takeBack(sessionId, triedAt);
      outbox.update(message, { state: "queued" });
    });
  }

  /** A driver's proof is about one try. By the time that it comes, the message may have been sent again. */
  #isAwaited({ sessionId, id, triedAt }: MessageRecord): boolean {
    const awaited = this.#parts.outbox.awaited(sessionId);
    return awaited?.id === id && awaited.triedAt === triedAt;
  }

  #carriesNotes({ as }: MessageRecord): boolean {
    return as === "text" && !this.#to.driver().takesNotes;
  }
}
