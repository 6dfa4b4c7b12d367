import fs from "node:fs";
import { poll } from "../../platform/async.ts";
import { listFolder } from "../../platform/files.ts";
import { findHome } from "../../platform/home.ts";
import type { Home } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Api } from "../api/api.ts";
import { localApi } from "../api/local.ts";
import { ensureDaemon, isRunning } from "../api/start.ts";
import { note, wrap } from "./output.ts";

const PATIENCE_MS = 30_000;

/** The daemon, started if it is not running. */
export function connect(home: Home = findHome()): Promise<Api> {
  return ensureDaemon(home, tellOfDamage);
}

async function tellOfDamage(api: Api): Promise<void> {
  const { warning } = await api.daemon();
  if (warning) note(wrap(warning));
}

/** Says whether it was running. A service stays installed, and makes no more tries until it is started again. */
export async function stopDaemon(home: Home, all: boolean): Promise<boolean> {
  const wasRunning = await isRunning(localApi(home));
  if (wasRunning) await localApi(home).stopDaemon(all);
  if (wasRunning && !(await poll(() => !fs.existsSync(home.socket), PATIENCE_MS)))
    throw new CodeTapError("internal", `CodeTap did not stop. See ${home.log}.`);
  const { installedService } = await import("../../platform/service/service.ts");
  // Until the manager has seen the end, it would ignore a start. If it is out of reach, the next start goes round it.
  await installedService(home)
    ?.stop()
    .catch(() => undefined);
  return wasRunning;
}

/** A sentence to add after a stop, if there are any. */
export function agentsLeft(home: Home): string {
  const live = listFolder(home.launches).length;
  return live > 0 ? ` Agents left running: ${live}. \`codetap stop --all\` ends them.` : "";
}

/** For the commands that work with no daemon to refuse an agent's token. */
export function refuseAgent(action: string): void {
  if (process.env.CODETAP_LAUNCH) throw new CodeTapError("forbidden", `An agent cannot ${action}. Ask the user to.`);
}

/**
 * Also refuses an agent that was started by hand. Its shell's variables show that, and the daemon knows those that it
 * follows.
 */
export async function refuseAnyAgent(home: Home, action: string): Promise<void> {
  refuseAgent(action);
  const variable = (await import("../../daemon/standalone/caller.ts")).agentVariableIn(process.env);
  if (variable) {
    const fix = `Ask the user to, in a terminal where ${variable} is not set.`;
    throw new CodeTapError("forbidden", `An agent cannot ${action}. ${fix}`);
  }
  // Any call that is the user's alone will do.
  await localApi(home)
    .devices()
    .catch((error: unknown) => {
      if (error instanceof CodeTapError && error.code === "forbidden") throw error;
    });
}
