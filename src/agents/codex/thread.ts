import { messageOf } from "../../protocol/errors.ts";
import type { ToolCall, ToolItem } from "../../protocol/item.ts";
import type { Answer } from "../../protocol/request.ts";
import type { Settings } from "../../protocol/session.ts";
import type { AgentEvent, AgentRequest, AgentState, DriverContext, OutgoingMessage } from "../adapter.ts";
import { alreadyAnswered, denialMessage, DENY } from "../shared/requests.ts";
import { splitUploads } from "../shared/uploads.ts";
import { AsideQuestion, asideRequest } from "./aside-questions.ts";
import { blockReason, explainBlock } from "./blocked-prompt.ts";
import { isReadOnly, READ_ONLY_SETTINGS } from "./read-only.ts";
import type { RequestId, Rpc } from "./rpc.ts";
import { readServerRequest } from "./server-requests.ts";
import type { ServerRequest } from "./server-requests.ts";
import { fromThreadSettings, sameSettingsAs, toThreadSettings } from "./settings.ts";
import type { ThreadSettings } from "./settings.ts";
import { Joined, Params, Relative, Running } from "./thread-messages.ts";
import { loadedThreads, readThread } from "./threads.ts";
import { liveCodexTool } from "./tools.ts";

const TEXT_KINDS: Record<string, "assistant" | "thinking"> = {
  "item/agentMessage/delta": "assistant",
  "item/plan/delta": "assistant",
  "item/reasoning/summaryTextDelta": "thinking",
};

/** Keeps a thread read-only. `raised` is called when it had been given other rights, which are being taken back. */
export interface ReadOnlyWatch {
  raised(): void;
}

/** One thread on an app-server, with the requests of its subagents. */
export class Thread {
  readonly id: string;
  /** The newest approvals of subagents that we answered. */
  answeredForSubagents: ToolCall[] = [];
  /** The last turn brought a plan. */
  proposedPlan = false;
  takesNotes = true;
  readonly #rpc: Rpc;
  readonly #context: DriverContext;
  readonly #emit: (event: AgentEvent) => void;
  readonly #changed: () => void;
  readonly #readOnly: ReadOnlyWatch | undefined;
  readonly #tools = new Map<string, ToolItem>();
  readonly #pending = new Map<RequestId, { method: string; raw: unknown; params: Params }>();
  /** Each subagent, and whether it works. */
  readonly #children = new Map<string, boolean>();
  /** The calls that the newest turn has begun. */
  #ofTurn = new Set<string>();
  #settings: ThreadSettings | undefined;
  #aside: AsideQuestion | undefined;
  #turnId: string | undefined;
  /** When the turn before this one was heard to end. */
  #turnSince = 0;
  /** When its newest turn began, at the latest. */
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
  }

  get state(): AgentState {
    const requests = [...this.#pending.keys()].flatMap((id) => this.#request(id) ?? []);
    if (this.#aside) requests.push(asideRequest(this.#aside, (text) => this.#answerAside(text)));
    return {
      activity: this.#active || this.#turnId || this.#isExplaining ? "busy" : "idle",
      requests,
      trouble: this.#trouble,
    };
  }

  /** The server waits for an answer, perhaps to a request that we cannot read. */
  get isAsking(): boolean {
    return this.#pending.size > 0;
  }

  /** Whether ending the server now would lose something. */
  get hasWork(): boolean {
    return this.state.activity === "busy" || this.#pending.size > 0 || [...this.#children.values()].includes(true);
  }

  /** Subscribes. The server then sends the pending requests again, under their old ids. `cwd` moves the thread. */
  async join(cwd?: string): Promise<void> {
    const params = { threadId: this.id, cwd, excludeTurns: true, initialTurnsPage: { limit: 1, itemsView: "full" } };
    const joined = Joined.parse(await this.#rpc.call("thread/resume", params));
    const [turn] = joined.initialTurnsPage?.data ?? [];
    this.#active = joined.thread.status.type === "active";
    this.#turnId = this.#active && turn?.status === "inProgress" ? turn.id : undefined;
    if (joined.initialTurnsPage) this.#lastTurnAt = turn ? timeOf(turn.id) : 0;
    this.#emit({ type: "conversation", id: this.id, path: joined.thread.path ?? undefined });
    if (joined.thread.name) this.#emit({ type: "title", title: joined.thread.name });
    this.#setSettings(joined);
    for (const item of turn?.items ?? []) this.#item(Params.shape.item.safeParse(item).data, true);
    await this.#joinSubagents();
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

  /** Codex has no hook of ours, so the note joins the thread as soon as there is one. A failure leaves it to a message. */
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

  /** Codex leaves commands running. Those of this turn are ended, and a server from an earlier one is not. */
  async interrupt(): Promise<void> {
    if (!this.#turnId) return;
    const ofTurn = this.#ofTurn;
    await this.#rpc.call("turn/interrupt", { threadId: this.id, turnId: this.#turnId }).catch((error: unknown) => {
      // The turn may have ended by itself meanwhile, and its last events be still on their way.
      if (messageOf(error).includes("no active turn") && this.#active) return;
      // Or it ended without our hearing of it.
      if (this.#active && this.#turnId) throw error;
      this.#turnId = undefined;
      this.#changed();
    });
    for (const { itemId, processId } of await this.#backgroundCommands(this.id)) {
      if (!ofTurn.has(itemId)) continue;
      // If this fails, the command's row goes on saying that it runs.
      await this.#rpc
        .call("thread/backgroundTerminals/terminate", { threadId: this.id, processId })
        .catch(() => undefined);
    }
  }

  async configure(wanted: Settings): Promise<void> {
    const current = this.#settings ? fromThreadSettings(this.#settings) : {};
    const settings = { ...toThreadSettings(wanted, current), ...(this.#readOnly && READ_ONLY_SETTINGS) };
    await this.#rpc.call("thread/settings/update", { threadId: this.id, ...settings });
  }

  /** The commands and subagents that go on between turns. */
  async backgroundWork(): Promise<string[]> {
    const lists = await Promise.all([this.id, ...this.#children.keys()].map((id) => this.#backgroundCommands(id)));
    const subagents = [...this.#children.values()].includes(true) ? ["a subagent"] : [];
    return [...lists.flat().map(({ command, itemId }) => command ?? itemId), ...subagents];
  }

  async takeSettingsOf(other: Thread): Promise<void> {
    if (other.#settings)
      await this.#rpc.call("thread/settings/update", { threadId: this.id, ...sameSettingsAs(other.#settings) });
  }

  receive(method: string, raw: unknown, id: RequestId | undefined): void {
    const params = Params.safeParse(raw).data;
    this.#adopt(Relative.safeParse(raw).data?.thread);
    if (!params?.threadId) return;
    const own = params.threadId === this.id;
    const child = params.item?.agentThreadId;
    if (typeof child === "string") this.#adopt({ id: child, parentThreadId: params.threadId });
    if (!own && !this.#children.has(params.threadId)) return;
    if (id !== undefined) this.#pending.set(id, { method, raw, params });
    else if (method === "serverRequest/resolved") this.#pending.delete(params.requestId ?? "");
    else if (own && method === "hook/completed") void this.#explainBlock(blockReason(raw));
    else if (own && method === "thread/reverted") void this.#followRewind();
    else if (own) this.#notify(method, params);
    else if (method === "thread/status/changed") this.#children.set(params.threadId, params.status?.type === "active");
    else this.#keepTool(params.item);
    if (!(method in TEXT_KINDS)) this.#changed();
  }

  /** Subagents that began before we came send us nothing until we join them too. Parents sort before their children. */
  async #joinSubagents(): Promise<void> {
    const loaded = await loadedThreads(this.#rpc);
    for (const threadId of loaded.filter((id) => id > this.id).toSorted()) {
      const thread = await readThread(this.#rpc, threadId).catch(() => undefined);
      const params = { threadId, excludeTurns: true, initialTurnsPage: { limit: 1, itemsView: "full" } };
      const reply = this.#adopt(thread) && (await this.#rpc.call("thread/resume", params).catch(() => undefined));
      for (const item of Joined.safeParse(reply).data?.initialTurnsPage?.data[0]?.items ?? []) this.#keepTool(item);
    }
  }

  #adopt(thread: { id: string; parentThreadId?: string | null; status?: { type: string } } | undefined): boolean {
    const parent = thread?.parentThreadId;
    if (!thread || !parent || (parent !== this.id && !this.#children.has(parent))) return false;
    if (!this.#children.has(thread.id)) this.#children.set(thread.id, thread.status?.type === "active");
    return true;
  }

  #notify(method: string, params: Params): void {
    const kind = TEXT_KINDS[method];
    if (kind && params.itemId && params.delta)
      this.#emit({ type: "text", id: params.itemId, kind, delta: params.delta });
    if (method.startsWith("item/") || method.startsWith("turn/")) this.#trouble = undefined;
    if (method === "error" && params.willRetry)
      this.#trouble = `Retrying: ${params.error?.message ?? "the model call failed"}`;
    if (method === "thread/status/changed") this.#active = params.status?.type === "active";
    if (method === "turn/started")
      [this.#turnId, this.proposedPlan, this.#lastTurnAt] = [params.turn?.id, false, Date.now()];
    if (method === "turn/started") this.#ofTurn = new Set();
    if (method === "turn/started" && this.#hasTooManyRights) this.#takeBackRights();
    if (params.item?.type === "plan") this.proposedPlan = true;
    if (method === "turn/completed") void this.#endTurn();
    if (method === "item/started" || method === "item/completed") this.#item(params.item, false);
    if (params.threadName) this.#emit({ type: "title", title: params.threadName });
    if (params.threadSettings) this.#setSettings(params.threadSettings);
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

  #item(item: Params["item"], fromPast: boolean): void {
    if (item?.type === "userMessage") this.#aside = undefined;
    if (item?.type === "agentMessage") this.#aside = AsideQuestion.safeParse(item).data ?? this.#aside;
    const tool = this.#keepTool(item);
    if (tool?.status === "running") this.#ofTurn.add(tool.id);
    if (tool && (!fromPast || (tool.status === "running" && this.#active))) this.#emit({ type: "tool", item: tool });
  }

  #keepTool(item: unknown): ToolItem | undefined {
    const tool = item === undefined ? undefined : liveCodexTool(item);
    if (tool?.status === "running") this.#tools.set(tool.id, tool);
    else if (tool) this.#tools.delete(tool.id);
    return tool;
  }

  /** An interrupt leaves items open. A command may really go on; the rest are over. */
  async #endTurn(): Promise<void> {
    this.#turnId = undefined;
    this.#turnSince = Date.now();
    const open = [...this.#tools.values()];
    if (open.length === 0) return;
    const running = (await this.#backgroundCommands(this.id)).map(({ itemId }) => itemId);
    const asking = [...this.#pending.values()].map(({ params }) => params.itemId);
    for (const tool of open) {
      if (running.includes(tool.id) || asking.includes(tool.id) || !this.#tools.delete(tool.id)) continue;
      this.#emit({ type: "tool", item: { ...tool, status: "cancelled" } });
    }
  }

  async #backgroundCommands(threadId: string): Promise<Running["data"]> {
    const reply = await this.#rpc.call("thread/backgroundTerminals/list", { threadId }).catch(() => undefined);
    return Running.safeParse(reply).data?.data ?? [];
  }

  #setSettings(settings: ThreadSettings): void {
    this.#settings = settings;
    this.#emit({ type: "settings", settings: fromThreadSettings(settings) });
    if (!this.#hasTooManyRights) return;
    this.#takeBackRights();
    this.#readOnly?.raised();
  }

  /** A turn keeps the rights that it began with. After a failure, joining again brings another try. */
  #takeBackRights(): void {
    Promise.all([this.interrupt(), this.configure({})]).catch(() => this.#rpc.drop());
  }

  get #hasTooManyRights(): boolean {
    return this.#readOnly !== undefined && !(this.#settings && isReadOnly(this.#settings));
  }

  #request(id: RequestId): AgentRequest | undefined {
    const pending = this.#pending.get(id);
    const read = pending && readServerRequest(pending.method, pending.raw, (itemId) => this.#tools.get(itemId));
    if (!read) return undefined;
    const subagent = pending.params.threadId === this.id ? undefined : "subagent";
    return {
      ...read.request,
      subagent,
      key: `${pending.params.turnId}:${id}`,
      answer: (answer) => this.#answer(id, read, answer),
    };
  }

  async #answer(id: RequestId, { request, result }: ServerRequest, answer: Answer): Promise<{ followUp?: string }> {
    const params = this.#pending.get(id)?.params;
    let reason = answer.option === DENY.id && answer.text ? denialMessage(request.tool, answer.text) : undefined;
    if (params && reason) {
      // A denial has no field for a reason, so the reason joins the turn just before it.
      const steer = {
        threadId: params.threadId,
        expectedTurnId: params.turnId,
        input: [{ type: "text", text: reason }],
      };
      reason = await this.#rpc.call("turn/steer", steer).then(
        () => undefined,
        () => reason,
      );
    }
    if (!this.#pending.delete(id)) throw alreadyAnswered();
    if (params?.threadId !== this.id && request.tool)
      this.answeredForSubagents = [...this.answeredForSubagents.slice(-19), request.tool];
    this.#rpc.reply(id, result(answer));
    this.#changed();
    return { followUp: reason };
  }

  async #answerAside(text: string | undefined): Promise<void> {
    if (!this.#aside) throw alreadyAnswered();
    if (text) await this.startTurn(text);
    this.#aside = undefined;
    this.#changed();
  }
}

/** A turn's id is a UUID of version 7, which begins with its time. Any other id proves nothing. */
function timeOf(turnId: string): number {
  const [, high, low] = /^([0-9a-f]{8})-([0-9a-f]{4})-7/.exec(turnId) ?? [];
  return high ? parseInt(high + low, 16) : Infinity;
}
