import type { CoreApi, LiveView } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";

const MINUTE_MS = 60_000;

/** Closes sessions that have been idle for the configured time, unless that would lose anything. */
export class IdleSessions {
  readonly #core: CoreApi;
  readonly #isNeeded: (sessionId: string) => boolean;
  readonly #limitMs: number;
  /** When each was last seen in use in a way that its conversation does not show, such as at a desk. */
  readonly #used = new WeakMap<LiveView, number>();
  readonly #next: Alarm;
  #stopped = false;

  /** `isNeeded` says whether a feature has plans for a session, or news for it. */
  constructor(core: CoreApi, isNeeded: (sessionId: string) => boolean) {
    this.#core = core;
    this.#isNeeded = isNeeded;
    this.#limitMs = (core.config.closeIdleAfterMinutes ?? Infinity) * MINUTE_MS;
    this.#next = new Alarm(() => void this.#look(), core.clock);
  }

  start(): void {
    if (this.#limitMs < Infinity) this.#next.set(Math.min(this.#limitMs / 4, MINUTE_MS));
  }

  stop(): void {
    this.#stopped = true;
    this.#next.stop();
  }

  async #look(): Promise<void> {
    for (const live of this.#core.lifecycle.all()) {
      await this.#closeIfIdle(live).catch((error: unknown) =>
        this.#core.log.error({ err: error, sessionId: live.record.id }, "Could not close an idle session"),
      );
    }
    this.start();
  }

  async #closeIfIdle(live: LiveView): Promise<void> {
    const { clock, log, sessions } = this.#core;
    if (!this.#isDue(live)) return;
    // Closing would lose a draft, a background command or a scheduled prompt.
    if ((await live.restartWarnings()).length > 0) return void this.#used.set(live, clock.now());
    // Looking took a moment, in which a message may have come.
    if (!this.#isDue(live)) return;
    log.info({ sessionId: live.record.id }, "Closing an idle session");
    await sessions.closeIdle(live.record.id);
  }

  #isDue(live: LiveView): boolean {
    const { lifecycle, clock } = this.#core;
    if (this.#stopped || lifecycle.get(live.record.id) !== live) return false;
    if (this.#isInUse(live)) this.#used.set(live, clock.now());
    const { modifiedAt, openedAt = 0 } = live.record;
    return clock.now() - Math.max(modifiedAt, openedAt, this.#used.get(live) ?? 0) >= this.#limitMs;
  }

  /** A session that was started by hand is not ours to close. */
  #isInUse({ record: { id, limitWait }, isByHand, desk, isAtRest }: LiveView): boolean {
    const { inbox, outbox } = this.#core;
    return (
      isByHand ||
      desk?.isAttached === true ||
      desk?.isMirrored === true ||
      !isAtRest ||
      this.#isNeeded(id) ||
      inbox.list().some(({ sessionId, isOptional }) => sessionId === id && !isOptional) ||
      // A reset and a scheduled message each resume the session.
      (!limitWait && outbox.unsettled(id).some(({ state, sendAt }) => state === "queued" && sendAt === undefined))
    );
  }
}
