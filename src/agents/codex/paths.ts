import { homedir } from "node:os";
import { join } from "node:path";
import type { Env } from "../../platform/home.ts";

export function codexHome(env: Env): string {
  return env.CODEX_HOME || join(env.HOME ?? homedir(), ".codex");
}

export function configPath(env: Env): string {
  return join(codexHome(env), "config.toml");
}

/** The socket of the daemon that every bare `codex` shares. */
export function sharedSocket(env: Env): string {
  return join(codexHome(env), "app-server-control", "app-server-control.sock");
}
