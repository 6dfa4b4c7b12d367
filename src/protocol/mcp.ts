// Our tools in MCP's own terms, for the bridge and the HTTP endpoint alike.
import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { VERSION } from "./build.ts";
import type { McpReply, ToolInfo } from "./tools.ts";

export const SERVER_INFO = { name: "codetap", version: VERSION };
export const SERVER_OFFER = {
  capabilities: { tools: {} },
  /** All that a model sees of us, where its agent has it search for tools. */
  instructions: "CodeTap's tools, for your own session and its context, this project, and other coding agents.",
};
/** A call waits this long for a daemon that is restarting. */
export const RESTART_MS = 15_000;
export const MESSAGE_BYTES = 64 * 2 ** 20;
export const LOST_CALL =
  "CodeTap stopped during this call, which may or may not have run. Check before you call again.";
export const NO_DAEMON = "CodeTap does not answer, and an agent cannot start it. Ask the user to.";

export function mcpTool({ name, description, inputSchema, readOnly = false, fromHost }: ToolInfo): Tool {
  return {
    name,
    description,
    inputSchema,
    annotations: { readOnlyHint: readOnly },
    // Otherwise a model that searches for its tools would not see what its host gave it.
    ...(fromHost && { _meta: { "anthropic/alwaysLoad": true } }),
  };
}

export function mcpResult({ text, isError, structured }: McpReply): CallToolResult {
  return { content: [{ type: "text", text }], structuredContent: structured, isError };
}
