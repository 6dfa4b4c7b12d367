// MCP's Streamable HTTP for the agents that we start. It keeps no state but the launch's files, so the daemon and its
// stand-in serve it alike. The SDK is not used: it would add over 10 MiB to the daemon, and its loading to the first
// start of an agent.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { readMcpAddress } from "../../agents/shared/mcp-address.ts";
import { readTools } from "../../core/sessions/launch-files.ts";
import { parseJson } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import { isOtherUser } from "../../platform/peer.ts";
import { randomHex, sameSecret } from "../../platform/secrets.ts";
import { mcpResult, mcpTool, MESSAGE_BYTES, SERVER_INFO, SERVER_OFFER } from "../../protocol/mcp.ts";
import type { McpReply } from "../../protocol/tools.ts";
import { forwardCall } from "./forward.ts";

/** The protocol's versions, newest first. What we serve is the same in all of them. */
const VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26"];
/** HTTP clients give up on a reply that is silent for a minute or five. */
const KEEP_ALIVE_MS = 15_000;
const SESSION_HEADER = "mcp-session-id";
const JSON_TYPE = { "content-type": "application/json" };

const Id = z.union([z.string(), z.number()]);
const Message = z.object({
  id: Id.optional(),
  method: z.string(),
  params: z
    .object({
      protocolVersion: z.string().optional(),
      requestId: Id.optional(),
      name: z.string().optional(),
      arguments: z.record(z.string(), z.unknown()).nullish(),
    })
    .default({}),
});
type Message = z.infer<typeof Message>;

/** The calls that are under way, by launch, client and id. */
const calls = new Map<string, AbortController>();

export function createEndpoint(home: Home): Server {
  return createServer((request, response) => {
    // If a client kept its connection open, its first call after a restart could fail on it.
    response.setHeader("connection", "close");
    serve(home, request, response).catch(() => response.destroy());
  });
}

async function serve(home: Home, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { url = "", method, headers } = request;
  const launchId = /^\/mcp\/(\w+)$/.exec(url)?.[1];
  if (!launchId) return refuse(response, 404, "This port serves only the MCP server of CodeTap's own agents.");
  const folder = join(home.launches, launchId);
  const wanted = readMcpAddress(folder)?.headers.Authorization;
  // At a 401 an agent would begin to sign in with OAuth.
  if (!wanted || !sameSecret(wanted, headers.authorization ?? ""))
    return refuse(response, 403, "This token is wrong, or its session has ended.");
  if (method !== "POST") return refuse(response.setHeader("allow", "POST"), 405, "Use POST.");
  if (Number(headers["content-length"]) > MESSAGE_BYTES)
    return refuse(response, 413, `A message can have at most ${MESSAGE_BYTES / 2 ** 20} MiB.`);
  const message = Message.safeParse(parseJson(await text(request))).data;
  if (!message) return refuse(response, 400, "The body must be one JSON-RPC request or notification.");

  const { id, params } = message;
  const key = JSON.stringify([launchId, headers[SESSION_HEADER], id ?? params.requestId]);
  if (id === undefined) {
    if (message.method === "notifications/cancelled") calls.get(key)?.abort();
    return void response.writeHead(202).end();
  }
  // The header only tells apart the clients of one launch, whose request ids repeat. It is never checked.
  if (message.method === "initialize") response.setHeader(SESSION_HEADER, randomHex(8));
  if (message.method !== "tools/call")
    return void response
      .writeHead(200, JSON_TYPE)
      .end(JSON.stringify({ jsonrpc: "2.0", id, ...answer(folder, message) }));
  // The client can cancel or hang up while its user is looked up, so this comes first.
  const gaveUp = new AbortController();
  calls.set(key, gaveUp);
  response.on("close", () => {
    gaveUp.abort();
    calls.delete(key);
  });
  // Another user's program may have held the port while nothing of ours did, and has then seen the token.
  if (await isOtherUser(request.socket)) return refuse(response, 403, "Only CodeTap's own user can call its tools.");
  const { name = "", arguments: input } = params;
  return sendWhenDone(response, id, forwardCall(home, folder, name, input ?? {}, gaveUp.signal));
}

function answer(folder: string, { method, params }: Message): { result: object } | { error: object } {
  switch (method) {
    case "initialize": {
      const protocolVersion = VERSIONS.find((version) => version === params.protocolVersion) ?? VERSIONS[0];
      return { result: { protocolVersion, serverInfo: SERVER_INFO, ...SERVER_OFFER } };
    }
    case "tools/list":
      return { result: { tools: readTools(folder).map(mcpTool) } };
    case "ping":
      return { result: {} };
    default:
      return { error: { code: -32_601, message: "Method not found" } };
  }
}

/** Sends spaces until the JSON is there. With an event stream, a client that lost it would wait out its whole time limit. */
async function sendWhenDone(response: ServerResponse, id: Message["id"], reply: Promise<McpReply>): Promise<void> {
  response.writeHead(200, JSON_TYPE).flushHeaders();
  const beat = setInterval(() => response.write(" "), KEEP_ALIVE_MS);
  const result = mcpResult(await reply.finally(() => clearInterval(beat)));
  response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
}

function refuse(response: ServerResponse, status: number, message: string): void {
  const body = { jsonrpc: "2.0", id: null, error: { code: -32_000, message } };
  response.writeHead(status, JSON_TYPE).end(JSON.stringify(body));
}
