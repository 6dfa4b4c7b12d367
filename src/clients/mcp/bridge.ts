import { Server } from "@modelcontextprotocol/server";
import type { Tool } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { poll } from "../../platform/async.ts";
import { findHome, namesSet } from "../../platform/home.ts";
import { VERSION } from "../../protocol/build.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { McpReply, ToolInfo } from "../../protocol/tools.ts";
import type { Api } from "../api/api.ts";
import { localApi } from "../api/local.ts";
import { ensureDaemon, isRunning } from "../api/start.ts";

/** A restart of the daemon is waited out. */
const RESTART_MS = 15_000;
const MESSAGE_BYTES = 64 * 2 ** 20;
/** All that a model sees of us, where its agent has it search for tools. */
const ABOUT = "CodeTap's tools, for your own session and its context, this project, and other coding agents.";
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
  const server = new Server(
    { name: "codetap", version: VERSION },
    { capabilities: { tools: {} }, instructions: ABOUT },
  );

  server.setRequestHandler("tools/list", async () => {
    const tools = await (await daemon()).tools.list(adapter !== undefined);
    return { tools: tools.map(describe) };
  });

  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const byHand = adapter ? { adapter, pid: process.ppid, cwd: process.cwd(), meta: mcpReq._meta } : undefined;
    const body = { input: params.arguments ?? {}, byHand, bridge: BRIDGE };
    const { text, isError, structured } = await daemon()
      .then((api) => api.tools.call(params.name, body, mcpReq.signal).catch(lost))
      .catch((error: unknown): McpReply => ({ text: messageOf(error), isError: true }));
    return { content: [{ type: "text", text }], structuredContent: structured, isError };
  });
  return server;
}

function describe({ name, description, inputSchema, readOnly = false, fromHost }: ToolInfo): Tool {
  return {
    name,
    description,
    inputSchema,
    annotations: { readOnlyHint: readOnly },
    // Otherwise a model that searches for its tools would not see what its host gave it.
    ...(fromHost && { _meta: { "anthropic/alwaysLoad": true } }),
  };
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
  throw new Error("CodeTap stopped during this call, which may or may not have run. Check before you call again.");
}
