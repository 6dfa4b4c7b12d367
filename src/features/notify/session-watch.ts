import { type CoreApi, savedSession } from "../../core/api.ts";
import { TYPING_MS } from "../../platform/tmux/desks.ts";
import type { Change } from "../../protocol/events.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import type { Session } from "../../protocol/session.ts";
import type { Turn } from "../../protocol/turn.ts";
import { crashNotice, requestNotice, requestTag, turnNotice, undeliveredNotice } from "./notices.ts";
import { Notifier } from "./notifier.ts";
import { post } from "./push-service.ts";
import { Subscribers } from "./subscribers.ts";
import { PushTable } from "./table.ts";

/** A dialog can come and go by itself, and a queued message can follow a turn at once. */
const SETTLE_MS = 500;
/** After a restart a driver may need a moment to find its open requests again. */
const RECOVERY_MS = 10_000;
/** A turn that ended while CodeTap was away is no news after so long. */
const STALE_MS = 10 * 60_000;

export function createNotifier({ db, inbox, lifecycle, log, clock }: CoreApi, appUrl: () => string): Notifier {
  const subscribers = new Subscribers(new PushTable(db), (to, message, keys) => post(to, message, keys, appUrl()));
  return new Notifier(subscribers, {
    badge: () => inbox.list().length,
    failed: (error) => log.error({ err: error }, "Could not notify"),
    async isAtDesk(sessionId) {
      const desk = lifecycle.get(sessionId)?.desk;
      return desk?.isAttached === true && clock.now() - (await desk.lastKeyAt()) < TYPING_MS;
    },
  });
}

type Told = Pick<Notifier, "tell" | "raise" | "withdraw" | "withdrawLapsed" | "stop">;

/** Turns what happens in sessions into notices. */
export class SessionWatch {
  readonly #core: CoreApi;
  readonly #notifier: Told;
  readonly #isWorker: (sessionId: string) => boolean;
  readonly #live = new Set<string>();
  /** The turns that have ended and have not been told yet, by session. */
  readonly #ended = new Map<string, Turn>();
  readonly #timers = new Set<() => void>();
  readonly #unsubscribe: () => void;

  /** Make it before the agents of an earlier daemon are taken over. */
  constructor(core: CoreApi, notifier: Told, isWorker: (sessionId: string) => boolean) {
    this.#core = core;
    this.#isWorker = isWorker;
    this.#notifier = notifier;
    this.#unsubscribe = core.hub.subscribe((change) => this.#see(change));
    this.#after(RECOVERY_MS, () => notifier.withdrawLapsed());
  }

  stop(): void {
    this.#unsubscribe();
    for (const cancel of this.#timers) cancel();
    this.#notifier.stop();
  }

  #see(change: Change): void {
    if (change.type === "request.opened") this.#after(SETTLE_MS, () => this.#raise(change.request));
    if (change.type === "request.closed") this.#notifier.withdraw(requestTag(change.id));
    if (change.type === "turn") this.#turnChanged(change.sessionId, change.turn);
    if (change.type === "session") this.#sessionChanged(change.session);
    if (change.type === "message" && ["failed", "unconfirmed"].includes(change.message.state)) {
      const session = this.#session(change.message.sessionId);
      if (session) this.#notifier.tell(undeliveredNotice(session, change.message));
    }
  }

  #raise(request: OpenRequest): void {
    const session = this.#core.inbox.sessionOf(request.id) && this.#session(request.sessionId);
    if (session) this.#notifier.raise(requestNotice(session, request));
  }

  /** The end of a worker's turn is not yet news, and a script hears of its own. */
  #turnChanged(sessionId: string, turn: Turn): void {
    const { lifecycle, clock, resets } = this.#core;
    const isNews = turn.endedAt !== undefined && clock.now() - turn.endedAt < STALE_MS;
    // A limit has a request of its own, which gets the notice.
    const isAsked = turn.outcome === "limited" && resets.of(sessionId) !== undefined;
    if (!isNews || isAsked || this.#isWorker(sessionId) || lifecycle.get(sessionId)?.isHeadless)
      return void this.#ended.delete(sessionId);
    this.#ended.set(sessionId, turn);
    this.#after(SETTLE_MS, () => this.#tellTurn(sessionId));
  }

  /** It waits while work goes on in the background, and while the next message is on its way. */
  #tellTurn(sessionId: string): void {
    const { lifecycle, outbox } = this.#core;
    const [turn, live] = [this.#ended.get(sessionId), lifecycle.get(sessionId)];
    if (!turn || !live || live.state === "busy" || outbox.hasPending(sessionId)) return;
    this.#ended.delete(sessionId);
    // A request has a notice of its own, also the one that holds the queue after a failure.
    const notice = live.state === "waiting" ? undefined : turnNotice(live.describe(), turn);
    if (notice) this.#notifier.tell(notice);
  }

  #sessionChanged(session: Session): void {
    const { sessionId, state, exit } = session;
    if (state === "idle" && this.#ended.has(sessionId)) this.#after(SETTLE_MS, () => this.#tellTurn(sessionId));
    if (state !== "saved") return void this.#live.add(sessionId);
    this.#ended.delete(sessionId);
    // A task tells of its worker's death.
    if (this.#live.delete(sessionId) && exit && exit.code !== 0 && !this.#isWorker(sessionId))
      this.#notifier.tell(crashNotice(session));
  }

  #session(sessionId: string): Session | undefined {
    const record = this.#core.records.table.find(sessionId);
    return record && savedSession(record);
  }

  #after(delay: number, action: () => void): void {
    const cancel = this.#core.clock.after(delay, () => {
      this.#timers.delete(cancel);
      action();
    });
    this.#timers.add(cancel);
  }
}
