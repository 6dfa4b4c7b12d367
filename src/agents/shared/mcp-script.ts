import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Env } from "../../platform/home.ts";
import { findNodeInShell } from "../../platform/node.ts";
import { shellQuote } from "../../platform/programs.ts";

/** What every agent calls our MCP server. */
export const MCP_SERVER = "codetap";
/** Names the launch's own script, for a server that is registered once for all launches. */
export const MCP_VARIABLE = "CODETAP_MCP";
/** A tool may wait for a host program or a user, so the agents' own limits are lifted. */
export const TOOL_SECONDS = 24 * 3600;

/**
 * An agent keeps its bridge for its whole life, and the bridge does very little. So it runs with a small heap and few
 * threads.
 */
const BRIDGE = [
  ...["--max-semi-space-size=1", "--v8-pool-size=1"],
  fileURLToPath(new URL("bridge.js", import.meta.url)),
];

export function mcpScriptPath(folder: string): string {
  return join(folder, "mcp");
}

export function mcpCommand(folder: string): { command: string; args: string[] } {
  return { command: "/bin/sh", args: [mcpScriptPath(folder)] };
}

/** The script sets the variables itself, since each agent passes on other ones. `byHand` is an adapter's id. */
export function writeMcpScript(folder: string, env: Env, byHand?: string): void {
  const lines = [
    "#!/bin/sh",
    "# Starts CodeTap's MCP server.",
    ...(byHand ? [`[ -z "$${MCP_VARIABLE}" ] || exec /bin/sh "$${MCP_VARIABLE}"`] : []),
    // These are meant for the project's own programs, and reading the certificates is slow.
    ...(byHand ? [] : ["unset NODE_OPTIONS NODE_EXTRA_CA_CERTS"]),
    ...Object.entries(env).map(([name, value]) => `export ${name}=${shellQuote(value)}`),
    findNodeInShell(),
    `exec "$node" ${[...BRIDGE, ...(byHand ? [byHand] : [])].map(shellQuote).join(" ")}`,
  ];
  fs.writeFileSync(mcpScriptPath(folder), `${lines.join("\n")}\n`, { mode: 0o600 });
}
