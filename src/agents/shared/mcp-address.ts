// Where a launch finds our MCP server over HTTP. OpenCode's plugin bundles this file.
import fs from "node:fs";
import { join } from "node:path";

export const MCP_ADDRESS_FILE = "mcp-address.json";
/** The URL never holds these digits. Copilot CLI takes any error that quotes them for a refused sign-in. */
export const UNAUTHORIZED = "401";

/** The headers hold a token of their own, which opens nothing but this URL. */
export interface McpAddress {
  url: string;
  headers: { Authorization: string };
}

/** Undefined for a launch whose agent starts the bridge. */
export function readMcpAddress(folder: string): McpAddress | undefined {
  try {
    return JSON.parse(fs.readFileSync(join(folder, MCP_ADDRESS_FILE), "utf8")) as McpAddress;
  } catch {
    return undefined;
  }
}

export function writeMcpAddress(folder: string, address: McpAddress): void {
  fs.writeFileSync(join(folder, MCP_ADDRESS_FILE), JSON.stringify(address), { mode: 0o600 });
}

export function removeMcpAddress(folder: string): void {
  fs.rmSync(join(folder, MCP_ADDRESS_FILE), { force: true });
}
