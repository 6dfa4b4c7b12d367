import { adapterForCommand, ADAPTERS } from "../agents/registry.ts";
import { Agents } from "../core/agents/agents.ts";
import type { Surroundings } from "../core/core.ts";
import { Environments } from "../core/environment/environment.ts";
import { byHandHost } from "../core/hosts/by-hand.ts";
import { processHost } from "../core/hosts/process.ts";
import { terminalHost } from "../core/hosts/terminal.ts";
import { systemClock } from "../platform/clock.ts";
import type { Config } from "../platform/config-file.ts";
import type { Env, Home } from "../platform/home.ts";
import type { Log } from "../platform/log.ts";
import { findExecutable, installCommand } from "../platform/programs.ts";
import { Database } from "../platform/sqlite/database.ts";
import { keepSpare } from "../platform/sqlite/spare.ts";
import { Tmux } from "../platform/tmux/tmux.ts";
import { CodeTapError } from "../protocol/errors.ts";

export function findAgents(home: Home, config: Config, env: Env): Pick<Surroundings, "agents" | "environments"> {
  const environments = new Environments(env, config.env, ADAPTERS);
  return { agents: new Agents(ADAPTERS, config, home, environments, adapterForCommand), environments };
}

export function findCurl(env: Env): string {
  const curl = findExecutable("curl", env.PATH);
  if (curl) return curl;
  throw new CodeTapError(
    "unavailable",
    `curl was not found, and the agents' hooks need it. Install it: ${installCommand("curl")}`,
  );
}

/** The real agents, hosts and clock. It checks what the machine must have before it opens anything. */
export async function findSurroundings(
  home: Home,
  config: Config,
  env: Env,
  log: Log,
): Promise<Surroundings & { tmux: Tmux }> {
  const { agents, environments } = findAgents(home, config, env);
  // The login shell is asked only when our own PATH is not enough.
  const toolEnv = ["tmux", "curl"].every((name) => findExecutable(name, env.PATH)) ? env : await environments.recent();
  const tmux = await Tmux.find(home, toolEnv);
  const curl = findCurl(toolEnv);
  const db = new Database(home.database);
  await keepSpare(db, home.spare, (err) => log.warn({ err }, "The database has no spare copy for now"));
  const hosts = { terminal: terminalHost(tmux), process: processHost(), byHand: byHandHost };
  return {
    home,
    config,
    log,
    agents,
    environments,
    tmux,
    curl,
    hosts,
    clock: systemClock,
    db,
  };
}
