// The files in a launch's folder. The MCP endpoint reads only these, since it also answers while no daemon runs.
import fs from "node:fs";
import { basename, join } from "node:path";
import { UNAUTHORIZED, writeMcpAddress } from "../../agents/shared/mcp-address.ts";
import { readText } from "../../platform/files.ts";
import { newToken, randomHex } from "../../platform/secrets.ts";
import type { ToolInfo } from "../../protocol/tools.ts";

const TOOLS_FILE = "mcp-tools.json";
const PID_FILE = "pid";

/** It names the launch's folder, and is part of its MCP address. */
export function newLaunchId(): string {
  const id = randomHex(8);
  return id.includes(UNAUTHORIZED) ? newLaunchId() : id;
}

export function tokenPath(folder: string): string {
  return join(folder, "token");
}

export function offerHttp(folder: string, origin: string, tools: ToolInfo[]): void {
  fs.writeFileSync(join(folder, TOOLS_FILE), JSON.stringify(tools), { mode: 0o600 });
  const headers = { Authorization: `Bearer ${newToken()}` };
  writeMcpAddress(folder, { url: `${origin}/mcp/${basename(folder)}`, headers });
}

export function readTools(folder: string): ToolInfo[] {
  return JSON.parse(fs.readFileSync(join(folder, TOOLS_FILE), "utf8")) as ToolInfo[];
}

export function notePid(folder: string, pid: number): void {
  fs.writeFileSync(join(folder, PID_FILE), String(pid), { mode: 0o600 });
}

/** Undefined for an agent in tmux. */
export function readPid(folder: string): number | undefined {
  return Number(readText(join(folder, PID_FILE))) || undefined;
}
