import { FULL_DISK_RETRY_MS, ignoreDiskFull, isDiskFull } from "../../platform/disk.ts";
import { WallAlarm } from "../../platform/wall-alarm.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Parts } from "../parts.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { MessageRecord } from "../store/messages.ts";

/** Lets each scheduled message join its queue when its time has come, and resumes a saved session for it. */
export class Schedule {
  readonly #parts: Parts;
  readonly #sessions: Sessions;
  readonly #alarm: WallAlarm;
  /** The sessions that are being resumed. One that is slow must not hold up the others. */
  readonly #busy = new Set<string>();
  #unsubscribe: (() => void) | undefined;

  constructor(parts: Parts, sessions: Sessions) {
    this.#parts = parts;
    this.#sessions = sessions;
    this.#alarm = new WallAlarm(() => this.#look(), parts.clock);
  }

  get isExpecting(): boolean {
    return this.#parts.store.messages.scheduled().length > 0;
  }

  /** Call it once the agents of an earlier daemon have been found again. */
  start(): void {
    this.#unsubscribe = this.#parts.hub.subscribe((change) => {
      if (change.type === "message" && change.message.sendAt !== undefined) this.#alarm.set(0);
    });
    this.#look();
  }

  release(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    this.#alarm.stop();
  }

  #look(): void {
    const { store, clock } = this.#parts;
    for (const { sessionId, id, sendAt = 0 } of store.messages.scheduled()) {
      if (this.#busy.has(sessionId)) continue;
      if (sendAt > clock.now()) return this.#alarm.set(sendAt);
      void this.#send({ sessionId, id });
    }
  }

  /** The session is resumed first, so that the message is still due after a crash between the two steps. */
  async #send({ sessionId, id }: Pick<MessageRecord, "sessionId" | "id">): Promise<void> {
    const { outbox, queue, waits, clock } = this.#parts;
    const isDue = (): boolean => {
      const message = this.#unsubscribe && outbox.find(sessionId, id);
      return message?.state === "queued" && (message.sendAt ?? Infinity) <= clock.now();
    };
    let isStored = true;
    this.#busy.add(sessionId);
    try {
      // A session that waits for a limit is resumed at the reset.
      if (!waits.of(sessionId)) await this.#sessions.wake(sessionId);
      if (isDue()) queue.join(sessionId, id);
    } catch (error) {
      const reason = `The session could not be resumed. ${messageOf(error)}`;
      const fail = (): unknown => isDue() && outbox.update({ sessionId, id }, { state: "failed", reason });
      isStored = !isDiskFull(error) && ignoreDiskFull(fail);
    }
    this.#busy.delete(sessionId);
    this.#alarm.set(isStored ? 0 : clock.now() + FULL_DISK_RETRY_MS);
  }
}
