import type { Adapter, AgentEvent, AgentState, Driver, Launch } from "../../agents/adapter.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { locate, type Place } from "../../platform/git.ts";
import type { Item, Timeline } from "../../protocol/item.ts";
import type { Exit, Session, SessionState } from "../../protocol/session.ts";
import { withoutNote } from "../../protocol/upload-rules.ts";
import type { Parts } from "../parts.ts";
import { Courier, IN_TURN } from "../queue/courier.ts";
import type { Failure } from "../store/holds.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { type TrackerListener, TurnTracker } from "../turns/turn-tracker.ts";
import { PATIENCE_MS } from "../turns/turns.ts";
import { LiveConversation } from "./live-conversation.ts";
import { type DeskView, LiveDesk } from "./live-desk.ts";
import type { LiveTimeline } from "./live-timeline.ts";
import { withMoves } from "../sessions/moved-timeline.ts";
import { savedSession } from "../sessions/records.ts";
import { restartWarnings } from "../sessions/restart.ts";
import type { RunContext, Running } from "./running.ts";

export interface LiveListener {
  /** The driver says that the session is over. */
  ended(exit: Exit | undefined): Promise<void>;
  isLive: (sessionId: string) => boolean;
}

/** What a feature sees of a live session. */
export type LiveView = Pick<
  LiveSession,
  | "record"
  | "adapter"
  | "launchId"
  | "pid"
  | "launchEnv"
  | "state"
  | "isInTurn"
  | "isInBackground"
  | "isAtRest"
  | "isAtWork"
  | "isByHand"
  | "isHeadless"
  | "takesMessages"
  | "locateAgain"
  | "desk"
  | "describe"
  | "recentItems"
  | "restartWarnings"
>;

/** One session with a running agent: turns its driver's events into state, timeline, turns, requests and deliveries. */
export class LiveSession {
  readonly record: SessionRecord;
  readonly running: Running;
  readonly driver: Driver;
  readonly tracker: TurnTracker;
  readonly #parts: Parts;
  readonly #listener: LiveListener;
  readonly #courier: Courier;
  readonly #desk: LiveDesk;
  readonly #conversation: LiveConversation;
  #agent: AgentState = { activity: "starting", requests: [] };
  #failure: Failure | undefined;
  #place: Place;
  #busySince: number | undefined;
  #last = { session: "", record: "", obstacle: "" };
  #phase: "opening" | "open" | "released" = "opening";

  constructor(parts: Parts, record: SessionRecord, running: Running, listener: LiveListener) {
    this.#parts = parts;
    this.record = record;
    this.running = running;
    this.#listener = listener;
    this.#place = locate(record.cwd);
    this.#desk = new LiveDesk(parts, record, running);
    this.tracker = this.#createTracker();
    this.#courier = this.#createCourier();
    this.#conversation = new LiveConversation(parts, running.adapter, record, {
      saw: (item) => {
        if (item.kind === "user") this.#courier.confirm(item.text, item);
        this.tracker.saw(item);
      },
      ended: (end) => this.tracker.ended(end),
      resumed: () => this.tracker.resumed(),
      moved: () => {
        this.tracker.moved();
        // A launch may begin a conversation anew. Any other move is the user's, away from the interrupted work.
        if (running.isInherited || this.#agent.activity !== "starting") this.#giveUpWait();
      },
      changed: () => {
        this.changed();
        // The file often changes in the middle of a look at the screen, so the driver's turn comes just after.
        queueMicrotask(() => this.refresh());
      },
      sawLimits: (figure) => {
        // An earlier launch may have had another account.
        if (figure.at >= (running.stored.startedAt ?? 0)) parts.limitNews.tell(record, figure);
      },
      isLive: listener.isLive,
    });
    this.#conversation.open();
    this.driver = running.drive(this.#createContext());
    this.#readHolds();
    this.#phase = "open";
  }

  get adapter(): Adapter {
    return this.running.adapter;
  }

  get launchId(): string {
    return this.running.stored.id;
  }

  get launchEnv(): Launch["env"] {
    return this.running.launch.env;
  }

  get pid(): number {
    return this.running.hosted.pid;
  }

  get isByHand(): boolean {
    return this.running.stored.host === "byHand";
  }

  get isHeadless(): boolean {
    return this.running.stored.headless === true;
  }

  get takesMessages(): boolean {
    return this.driver.takesMessages;
  }

  get desk(): DeskView | undefined {
    return this.#desk.view;
  }

  get timeline(): LiveTimeline {
    return this.#conversation.timeline;
  }

  get state(): SessionState {
    if (this.#isAsking || this.#openFailure) return "waiting";
    return this.#agent.activity === "idle" && this.tracker.isBusy ? "busy" : this.#agent.activity;
  }

  /** Whether the agent says that it is in a turn. The stored turn runs a little longer, until its outcome is known. */
  get isInTurn(): boolean {
    return this.#agent.activity === "busy" && !this.#agent.inBackground;
  }

  /** Its turn is over, and only work that it left in the background goes on. */
  get isInBackground(): boolean {
    return this.#agent.inBackground === true && !this.tracker.isBusy;
  }

  /** Nothing runs, no message is on its way in, and all that has happened is stored. */
  get isAtRest(): boolean {
    const { backlog, inbox } = this.#parts;
    const isIdle = this.#phase === "open" && this.state === "idle" && backlog.isEmpty;
    return isIdle && !this.#isSending && !inbox.isAnswering(this.record.id);
  }

  get isAtWork(): boolean {
    return this.tracker.isBusy || this.isInTurn || this.#isSending;
  }

  get goesOnByItself(): boolean {
    return this.#agent.goesOnByItself === true;
  }

  /** The screen may show a credential, so none of it may be stored. */
  get showsSecret(): boolean {
    return this.#agent.requests.some(({ secret }) => secret);
  }

  describe(): Session {
    const { state, record } = this;
    const unreadSince = this.#parts.store.turns.unreadSince(record.id);
    return {
      ...savedSession({ ...record, unreadSince }, this.#place),
      state,
      pid: this.pid,
      turnStarted: this.tracker.turn?.startedAt ?? this.#busySince,
      trouble: this.#agent.trouble,
      warning: this.running.problem,
      step: state === "busy" ? stepOf(this.recentItems(10)) : undefined,
      hasTerminal: this.running.hosted.terminal !== undefined,
      takesMessages: this.takesMessages,
      byHand: this.isByHand || undefined,
      headless: this.isHeadless || undefined,
    };
  }

  /** The newest page as clients see it, with the dividers of moves. */
  newestPage(): Timeline {
    return withMoves(this.timeline.page(), this.record, true);
  }

  recentItems(limit: number): Item[] {
    return this.timeline.page(limit).items;
  }

  /** What restarting the agent would cost now, as sentences for the user. */
  restartWarnings(): Promise<string[]> {
    return restartWarnings(this.driver, this.running.hosted.terminal);
  }

  /** Has the driver look again. A fault in one adapter must not reach the daemon. */
  refresh(): void {
    try {
      if (this.#phase === "open" && this.#desk.markSeen()) this.changed();
      if (this.#phase === "open") this.driver.refresh();
    } catch (error) {
      this.#parts.log.error({ err: error, sessionId: this.record.id }, "The driver failed to read the agent's state");
    }
  }

  /** Looks up the project and branch again, after the branch was changed between turns. */
  locateAgain(): void {
    this.#place = locate(this.record.cwd);
    this.changed();
  }

  /** Reads the file to its end, for a caller that is about to show the timeline. */
  catchUp(): void {
    this.#conversation.file();
  }

  /** Stores and publishes whatever is new, then lets the next message go. */
  changed(): void {
    if (this.#phase !== "open") return;
    const { inbox, records, hub, turns } = this.#parts;
    const { record } = this;
    const failure = this.#openFailure ? [turns.failureRequest(record.id, this.#openFailure)] : [];
    inbox.raise(record.id, "agent", [...this.#agent.requests, ...failure], this.launchId);
    const [session, last] = [this.describe(), this.#last];
    const obstacle = `${this.#obstacle()} ${this.#agent.inBackground}`;
    const now = (this.#last = { session: JSON.stringify(session), record: JSON.stringify(record), obstacle });
    if (now.record !== last.record && !ignoreDiskFull(() => records.table.save(record))) now.record = "";
    if (now.session !== last.session) hub.publish({ type: "session", session });
    this.#desk.makeRoom(this.#agent.requests);
    if (now.obstacle !== last.obstacle) this.#courier.pump();
  }

  /** Stops following the agent, whether or not it lives on. */
  release(): void {
    if (this.#phase === "released") return;
    this.#phase = "released";
    this.catchUp();
    this.tracker.release();
    this.#courier.stop();
    this.driver.release();
    this.#conversation.close();
    ignoreDiskFull(() => this.#parts.records.table.save(this.record));
  }

  /** Lets go of an agent that is about to be replaced. The session shows as starting until then. */
  retire(): void {
    this.#agent = { activity: "starting", requests: [] };
    this.#failure = undefined;
    this.changed();
    this.release();
  }

  get #isSending(): boolean {
    return (this.#courier.inHand ?? this.#parts.outbox.awaited(this.record.id)) !== undefined;
  }

  get #isAsking(): boolean {
    return this.#agent.requests.some(({ aside }) => !aside);
  }

  /** The failed turn that holds the queue. The user is asked about it only once the agent could go on. */
  get #openFailure(): Failure | undefined {
    return this.tracker.isBusy || this.#agent.activity === "starting" ? undefined : this.#failure;
  }

  #createTracker(): TurnTracker {
    const listener: TrackerListener = {
      unsavedReply: (since) => this.timeline.unsavedReply(since),
      catchUp: () => this.catchUp(),
      // The past is read before there is a driver.
      canGoOn: () => !this.isHeadless && (!this.isByHand || (this.#phase === "open" && this.takesMessages)),
      changed: (cut) => {
        if (cut) this.timeline.keep(cut);
        this.#readHolds();
        this.#desk.markSeen();
        this.changed();
      },
    };
    return new TurnTracker(this.#parts, this.record, listener, this.running.isInherited);
  }

  #createCourier(): Courier {
    return new Courier(this.#parts, {
      sessionId: this.record.id,
      driver: () => this.driver,
      obstacle: () => this.#obstacle(),
      isInBackground: () => this.isInBackground,
      prepare: () => this.#parts.turns.prepare(this.record, PATIENCE_MS.message),
      received: (message, isSaved) => {
        this.tracker.received(message);
        if (!isSaved && message.as === "text")
          this.timeline.addText(`message:${message.id}`, "user", withoutNote(message.text));
        this.changed();
      },
      changed: () => {
        this.#readHolds();
        this.changed();
      },
    });
  }

  #createContext(): RunContext {
    const { record } = this;
    const { adapter, launch, stored, hosted, announcement } = this.running;
    const context: RunContext = {
      adapter,
      launch,
      announcement,
      record,
      pid: hosted.pid,
      terminal: hosted.terminal,
      process: hosted,
      timeline: this.timeline,
      memory: stored.memory,
      conversationId: () => this.#conversation.id,
      conversation: () => this.#conversation.file(),
      remember: (memory) => {
        context.memory = memory;
        if (this.#phase !== "released") ignoreDiskFull(() => this.#parts.store.launches.note(stored, { memory }));
      },
      emit: (event) => this.#handle(event),
      beforeTurn: async () => (this.#isSending ? undefined : this.#parts.turns.prepare(record, PATIENCE_MS.hook)),
      note: () => {
        const note = this.#parts.store.notes.pending(record.id);
        // The conversation then holds something, and must be resumed although no turn may have run in it.
        return note && { ...note, told: () => ((record.hasTurns = true), note.told()) };
      },
      beginTurn: (at, prompt) => {
        this.tracker.began(at, prompt);
        // Only CodeTap can stop it.
        this.tracker.expectEnd("stop");
        if (prompt) this.timeline.addText(`prompt:${stored.id}`, "user", prompt);
      },
      end: (exit) => this.#listener.ended(exit),
    };
    return context;
  }

  #readHolds(): void {
    const holds = this.#parts.queue.holdsOf(this.record.id);
    this.#failure = holds.find(({ failure }) => failure)?.failure;
    this.record.limitWait = holds.find(({ wait }) => wait)?.wait?.shown;
  }

  #giveUpWait(): void {
    const { backlog, waits } = this.#parts;
    if (this.record.limitWait) backlog.add(`give up ${this.record.id}`, () => waits.giveUp(this.record.id));
  }

  #handle(event: AgentEvent): void {
    if (this.#phase === "released") return;
    const { record, timeline } = this;
    switch (event.type) {
      case "state":
        this.#setState(event);
        break;
      case "folder":
        this.#place = locate(event.cwd);
        record.movedFrom ??= record.cwd;
        Object.assign(record, { cwd: event.cwd, project: this.#place.project.path });
        break;
      case "receipt":
        this.#courier.confirm(event.text);
        break;
      case "turn-ended":
        this.catchUp();
        if (this.adapter.history) this.tracker.ended(event.end);
        else this.#conversation.write({ end: event.end });
        break;
      case "going-on-cancelled":
        this.#giveUpWait();
        break;
      case "limits":
        return this.#parts.limitNews.tell(record, event.figure);
      case "ended":
        return void this.#listener.ended({
          code: event.failure ? null : 0,
          reason: event.failure ?? event.choice ?? "It was quit at its terminal.",
        });
      default: {
        const isOneMoreWord = event.type === "text" && timeline.isStreaming(event.id);
        this.#conversation.take(event);
        // More streamed text changes only its item, and comes very often.
        if (isOneMoreWord) return;
      }
    }
    this.changed();
  }

  #setState(state: AgentState): void {
    const [was, wasInTurn] = [this.#agent.activity, this.isInTurn];
    const isInTurn = state.activity === "busy" && !state.inBackground;
    // The reply must be in the timeline before anyone hears that the turn is over.
    if (wasInTurn && !isInTurn) this.catchUp();
    if (this.goesOnByItself !== (state.goesOnByItself === true)) this.#parts.waits.changed(this.record.id);
    this.#agent = state;
    if (state.activity !== was) {
      this.#place = locate(this.record.cwd);
      this.#busySince = state.activity === "busy" ? this.#parts.clock.now() : undefined;
    }
    if (wasInTurn && !isInTurn) this.timeline.turnEnded();
    if (isInTurn && !wasInTurn) {
      this.record.hasTurns = true;
      this.timeline.turnStarted();
      // This turn was begun at the desk, and will not wait for us.
      if (!this.#isSending && !this.tracker.turn && was === "idle") void this.#parts.turns.prepare(this.record, 0);
    }
    this.tracker.setAgent(isInTurn || state.activity === "starting" ? "in turn" : this.#isAsking ? "asking" : "out");
  }

  #obstacle(): string | undefined {
    if (this.#isAsking || this.#parts.inbox.isAnswering(this.record.id)) return "Waiting for a request to be answered";
    if (this.#phase !== "open" || this.#agent.activity === "starting") return "Waiting for the agent to start";
    return this.isInTurn || this.tracker.isBusy ? IN_TURN : undefined;
  }
}

/** What a busy agent is doing now, in a few words. */
function stepOf(items: Item[]): string {
  const tool = items.findLast((item) => item.kind === "tool" && item.status === "running");
  if (tool?.kind === "tool") return tool.summary || tool.name;
  return items.at(-1)?.kind === "assistant" ? "Writing" : "Thinking";
}
