import type { Core } from "../sessions/core.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import type { LiveSession } from "../sessions/live-session.ts";
import { restartWarnings } from "../sessions/restart.ts";
import type { Sessions } from "../sessions/sessions.ts";
import { Alarm } from "../system/async.ts";
import { isOutcome } from "../tasks/describe.ts";

const MINUTE_MS = 60_000;

/** Closes sessions that have been idle for the configured time, unless that would lose anything. */
export class IdleSessions {
  readonly #core: Core;
  readonly #lifecycle: Lifecycle;
  readonly #sessions: Sessions;
  readonly #limitMs: number;
  /** When each was last seen in use in a way that its conversation does not show, such as at a desk. */
  readonly #used = new WeakMap<LiveSession, number>();
  readonly #next = new Alarm(() => void this.#look());
  #stopped = false;

  constructor(core: Core, lifecycle: Lifecycle, sessions: Sessions) {
    this.#core = core;
    this.#lifecycle = lifecycle;
    this.#sessions = sessions;
    this.#limitMs = (core.config.closeIdleAfterMinutes ?? Infinity) * MINUTE_MS;
  }

  start(): void {
    if (this.#limitMs < Infinity) this.#next.set(Math.min(this.#limitMs / 4, MINUTE_MS));
  }

  stop(): void {
    this.#stopped = true;
    this.#next.stop();
  }

  async #look(): Promise<void> {
    for (const live of this.#lifecycle.all()) {
      await this.#closeIfIdle(live).catch((error: unknown) =>
        this.#core.log.error({ err: error, sessionId: live.record.id }, "Could not close an idle session"),
      );
    }
    this.start();
  }

  async #closeIfIdle(live: LiveSession): Promise<void> {
    if (!this.#isDue(live)) return;
    // A draft, a background command or a scheduled prompt.
    if ((await restartWarnings(live)).length > 0) return void this.#used.set(live, Date.now());
    // Looking took a moment, in which a message may have come.
    if (!this.#isDue(live)) return;
    this.#core.log.info({ sessionId: live.record.id }, "Closing an idle session");
    await this.#sessions.closeIdle(live);
  }

  #isDue(live: LiveSession): boolean {
    if (this.#stopped || this.#lifecycle.get(live.record.id) !== live) return false;
    if (this.#isInUse(live)) this.#used.set(live, Date.now());
    return Date.now() - Math.max(live.record.modifiedAt, this.#used.get(live) ?? 0) >= this.#limitMs;
  }

  /** One that was started by hand or by a script is not ours to close, and a task looks after its own. */
  #isInUse({ record: { id }, running: { terminal }, isAtRest }: LiveSession): boolean {
    const { inbox, outbox, store } = this.#core;
    return (
      !terminal ||
      terminal.attached ||
      terminal.mirror.isWatched ||
      !isAtRest ||
      store.tasks.find(id) !== undefined ||
      awaitsNews(store, id) ||
      inbox.list().some(({ sessionId }) => sessionId === id) ||
      outbox.unsettled(id).some(({ state }) => state === "queued") ||
      store.trims.unfinished().some(({ sessionId }) => sessionId === id)
    );
  }
}

/** A session that is closed is not told how its tasks and the reviews that it asked for have ended. */
export function awaitsNews({ tasks, reviews, sessions }: Core["store"], id: string): boolean {
  const isThis = (other?: string): boolean => other !== undefined && sessions.find(other)?.id === id;
  return (
    tasks.all().some(({ leadId, phase }) => !isOutcome(phase) && isThis(leadId)) ||
    reviews.unfinished().some(({ askedBy }) => isThis(askedBy))
  );
}
