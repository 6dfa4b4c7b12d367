import type { Change } from "../protocol/events.ts";
import type { OpenRequest } from "../protocol/request.ts";
import type { Session, SessionState } from "../protocol/session.ts";
import { endOfTurn } from "../protocol/turn.ts";
import type { Core } from "../sessions/core.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import { savedSession } from "../sessions/records.ts";
import { crashNotice, requestNotice, requestTag, turnNotice, undeliveredNotice } from "./notices.ts";
import { Notifier } from "./notifier.ts";
import { post } from "./push-service.ts";
import { Subscribers } from "./subscribers.ts";

/** Someone who pressed a key this recently is still at the desk. */
const TYPING_MS = 15_000;
/** A dialog can come and go by itself, and a queued message can follow a turn at once. */
const SETTLE_MS = 500;
/** After a restart a driver may need a moment to find its open requests again. */
const RECOVERY_MS = 10_000;

export function createNotifier(
  { store, inbox, tmux, log }: Core,
  lifecycle: Lifecycle,
  appUrl: () => string,
): Notifier {
  const subscribers = new Subscribers(store.push, (to, message, keys) => post(to, message, keys, appUrl()));
  return new Notifier(subscribers, {
    badge: () => inbox.list().length,
    failed: (error) => log.error({ err: error }, "Could not notify"),
    async isAtDesk(sessionId) {
      const running = lifecycle.get(sessionId)?.running;
      return running?.terminal?.attached === true && Date.now() - (await tmux.lastKeyAt(running.stored.id)) < TYPING_MS;
    },
  });
}

/** Turns what happens in sessions into notices. */
export class SessionWatch {
  readonly #core: Core;
  readonly #lifecycle: Lifecycle;
  readonly #notifier: Notifier;
  readonly #states = new Map<string, SessionState>();
  /** The item that ended each live session's last turn. A command can make a session busy and add none. */
  readonly #lastItems = new Map<string, string>();
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #unsubscribe: () => void;

  /** Make it before the agents of an earlier daemon are taken over. */
  constructor(core: Core, lifecycle: Lifecycle, notifier: Notifier) {
    this.#core = core;
    this.#lifecycle = lifecycle;
    this.#notifier = notifier;
    this.#unsubscribe = core.hub.subscribe((change) => this.#see(change));
    this.#after(RECOVERY_MS, () => notifier.withdrawLapsed());
  }

  stop(): void {
    this.#unsubscribe();
    for (const timer of this.#timers) clearTimeout(timer);
    this.#notifier.stop();
  }

  #see(change: Change): void {
    if (change.type === "request.opened") this.#after(SETTLE_MS, () => this.#raise(change.request));
    if (change.type === "request.closed") this.#notifier.withdraw(requestTag(change.id));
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

  #sessionChanged(session: Session): void {
    const { sessionId, state, exit } = session;
    const was = this.#states.get(sessionId);
    this.#states.set(sessionId, state);
    // The end of a worker's turn is not yet news, and its task tells of its death.
    const isWorker = was !== state && this.#core.store.tasks.find(sessionId) !== undefined;
    if (was === "busy" && state === "idle" && !isWorker) this.#after(SETTLE_MS, () => this.#turnEnded(sessionId));
    if (state !== "saved") return;
    this.#states.delete(sessionId);
    this.#lastItems.delete(sessionId);
    if (was && exit && exit.code !== 0 && !isWorker) this.#notifier.tell(crashNotice(session));
  }

  #turnEnded(sessionId: string): void {
    const live = this.#lifecycle.get(sessionId);
    const last = live?.state === "idle" ? endOfTurn(live.timeline.page(1).items) : undefined;
    if (!live || !last || last.id === this.#lastItems.get(sessionId)) return;
    this.#lastItems.set(sessionId, last.id);
    const notice = turnNotice(live.describe(), last);
    if (notice) this.#notifier.tell(notice);
  }

  #session(sessionId: string): Session | undefined {
    const record = this.#core.records.table.find(sessionId);
    return record && savedSession(record);
  }

  #after(delay: number, action: () => void): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      action();
    }, delay);
    this.#timers.add(timer);
  }
}
