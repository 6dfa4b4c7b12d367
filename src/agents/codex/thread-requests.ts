import type { ToolCall } from "../../protocol/item.ts";
import type { Answer } from "../../protocol/request.ts";
import type { AgentRequest } from "../adapter.ts";
import { alreadyAnswered, denialMessage, DENY } from "../shared/requests.ts";
import type { RequestId, Rpc } from "./rpc.ts";
import { readServerRequest, type ServerRequest } from "./server-requests.ts";
import type { ThreadCalls } from "./thread-calls.ts";
import type { Params } from "./thread-messages.ts";

interface Pending {
  method: string;
  raw: unknown;
  params: Params;
}

/** The requests that the app-server has sent for a thread and its subagents, until someone answers them. */
export class ThreadRequests {
  /** The newest approvals of subagents that we answered. */
  answeredForSubagents: ToolCall[] = [];
  readonly #rpc: Rpc;
  readonly #threadId: string;
  readonly #calls: ThreadCalls;
  readonly #changed: () => void;
  readonly #pending = new Map<RequestId, Pending>();

  constructor(rpc: Rpc, threadId: string, calls: ThreadCalls, changed: () => void) {
    this.#rpc = rpc;
    this.#threadId = threadId;
    this.#calls = calls;
    this.#changed = changed;
  }

  /** The server waits for an answer, perhaps to a request that we cannot read. */
  get isAsking(): boolean {
    return this.#pending.size > 0;
  }

  isAskingAbout(itemId: string): boolean {
    return [...this.#pending.values()].some(({ params }) => params.itemId === itemId);
  }

  list(): AgentRequest[] {
    return [...this.#pending].flatMap(([id, { method, raw, params }]): AgentRequest[] => {
      const read = readServerRequest(method, raw, (itemId) => this.#calls.find(itemId));
      if (!read) return [];
      const subagent = params.threadId === this.#threadId ? undefined : "subagent";
      const key = `${params.turnId}:${id}`;
      return [{ ...read.request, subagent, key, answer: (answer) => this.#answer(id, read, answer) }];
    });
  }

  add(id: RequestId, request: Pending): void {
    this.#pending.set(id, request);
  }

  remove(id: RequestId): void {
    this.#pending.delete(id);
  }

  async #answer(id: RequestId, { request, result }: ServerRequest, answer: Answer): Promise<{ followUp?: string }> {
    const params = this.#pending.get(id)?.params;
    const reason = answer.option === DENY.id && answer.text ? denialMessage(request.tool, answer.text) : undefined;
    // A denial has no field for a reason, so the reason joins the turn just before it.
    const isTold = params && reason ? await this.#steer(params, reason) : false;
    if (!this.#pending.delete(id)) throw alreadyAnswered();
    if (params?.threadId !== this.#threadId && request.tool)
      this.answeredForSubagents = [...this.answeredForSubagents.slice(-19), request.tool];
    this.#rpc.reply(id, result(answer));
    this.#changed();
    return { followUp: isTold ? undefined : reason };
  }

  /** Resolves with whether the running turn has taken the text. */
  #steer({ threadId, turnId }: Params, text: string): Promise<boolean> {
    return this.#rpc.call("turn/steer", { threadId, expectedTurnId: turnId, input: [{ type: "text", text }] }).then(
      () => true,
      () => false,
    );
  }
}
