import { messageOf } from "../../protocol/errors.ts";
import type { Settings } from "../../protocol/session.ts";
import type { AgentEvent, AgentState, DriverContext, OutgoingMessage } from "../adapter.ts";
import { alreadyAnswered } from "../shared/requests.ts";
import { splitUploads } from "../shared/uploads.ts";
import { AsideQuestion, asideRequest } from "./aside-questions.ts";
import { blockReason, explainBlock } from "./blocked-prompt.ts";
import { timeInId } from "./ids.ts";
import { isReadOnly, READ_ONLY_SETTINGS } from "./read-only.ts";
import type { RequestId, Rpc } from "./rpc.ts";
import { fromThreadSettings, sameSettingsAs, type ThreadSettings, toThreadSettings } from "./settings.ts";
import { Subagents } from "./subagents.ts";
import { ThreadCalls } from "./thread-calls.ts";
import { Params, Relative } from "./thread-messages.ts";
import { ThreadRequests } from "./thread-requests.ts";
import { joinThread, readThread, runningCommands } from "./threads.ts";

const TEXT_KINDS: Record<string, "assistant" | "thinking"> = {
  "item/agentMessage/delta": "assistant",
  "item/plan/delta": "assistant",
  "item/reasoning/summaryTextDelta": "thinking",
};

/** Keeps a thread read-only. `raised` is called when it had been given other rights, which are being taken back. */
export interface ReadOnlyWatch {
  raised(): void;
}

/** One thread on an app-server: its turns and settings. It passes the other events on to its calls, requests and subagents. */
export class Thread {
  readonly id: string;
  readonly requests: ThreadRequests;
  /** The last turn brought a plan. */
  proposedPlan = false;
  takesNotes = true;
  readonly #rpc: Rpc;
  readonly #context: DriverContext;
  readonly #emit: (event: AgentEvent) => void;
  readonly #changed: () => void;
  readonly #readOnly: ReadOnlyWatch | undefined;
  readonly #calls: ThreadCalls;
  readonly #subagents: Subagents;
  #settings: ThreadSettings | undefined;
  #aside: AsideQuestion | undefined;
  #turnId: string | undefined;
  /** When the turn before this one was heard to end. */
  #turnSince = 0;
  /** When the newest turn began, at the latest. It is infinite while that is unknown. */
  #lastTurnAt = Infinity;
  #active = false;
  /** The turn must not look over before the reason for its end is told. */
  #isExplaining = false;
  #trouble: string | undefined;
  #telling: Promise<void> | undefined;

  constructor(rpc: Rpc, id: string, context: DriverContext, changed: () => void, readOnly?: ReadOnlyWatch) {
    this.#readOnly = readOnly;
    this.#rpc = rpc;
    this.id = id;
    this.#context = context;
    this.#emit = context.emit;
    this.#changed = changed;
    this.#calls = new ThreadCalls(rpc, id, (item) => this.#emit({ type: "tool", item }));
    this.#subagents = new Subagents(rpc, id);
    this.requests = new ThreadRequests(rpc, id, this.#calls, changed);
  }

  get state(): AgentState {
    const requests = this.requests.list();
    if (this.#aside) requests.push(asideRequest(this.#aside, (text) => this.#answerAside(text)));
    return {
      activity: this.#active || this.#turnId || this.#isExplaining ? "busy" : "idle",
      requests,
      trouble: this.#trouble,
    };
  }

  /** Whether ending the server now would lose something. */
  get hasWork(): boolean {
    return this.state.activity === "busy" || this.requests.isAsking || this.#subagents.areWorking;
  }

  /**
   * Subscribes to the thread. The server then sends the pending requests again, under their old ids. `cwd` moves the
   * thread to that folder.
   */
  async join(cwd?: string): Promise<void> {
    const joined = await joinThread(this.#rpc, this.id, cwd);
    const [turn] = joined.initialTurnsPage?.data ?? [];
    this.#active = joined.thread.status.type === "active";
    this.#turnId = this.#active && turn?.status === "inProgress" ? turn.id : undefined;
    if (joined.initialTurnsPage) this.#lastTurnAt = turn ? (timeInId(turn.id) ?? Infinity) : 0;
    this.#emit({ type: "conversation", id: this.id, path: joined.thread.path ?? undefined });
    if (joined.thread.name) this.#emit({ type: "title", title: joined.thread.name });
    this.#setSettings(joined);
    const items = turn?.items ?? [];
    for (const item of items) this.#watchAside(Params.shape.item.safeParse(item).data);
    this.#calls.enterTurn(turn?.id);
    await this.#calls.catchUp(this.#active ? items : []);
    await this.#subagents.joinAll((item) => this.#calls.noteOfSubagent(item));
  }

  /** While a turn runs, this steers it. */
  async startTurn(text: string, clientUserMessageId?: string, pictures: string[] = []): Promise<void> {
    const input = [
      ...pictures.map((path) => ({ type: "localImage", path })),
      ...(text ? [{ type: "text", text }] : []),
    ];
    if (this.#hasTooManyRights) await this.configure({});
    await this.#rpc.call("turn/start", { threadId: this.id, input, clientUserMessageId });
  }

  /**
   * Codex runs no hook of ours, so a note is put into the thread as soon as there is one. If that fails, messages carry
   * the notes from then on.
   */
  tellNote(): Promise<void> {
    const note = this.takesNotes && !this.#telling ? this.#context.note() : undefined;
    if (note) {
      const items = [{ type: "message", role: "developer", content: [{ type: "input_text", text: note.text }] }];
      this.#telling = this.#rpc
        .call("thread/inject_items", { threadId: this.id, items })
        .then(() => note.told())
        .catch(() => void (this.takesNotes = false))
        .finally(() => (this.#telling = undefined));
    }
    return this.#telling ?? Promise.resolve();
  }

  async send(message: OutgoingMessage): Promise<void> {
    const { text, pictures } = splitUploads(message, "text");
    await this.tellNote();
    return this.startTurn(text, message.id, pictures);
  }

  hasNoTurnSince(at: number): boolean {
    return this.#lastTurnAt < at;
  }

  async interrupt(): Promise<void> {
    if (this.#turnId) await this.#calls.stopWith(() => this.#interruptTurn());
  }

  async configure(wanted: Settings): Promise<void> {
    const current = this.#settings ? fromThreadSettings(this.#settings) : {};
    const settings = { ...toThreadSettings(wanted, current), ...(this.#readOnly && READ_ONLY_SETTINGS) };
    await this.#rpc.call("thread/settings/update", { threadId: this.id, ...settings });
  }

  /** The commands and subagents that go on between turns. */
  async backgroundWork(): Promise<string[]> {
    const lists = await Promise.all([this.id, ...this.#subagents.ids].map((id) => runningCommands(this.#rpc, id)));
    const subagents = this.#subagents.areWorking ? ["a subagent"] : [];
    return [...lists.flat().map(({ command, itemId }) => command ?? itemId), ...subagents];
  }

  async takeSettingsOf(other: Thread): Promise<void> {
    if (other.#settings)
      await this.#rpc.call("thread/settings/update", { threadId: this.id, ...sameSettingsAs(other.#settings) });
  }

  receive(method: string, raw: unknown, id: RequestId | undefined): void {
    const params = Params.safeParse(raw).data;
    this.#subagents.adopt(Relative.safeParse(raw).data?.thread);
    if (!params?.threadId) return;
    const { threadId, item, status } = params;
    const isOwn = threadId === this.id;
    const child = item?.agentThreadId;
    if (typeof child === "string") this.#subagents.adopt({ id: child, parentThreadId: threadId });
    if (!isOwn && !this.#subagents.has(threadId)) return;
    if (id !== undefined) this.requests.add(id, { method, raw, params });
    else if (method === "serverRequest/resolved") this.requests.remove(params.requestId ?? "");
    else if (isOwn) this.#readEvent(method, params, raw);
    else if (method === "thread/status/changed") this.#subagents.setWorking(threadId, status?.type === "active");
    else this.#calls.noteOfSubagent(item);
    if (!(method in TEXT_KINDS)) this.#changed();
  }

  #readEvent(method: string, params: Params, raw: unknown): void {
    const kind = TEXT_KINDS[method];
    if (kind && params.itemId && params.delta)
      this.#emit({ type: "text", id: params.itemId, kind, delta: params.delta });
    if (method.startsWith("item/") || method.startsWith("turn/")) this.#trouble = undefined;
    if (params.threadName) this.#emit({ type: "title", title: params.threadName });
    if (params.threadSettings) this.#setSettings(params.threadSettings);
    switch (method) {
      case "error":
        if (params.willRetry) this.#trouble = `Retrying: ${params.error?.message ?? "the model call failed"}`;
        break;
      case "thread/status/changed":
        this.#active = params.status?.type === "active";
        break;
      case "turn/started":
        this.#beginTurn(params.turn?.id);
        break;
      case "turn/completed":
        this.#endTurn();
        break;
      case "item/started":
      case "item/completed":
        this.proposedPlan ||= params.item?.type === "plan";
        this.#watchAside(params.item);
        this.#calls.note(params.item);
        break;
      case "hook/completed":
        void this.#explainBlock(blockReason(raw));
        break;
      case "thread/reverted":
        void this.#followRewind();
    }
  }

  #beginTurn(id: string | undefined): void {
    this.#turnId = id;
    this.#lastTurnAt = Date.now();
    this.proposedPlan = false;
    this.#calls.enterTurn(id);
    if (this.#hasTooManyRights) this.#takeBackRights();
  }

  #endTurn(): void {
    this.#turnId = undefined;
    this.#turnSince = Date.now();
    void this.#calls.endTurn((itemId) => this.requests.isAskingAbout(itemId));
  }

  async #interruptTurn(): Promise<void> {
    await this.#rpc.call("turn/interrupt", { threadId: this.id, turnId: this.#turnId }).catch((error: unknown) => {
      // The turn may have ended by itself meanwhile, while its last events are still on their way.
      if (messageOf(error).includes("no active turn") && this.#active) return;
      if (this.#active && this.#turnId) throw error;
      // The turn has ended, and we did not hear of it.
      this.#turnId = undefined;
      this.#changed();
    });
  }

  async #explainBlock(reason: string | undefined): Promise<void> {
    if (!reason || this.#isExplaining) return;
    this.#isExplaining = true;
    await explainBlock(this.#context, reason, this.#turnSince);
    this.#isExplaining = false;
    this.#changed();
  }

  /** A rewind goes on in a new file. */
  async #followRewind(): Promise<void> {
    const path = (await readThread(this.#rpc, this.id).catch(() => undefined))?.path;
    if (path && this.#context.conversationId() === this.id) this.#emit({ type: "conversation", id: this.id, path });
  }

  /** A question that the model asks in passing stays open until the user's next message. */
  #watchAside(item: Params["item"]): void {
    if (item?.type === "userMessage") this.#aside = undefined;
    if (item?.type === "agentMessage") this.#aside = AsideQuestion.safeParse(item).data ?? this.#aside;
  }

  #setSettings(settings: ThreadSettings): void {
    this.#settings = settings;
    this.#emit({ type: "settings", settings: fromThreadSettings(settings) });
    if (!this.#hasTooManyRights) return;
    this.#takeBackRights();
    this.#readOnly?.raised();
  }

  /**
   * A turn keeps the rights that it began with, so it is stopped. If this fails, the connection is dropped, and the
   * next join tries again.
   */
  #takeBackRights(): void {
    Promise.all([this.interrupt(), this.configure({})]).catch(() => this.#rpc.drop());
  }

  get #hasTooManyRights(): boolean {
    return this.#readOnly !== undefined && !(this.#settings && isReadOnly(this.#settings));
  }

  async #answerAside(text: string | undefined): Promise<void> {
    if (!this.#aside) throw alreadyAnswered();
    if (text) await this.startTurn(text);
    this.#aside = undefined;
    this.#changed();
  }
}
