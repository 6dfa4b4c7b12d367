import { FULL_DISK_RETRY_MS, ignoreDiskFull, isDiskFull } from "../../platform/disk.ts";
import { WallAlarm } from "../../platform/wall-alarm.ts";
import { messageOf } from "../../protocol/errors.ts";
import { sessionOf } from "../../protocol/events.ts";
import type { Parts } from "../parts.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import type { LiveSession } from "../live/live-session.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { type LimitChoice, limitRequest, questionEndsAt } from "./question.ts";
import { LIMIT, messagesOf, type Wait } from "./wait.ts";

/** The vendor's clock may be a little behind ours. */
const MARGIN_MS = 2000;
/** How long an agent that goes on by itself gets to do so. They spread their calls over the first two minutes. */
const AGENTS_OWN_MS = 150_000;
const CANCEL_AGAIN_MS = 15_000;

/** A feature that decides when some sessions go on. */
export interface Keeper {
  keeps(sessionId: string): boolean;
  /** The session `isDue`, and stays so until the keeper calls `goOn`. */
  due(sessionId: string): void;
}

type Offer = (record: SessionRecord) => LimitChoice[];

/** Tries to get round a limit, and resolves with why it could not. It gives nothing where there is nothing to try. */
type Fallback = (sessionId: string) => Promise<string | undefined> | undefined;

/** What one daemon knows of a wait besides what is stored. */
interface Watch {
  alarm: WallAlarm;
  /** The agent's time to go on counts from here, since its timer slept if ours did. */
  dueSince?: number;
  cancelledAt?: number;
  /** The attempt for which the session was last resumed. */
  wokenFor?: string;
  isWaking?: boolean;
  isFallingBack?: boolean;
  /** The limited turn for which there was nothing to fall back on. */
  hadNoFallback?: string;
}

/**
 * Takes each wait for a limit to its end. An event only says which session to look at; what to do follows from the stored
 * wait, the clock and the session as they are now. So taking over from an earlier daemon is one more look.
 */
export class Resets {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;
  readonly #sessions: Sessions;
  readonly #watches = new Map<string, Watch>();
  readonly #offers: Offer[] = [];
  #keeper: Keeper | undefined;
  #fallback: Fallback | undefined;
  #unsubscribe: (() => void) | undefined;

  constructor(parts: Parts, lifecycle: Lifecycle, sessions: Sessions) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
    this.#sessions = sessions;
  }

  /** Call it once the agents of an earlier daemon have been found again. */
  start(): void {
    const { hub, queue, waits } = this.#parts;
    waits.changed = (id) => this.#unsubscribe && this.#watch(id).alarm.set(0);
    this.#unsubscribe = hub.subscribe((change) => {
      if (!change.type.startsWith("item.")) this.#watches.get(sessionOf(change))?.alarm.set(0);
    });
    for (const id of queue.heldBy(LIMIT)) this.#look(id);
  }

  release(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    for (const { alarm } of this.#watches.values()) alarm.stop();
  }

  of(sessionId: string): Wait | undefined {
    return this.#parts.waits.of(sessionId);
  }

  /** Whether any session will go on by itself. */
  get isExpecting(): boolean {
    return this.#parts.queue.heldBy(LIMIT).some((id) => this.of(id)?.shown.until !== undefined);
  }

  /** `offer` gives more answers for each request, which stand before Stop. */
  offerWith(offer: Offer): void {
    this.#offers.push(offer);
  }

  /** `fallback` gets each limited turn once, and the user is asked only if the session waits after that. */
  fallBackWith(fallback: Fallback): void {
    this.#fallback = fallback;
  }

  /** Lets `keeper` decide when its sessions go on. Their agents' own timers are cancelled. */
  leaveTo(keeper: Keeper): void {
    this.#keeper = keeper;
  }

  /** Closes the request, and the session waits on. Called as the limited turn is announced, it keeps one from opening. */
  acknowledge(sessionId: string): void {
    const wait = this.of(sessionId);
    if (wait) this.#parts.waits.save(sessionId, { ...wait, isAnswered: true, hasTriedFallback: true });
    this.#look(sessionId);
  }

  /** Moves the end of the wait to now. The interrupted work then goes to whichever agent the session has. */
  goOnNow(sessionId: string): void {
    const { waits, clock } = this.#parts;
    const wait = this.of(sessionId);
    if (!wait || wait.stage === "going") return;
    waits.save(sessionId, { ...wait, stage: "due", isUrged: true, shown: { ...wait.shown, until: clock.now() } });
    this.#look(sessionId);
  }

  /** Ends the wait, and the agent's own timer first. If that cannot be done, it throws and nothing has changed. */
  async stop(sessionId: string): Promise<void> {
    if (!this.of(sessionId)) return;
    await this.#lifecycle.get(sessionId)?.driver.cancelGoingOn?.();
    this.giveUp(sessionId);
  }

  /** Ends the wait of a session whose agent is about to be closed. */
  giveUp(sessionId: string): void {
    this.#parts.waits.giveUp(sessionId);
    this.#look(sessionId);
  }

  /** Whether the wait's time has come, and nothing else is under way in the session. */
  isDue(sessionId: string): boolean {
    const wait = this.of(sessionId);
    const live = this.#lifecycle.get(sessionId);
    if (wait?.stage !== "due" || this.#parts.outbox.next(sessionId)?.passes === wait.shown.turnId) return false;
    return !live || !(live.isAtWork || live.state === "starting" || live.state === "waiting");
  }

  /** Sends the interrupted work again. Call this for a session that `isDue`. */
  goOn(sessionId: string): void {
    const wait = this.of(sessionId);
    if (wait?.stage !== "due") return;
    this.#cancelAgentsOwn(this.#lifecycle.get(sessionId));
    this.#parts.waits.send(sessionId, wait);
  }

  #watch(id: string): Watch {
    const watch = this.#watches.get(id) ?? { alarm: new WallAlarm(() => this.#look(id), this.#parts.clock) };
    this.#watches.set(id, watch);
    return watch;
  }

  #look(id: string): void {
    const { clock } = this.#parts;
    if (!this.#unsubscribe) return;
    const wait = this.of(id);
    const watch = this.#watch(id);
    if (wait) this.#fallBack(id, wait, watch);
    const asksUntil = this.#ask(id, watch.isFallingBack ? undefined : wait);
    if (!wait) {
      watch.alarm.stop();
      return void this.#watches.delete(id);
    }
    let next = clock.now() + FULL_DISK_RETRY_MS;
    ignoreDiskFull(() => (next = this.#step(id, wait, watch)));
    watch.alarm.set(Math.min(next, asksUntil));
  }

  #fallBack(id: string, wait: Wait, watch: Watch): void {
    const { waits, log } = this.#parts;
    if (watch.isFallingBack || wait.stage !== "waiting" || wait.hasTriedFallback) return;
    if (watch.hadNoFallback === wait.shown.turnId || this.#lifecycle.get(id)?.isAtWork) return;
    watch.isFallingBack = true;
    const attempt = this.#fallback?.(id);
    const finish = (problem: string | undefined): void => {
      watch.isFallingBack = false;
      const now = this.#unsubscribe && this.of(id);
      if (!now) return;
      if (now.shown.turnId !== wait.shown.turnId) return watch.alarm.set(0);
      const reason = [now.reason, problem].filter(Boolean).join("\n") || undefined;
      ignoreDiskFull(() => waits.save(id, { ...now, reason, hasTriedFallback: true }));
    };
    if (!attempt) return void Object.assign(watch, { isFallingBack: false, hadNoFallback: wait.shown.turnId });
    attempt.then(finish, (error: unknown) => {
      log.error({ err: error, sessionId: id }, "Could not fall back at a limit");
      finish(messageOf(error));
    });
  }

  /** Returns when to look again, if no event comes first. */
  #step(id: string, wait: Wait, watch: Watch): number {
    const { clock, waits } = this.#parts;
    const [live, now] = [this.#lifecycle.get(id), clock.now()];
    if (wait.stage === "going") return this.#seeThrough(id, wait, watch);
    const keeper = this.#keeper?.keeps(id) ? this.#keeper : undefined;
    const mustCancel = keeper !== undefined && live?.goesOnByItself === true;
    if (mustCancel && now >= (watch.cancelledAt ?? 0) + CANCEL_AGAIN_MS) {
      watch.cancelledAt = now;
      this.#cancelAgentsOwn(live);
    }
    if (wait.stage === "waiting") {
      const dueAt = (wait.shown.until ?? Infinity) + MARGIN_MS;
      watch.dueSince = undefined;
      if (now >= dueAt) waits.save(id, { ...wait, stage: "due" });
      return Math.min(dueAt, mustCancel ? now + CANCEL_AGAIN_MS : Infinity);
    }
    const ownUntil = (watch.dueSince ??= now) + AGENTS_OWN_MS;
    if (!keeper && live?.goesOnByItself && !wait.isUrged && now < ownUntil) return ownUntil;
    if (!this.isDue(id)) return Infinity;
    if (!keeper) this.goOn(id);
    else keeper.due(id);
    return keeper ? Infinity : 0;
  }

  /**
   * The wait's prompt is in the queue, and the end of its turn will end the wait. This handles what keeps that turn
   * from starting.
   */
  #seeThrough(id: string, wait: Wait, watch: Watch): number {
    const { outbox, waits, queue, backlog, clock } = this.#parts;
    const messageId = messagesOf(wait)[0]?.id ?? "";
    const { state, heldBy } = outbox.find(id, messageId) ?? {};
    const live = this.#lifecycle.get(id);
    const isStartedByOther = queue.holdsOf(id).some(({ owner, outlastsAgent }) => outlastsAgent && owner !== LIMIT);
    if (!backlog.isEmpty) return clock.now() + FULL_DISK_RETRY_MS;
    if (watch.isWaking || live?.isAtWork) return Infinity;
    if (state === "failed" || state === "unconfirmed" || heldBy) waits.giveUp(id);
    else if (state !== "queued") waits.end(id);
    else if (live || isStartedByOther) return Infinity;
    else if (watch.wokenFor !== messageId) void this.#wake(id, watch, messageId);
    else waits.ask(id, wait, "The agent ended before it could go on.");
    return 0;
  }

  async #wake(id: string, watch: Watch, messageId: string): Promise<void> {
    const { waits, clock } = this.#parts;
    let isStored = true;
    watch.isWaking = true;
    try {
      await this.#sessions.wake(id);
      watch.wokenFor = messageId;
    } catch (error) {
      const wait = this.#unsubscribe && this.of(id);
      const reason = `The session could not be resumed. ${messageOf(error)}`;
      isStored = !isDiskFull(error) && ignoreDiskFull(() => wait?.stage === "going" && waits.ask(id, wait, reason));
    }
    if (!isStored) await new Promise<void>((resolve) => clock.after(FULL_DISK_RETRY_MS, resolve));
    watch.isWaking = false;
    watch.alarm.set(0);
  }

  /** If this fails and the agent does go on, the end of that turn takes our own prompt back. */
  #cancelAgentsOwn(live: LiveSession | undefined): void {
    if (!live?.goesOnByItself) return;
    live.driver.cancelGoingOn?.().catch((error: unknown) => {
      this.#parts.log.info({ err: error, sessionId: live.record.id }, "Could not cancel an agent's own timer");
    });
  }

  /** Opens or closes the request, and returns when an open one lapses. */
  #ask(id: string, wait: Wait | undefined): number {
    const { inbox, records, clock } = this.#parts;
    const endsAt = wait ? questionEndsAt(wait) : 0;
    const record = endsAt > clock.now() ? records.table.find(id) : undefined;
    if (!wait || !record || record.lastTurn?.outcome === "running") {
      inbox.raise(id, LIMIT, []);
      return Infinity;
    }
    const { until, isRetry } = wait.shown;
    const usual: LimitChoice =
      until === undefined
        ? { id: "retry", label: "Try again", choose: () => this.goOnNow(id) }
        : { id: "wait", label: isRetry ? "Keep trying" : "Wait for the reset", choose: () => this.acknowledge(id) };
    const stop = { id: "stop", label: "Stop", choose: () => this.stop(id) };
    const choices = [usual, ...this.#offers.flatMap((offer) => offer(record)), stop];
    inbox.raise(id, LIMIT, [limitRequest(id, wait, choices)]);
    return endsAt;
  }
}
