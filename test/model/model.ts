import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { AnyAgentId } from "../support/agents.ts";
import { copilot, qwen } from "./acp-agents.ts";
import { anthropic } from "./anthropic.ts";
import { type Dialect, type Entry, type Exchange, type PlanWindow, type Reply, text } from "./dialect.ts";
import { Gates } from "./gates.ts";
import { google } from "./google.ts";
import { sendJson } from "./http.ts";
import { openai } from "./openai.ts";
import { openCode } from "./opencode.ts";
import { Plans, spentWindow } from "./plans.ts";
import { type Answer, currentTurn, followDirective, followJson, plainReply, type Turn } from "./script.ts";

export type ModelRequest = {
  agent: AnyAgentId;
  model: string;
  /** The user's own texts, in order, from the whole history in this request. */
  prompts: string[];
  toolResults: string[];
  body: unknown;
  /** Every key and token that it came with. */
  keys: string[];
  /** When it had arrived whole, in milliseconds since 1970. */
  at: number;
};

export type Model = {
  url: string;
  /** The calls of main turns, in order of arrival. A long run may empty these lists as it goes. */
  requests: ModelRequest[];
  subagentRequests: ModelRequest[];
  /** Titles, routing and compaction. */
  sideRequests: ModelRequest[];
  /** Lets `hold:NAME` and `mute:NAME` finish, now and whenever they come again. */
  release(name: string): void;
  /**
   * From now on each reply to this agent, or only to this key of it, tells of these windows. While one of them is used
   * up, every call is refused as over the limit. Claude Code heeds them only in a world with `SUBSCRIBER`.
   */
  setPlan(agent: AnyAgentId, windows: PlanWindow[], key?: string): void;
  close(): Promise<void>;
};

export type ModelOptions = {
  /** Answers prompts that have no directive. */
  improvise?: (turn: Turn) => Reply;
};

const DIALECTS = [anthropic, openai, google, openCode, copilot, qwen];

/** One server on loopback for all three agents' APIs. See script.ts for what it answers. */
export async function startModel({ improvise = plainReply }: ModelOptions = {}): Promise<Model> {
  const gates = new Gates();
  const plans = new Plans();
  const log: Record<"requests" | "subagentRequests" | "sideRequests", ModelRequest[]> = {
    requests: [],
    subagentRequests: [],
    sideRequests: [],
  };

  async function decide(exchange: Exchange, request: ModelRequest, spent: PlanWindow | undefined): Promise<Answer> {
    if (exchange.sideAnswer !== undefined) {
      log.sideRequests.push(request);
      return spent ?? [text(exchange.sideAnswer)];
    }
    (exchange.isSubagent ? log.subagentRequests : log.requests).push(request);
    const turn = currentTurn(exchange.entries, exchange.moves);
    return spent ?? (await followJson(exchange, gates)) ?? (await followDirective(turn, gates)) ?? improvise(turn);
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?");
    const dialect = DIALECTS.find((one) => one.path.test(path));
    if (!dialect) return sendJson(response, 404, { error: { message: `The scripted model has no ${path}` } });
    // With its own provider Codex tries a WebSocket first, and after this status goes on without.
    if (request.headers.upgrade) return sendJson(response, 426, {});
    try {
      const body = await json(request);
      const exchange = dialect.read(body, path);
      const windows = plans.of(dialect.agent, keysOf(request));
      const answer = await decide(exchange, summarise(dialect, exchange, body, request), spentWindow(windows));
      const isLimit = typeof answer === "object" && !Array.isArray(answer);
      const told = isLimit && !spentWindow(windows) ? [{ minutes: 300, usedPercent: 100, ...answer }] : windows;
      for (const [name, value] of Object.entries(dialect.planHeaders(told))) response.setHeader(name, value);
      if (Array.isArray(answer)) return await exchange.send(response, answer);
      if (typeof answer === "number")
        return sendJson(response, answer, dialect.errorBody(answer, `scripted error ${answer}`));
      sendJson(response, 429, dialect.limitBody(answer.resetsAt));
    } catch (error) {
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, dialect.errorBody(400, `bad directive or request: ${String(error)}`));
    }
  }

  // An agent that reuses a connection just as the server drops it would report a failed call.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => void serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    ...log,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    release: (name) => gates.open(name),
    setPlan: (agent, windows, key) => plans.set(agent, windows, key),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function summarise(
  { agent }: Dialect,
  { model, entries }: Exchange,
  body: unknown,
  request: IncomingMessage,
): ModelRequest {
  const texts = (kind: Entry["kind"]): string[] => entries.filter((one) => one.kind === kind).map((one) => one.text);
  return {
    agent,
    model,
    prompts: texts("prompt"),
    toolResults: texts("result"),
    body,
    keys: keysOf(request),
    at: performance.timeOrigin + performance.now(),
  };
}

function keysOf({ headers }: IncomingMessage): string[] {
  const keys = [headers["x-api-key"], headers["x-goog-api-key"], headers.authorization?.replace(/^Bearer /, "")];
  return keys.flatMap((key) => key || []);
}
