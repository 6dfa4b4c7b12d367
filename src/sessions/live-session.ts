import type {
  Adapter,
  AgentEvent,
  AgentRequest,
  AgentState,
  Driver,
  DriverContext,
  Launch,
} from "../adapters/adapter.ts";
import type { Item } from "../protocol/item.ts";
import type { Message } from "../protocol/message.ts";
import type { Exit, Session, SessionState } from "../protocol/session.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { Alarm } from "../system/async.ts";
import { ifRoom } from "../system/disk.ts";
import { locate } from "../system/git.ts";
import type { Place } from "../system/git.ts";
import type { Terminal } from "../terminal/terminal.ts";
import type { Core } from "./core.ts";
import { Courier } from "./courier.ts";
import { haltFor } from "./halt.ts";
import { copyRows, remember } from "./launch-rows.ts";
import { LiveConversation } from "./live-conversation.ts";
import type { LiveTimeline } from "./live-timeline.ts";
import { withoutEmpty } from "./modes.ts";
import { savedSession } from "./records.ts";

const LAST_RECORD_MS = 2000;

/** A running agent, as the launcher hands it over. */
export interface Running {
  adapter: Adapter;
  launch: Launch;
  stored: LaunchRecord;
  pid: number;
  /** Missing for an agent started by hand, and for a headless run. */
  terminal?: Terminal;
  /** A headless run brings its own driver. `stop` resolves once its processes are gone. */
  headless?: { drive(context: DriverContext): Driver; stop(): Promise<void> };
  /** An earlier daemon launched it. */
  inherited?: boolean;
}

export interface LiveListener {
  /** The driver says that the session is over. */
  ended(exit: Exit): void;
  isLive: (sessionId: string) => boolean;
}

/** One session with a running agent: turns its driver's events into state, timeline, requests and deliveries. */
export class LiveSession {
  readonly record: SessionRecord;
  readonly running: Running;
  readonly driver: Driver;
  readonly courier: Courier;
  readonly #core: Core;
  readonly #listener: LiveListener;
  readonly #conversation: LiveConversation;
  #agent: AgentState = { activity: "starting", requests: [] };
  #halt: AgentRequest | undefined;
  /** The agent's file ends as a finished turn does: in a reply or a notice. */
  #fileEndsTurn = true;
  /** An agent can turn idle before it has saved how the turn ended, which may be an error that must hold the queue. */
  readonly #lastRecord = new Alarm(() => this.changed());
  #hasSeenTurn = false;
  #place: Place;
  #turnStarted: number | undefined;
  #last = { session: "", record: "" };
  #copiedConversation: string | null;
  #phase: "opening" | "open" | "released" = "opening";

  constructor(core: Core, record: SessionRecord, running: Running, listener: LiveListener) {
    const { adapter, launch, stored, pid, terminal } = running;
    this.#core = core;
    this.record = record;
    this.running = running;
    this.#listener = listener;
    this.#place = locate(record.cwd);
    this.#copiedConversation = record.conversationId;
    this.courier = new Courier(core.outbox, {
      sessionId: record.id,
      send: (message) => this.driver.send(message),
      obstacle: () => this.#obstacle(),
      received: ({ id, text }) => {
        this.#fileEndsTurn = false;
        this.timeline.addText(`message:${id}`, "user", text);
      },
      changed: () => this.changed(),
    });
    this.#conversation = new LiveConversation(core, adapter, record, {
      prompt: (item) => this.courier.confirm(item.text, item),
      added: (item) => this.#itemSaved(item),
      changed: () => this.#conversationChanged(),
      isLive: listener.isLive,
    });
    this.#conversation.open();
    if (running.inherited) this.#takeOver();
    const context = {
      ...{ launch, pid, terminal, memory: stored.memory },
      conversationId: () => this.#conversation.id,
      conversation: () => this.#conversation.file(),
      remember: (memory: unknown) => {
        context.memory = memory;
        if (this.#phase !== "released") ifRoom(() => remember(core, { record, stored }, memory));
      },
      emit: (event: AgentEvent) => this.#handle(event),
    };
    this.driver = (running.headless ?? (terminal ? adapter : adapter.guests)).drive(context);
    this.#phase = "open";
  }

  get timeline(): LiveTimeline {
    return this.#conversation.timeline;
  }

  get state(): SessionState {
    if (this.#halt || this.#agent.requests.some(({ aside }) => !aside)) return "waiting";
    if (this.#agent.activity === "idle" && this.#lastRecord.isSet && !this.#hasSeenTurn) return "starting";
    const isBetween = this.courier.expectsTurn || this.#lastRecord.isSet;
    return this.#agent.activity === "idle" && isBetween ? "busy" : this.#agent.activity;
  }

  get isInTurn(): boolean {
    return this.#agent.activity === "busy" && !this.#agent.inBackground;
  }

  /** The last turn has ended and is saved. Work in the background may go on. */
  get isPastTurn(): boolean {
    const isBetween = this.courier.expectsTurn || this.#lastRecord.isSet;
    return this.state === "idle" || (this.state === "busy" && this.#agent.inBackground === true && !isBetween);
  }

  /** Nothing runs, and no message is on its way in. */
  get isAtRest(): boolean {
    const { outbox } = this.#core;
    const isSending =
      outbox.inHand.has(this.record.id) || outbox.unsettled(this.record.id).some(({ state }) => state === "sent");
    return this.#phase === "open" && this.state === "idle" && !isSending;
  }

  /** The screen may show a credential, so none of it may be stored. */
  get showsSecret(): boolean {
    return this.#agent.requests.some(({ secret }) => secret);
  }

  describe(): Session {
    const { state } = this;
    const live = { state, pid: this.running.pid, turnStarted: this.#turnStarted, trouble: this.#agent.trouble };
    return {
      ...savedSession(this.record, this.#place),
      ...live,
      step: state === "busy" ? this.#step() : undefined,
      ...(!this.running.terminal && (this.running.headless ? { headless: true } : { byHand: true })),
    };
  }

  /** Has the driver look again. A fault in one adapter must not reach the daemon. */
  refresh(): void {
    try {
      if (this.#phase === "open") this.driver.refresh();
    } catch (error) {
      this.#core.log.error({ err: error, sessionId: this.record.id }, "The driver failed to read the agent's state");
    }
  }

  /** Reads the file to its end, for a caller that is about to show the timeline. */
  catchUp(): void {
    this.#conversation.file();
  }

  /** Stores and publishes whatever is new, then lets the next message go. */
  changed(): void {
    if (this.#phase !== "open") return;
    if (this.#halt && this.#queued().length === 0) this.#halt = undefined;
    this.#core.inbox.sync(this.record.id, this.running.stored.id, [
      ...this.#agent.requests,
      ...(this.#halt ? [this.#halt] : []),
    ]);
    const now = { session: JSON.stringify(this.describe()), record: JSON.stringify(this.record) };
    const last = this.#last;
    this.#last = now;
    if (now.record !== last.record && !ifRoom(() => this.#core.records.table.save(this.record))) now.record = "";
    this.#renewCopy();
    if (now.session !== last.session) this.#core.hub.publish({ type: "session", session: this.describe() });
    this.#makeRoom();
    this.courier.pump();
  }

  /** Stops following the agent, whether or not it lives on. */
  release(): void {
    if (this.#phase === "released") return;
    this.#phase = "released";
    this.catchUp();
    this.#lastRecord.stop();
    this.courier.stop();
    this.driver.release();
    this.#conversation.close();
    ifRoom(() => this.#core.records.table.save(this.record));
  }

  /** For an agent that another is about to replace. Until then the session shows as starting. */
  retire(): void {
    this.#agent = { activity: "starting", requests: [] };
    this.changed();
    this.release();
  }

  /** A tiny desk can cut off the composer, which then looks like an unknown screen. */
  #makeRoom(): void {
    const isUnread = this.#agent.requests.some(({ options, secret }) => options.length === 0 && !secret);
    const [next] = isUnread ? this.#queued() : [];
    if (next) this.running.terminal?.size.borrowFor(next.id);
  }

  /** After a damaged database, an old copy would send the queue to a conversation that was left. */
  #renewCopy(): void {
    const { record, running } = this;
    if (record.conversationId === this.#copiedConversation) return;
    if (ifRoom(() => copyRows(this.#core.home, { record, stored: running.stored })))
      this.#copiedConversation = record.conversationId;
  }

  #handle(event: AgentEvent): void {
    if (this.#phase === "released") return;
    const { record } = this;
    switch (event.type) {
      case "state":
        this.#setState(event);
        break;
      case "conversation":
        this.#core.outbox.backlog.add(
          `conversation ${record.id}`,
          () => this.#phase === "released" || this.#conversation.set(event.id, event.path),
        );
        break;
      case "folder":
        this.#place = locate(event.cwd);
        record.movedFrom ??= record.cwd;
        Object.assign(record, { cwd: event.cwd, project: this.#place.project.path });
        break;
      case "text":
        this.timeline.addText(event.id, event.kind, event.delta);
        break;
      case "screen-text":
        this.catchUp();
        this.timeline.putScreenText(event.text);
        break;
      case "tool":
        this.timeline.putTool(event.item);
        break;
      case "receipt":
        this.courier.confirm(event.text);
        break;
      case "settings":
        record.current = { ...record.current, ...withoutEmpty(event.settings) };
        record.chosenModelShown ??= event.settings.model;
        break;
      case "usage":
        record.usage = { ...record.usage, ...withoutEmpty(event.usage) };
        break;
      case "title":
        record.title = event.title;
        break;
      case "ended":
        return this.#listener.ended({
          code: event.reason ? null : 0,
          reason: event.reason ?? "It was quit at its terminal.",
        });
    }
    this.changed();
  }

  #setState(state: AgentState): void {
    const [was, wasInTurn] = [this.#agent.activity, this.isInTurn];
    // The reply must be in the timeline before anyone hears that the turn is over.
    if (was === "busy" && state.activity !== "busy") this.catchUp();
    this.#agent = state;
    if (state.activity !== was) {
      this.#place = locate(this.record.cwd);
      this.#turnStarted = state.activity === "busy" ? Date.now() : undefined;
    }
    if (this.isInTurn === wasInTurn) return;
    if (wasInTurn && !this.#fileEndsTurn) this.#lastRecord.set(LAST_RECORD_MS);
    if (wasInTurn) return this.timeline.turnEnded();
    this.record.hasTurns = this.#hasSeenTurn = true;
    this.timeline.turnStarted();
    this.courier.turnStarted();
  }

  /** A turn may be running, or have just ended, and a reply at the file's end may be that of the turn before. */
  #takeOver(): void {
    this.#fileEndsTurn = false;
    const last = this.timeline.page(1).items.at(-1);
    if (last && !endsTurn(last)) this.#lastRecord.set(LAST_RECORD_MS);
  }

  #itemSaved(item: Item): void {
    this.#fileEndsTurn = endsTurn(item);
    if (this.#fileEndsTurn) this.#lastRecord.clear();
    if (item.kind === "assistant") this.#halt = undefined;
    // Only messages that were written before the error wait: whoever sends one after it has seen it.
    if (item.kind !== "notice" || !this.#queued().some(({ createdAt }) => createdAt <= (item.at ?? Infinity))) return;
    this.#halt ??= haltFor(item, () => (this.#halt = undefined));
  }

  #queued(): Message[] {
    return this.#core.outbox.unsettled(this.record.id).filter(({ state, held }) => state === "queued" && !held);
  }

  /** The file often changes in the middle of a look at the screen, so the driver's turn comes just after. */
  #conversationChanged(): void {
    this.changed();
    queueMicrotask(() => this.refresh());
  }

  #obstacle(): string | undefined {
    if (this.state === "waiting" || this.#core.inbox.isAnswering(this.record.id))
      return "Waiting for a request to be answered";
    if (this.#agent.activity === "starting") return "Waiting for the agent to start";
    if (this.isInTurn || this.#lastRecord.isSet) return "Waiting for the turn to end";
    // Work in the background can take hours, and a message may be what ends it.
    return this.#agent.inBackground ? undefined : this.#core.outbox.pauses.get(this.record.id);
  }

  #step(): string {
    const { items } = this.timeline.page(10);
    const tool = items.findLast((item) => item.kind === "tool" && item.status === "running");
    if (tool?.kind === "tool") return tool.summary || tool.name;
    return items.at(-1)?.kind === "assistant" ? "Writing" : "Thinking";
  }
}

function endsTurn({ kind }: Item): boolean {
  return kind === "assistant" || kind === "notice";
}
