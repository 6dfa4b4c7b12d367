// Whether a launch reaches our MCP server over HTTP. If it cannot do so safely, its agent starts the bridge.
import fs from "node:fs";
import type { Env } from "../../platform/home.ts";
import type { Launch } from "../adapter.ts";
import { type McpAddress, readMcpAddress, removeMcpAddress } from "./mcp-address.ts";

export const SETS_PROXY = /(https?|all|no)_proxy|"proxy(Url)?"/i;

export interface HttpWiring extends McpAddress {
  /** The variables that keep the agent's calls from going through a proxy. */
  env: Env;
}

/**
 * Undefined if the launch must use the bridge. The choice lasts for the launch. The agents send even a call to loopback
 * through a proxy. We can exempt our address from a proxy in the environment, but not from one in the agent's own
 * settings, so pass `needsBridge` for that.
 */
export function chooseHttp({ folder, env }: Launch, needsBridge: boolean): HttpWiring | undefined {
  const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  // Programs disagree on whether `*` covers an address, and on what it means in a list.
  if (needsBridge || (hasProxy && [env.no_proxy, env.NO_PROXY].includes("*"))) removeMcpAddress(folder);
  const address = readMcpAddress(folder);
  return address && { ...address, env: hasProxy ? withoutProxy(address, env) : {} };
}

/**
 * The variables that exempt our address from a proxy. Programs disagree on which spelling wins, so each spelling keeps
 * its own list.
 */
export function withoutProxy({ url }: McpAddress, env: Env): Env {
  const { hostname } = new URL(url);
  const lists = { no_proxy: env.no_proxy || env.NO_PROXY, NO_PROXY: env.NO_PROXY || env.no_proxy };
  return Object.fromEntries(
    Object.entries(lists).map(([name, list]) => [name, list ? `${list},${hostname}` : hostname]),
  );
}

export function anyFileHas(paths: string[], pattern: RegExp): boolean {
  return paths.some((path) => {
    try {
      const stats = fs.statSync(path);
      // A password manager may serve the file as a pipe, and reading that would block.
      return stats.isFile() ? pattern.test(fs.readFileSync(path, "utf8")) : stats.isFIFO();
    } catch {
      return false;
    }
  });
}
