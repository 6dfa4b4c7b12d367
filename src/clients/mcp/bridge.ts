import { Server } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { poll } from "../../platform/async.ts";
import { findHome, namesSet } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import {
  LOST_CALL,
  mcpResult,
  mcpTool,
  MESSAGE_BYTES,
  RESTART_MS,
  SERVER_INFO,
  SERVER_OFFER,
} from "../../protocol/mcp.ts";
import type { McpReply } from "../../protocol/tools.ts";
import type { Api } from "../api/api.ts";
import { localApi } from "../api/local.ts";
import { ensureDaemon, isRunning } from "../api/start.ts";

const BRIDGE = { id: `${process.pid}-${Date.now()}`, variables: namesSet(process.env) };

/**
 * Serves MCP on stdio until that closes. It keeps no state and knows no tool: each request is one call to the daemon,
 * so it outlives daemons as its agent does. `byHand` is the adapter of an agent that the user started.
 */
export function serveMcp(byHand?: string): void {
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MESSAGE_BYTES });
  serveStdio(() => createServer(byHand), { transport });
  // A call that still waits must not keep us alive.
  process.stdin.on("end", () => process.stdout.write("", () => process.exit()));
}

function createServer(adapter: string | undefined): Server {
  const server = new Server(SERVER_INFO, SERVER_OFFER);

  server.setRequestHandler("tools/list", async () => {
    const tools = await (await daemon()).tools.list(adapter !== undefined);
    return { tools: tools.map(mcpTool) };
  });

  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const byHand = adapter ? { adapter, pid: process.ppid, cwd: process.cwd(), meta: mcpReq._meta } : undefined;
    const body = { input: params.arguments ?? {}, byHand, bridge: BRIDGE };
    const reply = await daemon()
      .then((api) => api.tools.call(params.name, body, mcpReq.signal).catch(lost))
      .catch((error: unknown): McpReply => ({ text: messageOf(error), isError: true }));
    return mcpResult(reply);
  });
  return server;
}

/** An agent of ours cannot start the daemon. */
async function daemon(): Promise<Api> {
  const home = findHome();
  if (process.env.CODETAP_LAUNCH) {
    const api = localApi(home);
    if (await poll(() => isRunning(api), RESTART_MS, 100)) return api;
  }
  return ensureDaemon(home);
}

function lost(error: unknown): never {
  if (!(error instanceof CodeTapError && error.code === "offline")) throw error;
  throw new Error(LOST_CALL);
}
