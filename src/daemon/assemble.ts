import { ADAPTERS } from "../adapters/registry.ts";
import { CodeTapError } from "../protocol/errors.ts";
import { Agents } from "../sessions/agents.ts";
import type { Core } from "../sessions/core.ts";
import { Environments } from "../sessions/environment.ts";
import { Hub } from "../sessions/hub.ts";
import { Inbox } from "../sessions/inbox.ts";
import { Outbox } from "../sessions/outbox.ts";
import { Providers } from "../sessions/providers.ts";
import { Records } from "../sessions/records.ts";
import { Toolbox } from "../sessions/toolbox.ts";
import { openStore } from "../store/store.ts";
import type { Config } from "../system/config.ts";
import type { Env, Home } from "../system/home.ts";
import type { Log } from "../system/log.ts";
import { findExecutable, installCommand } from "../system/programs.ts";
import { Tmux } from "../terminal/tmux.ts";

const REQUEST_MEMORY_MS = 30 * 24 * 3600_000;

export function findAgents(home: Home, config: Config, env: Env): Pick<Core, "agents" | "environments"> {
  const environments = new Environments(env, config.env, ADAPTERS);
  return { agents: new Agents(ADAPTERS, config, home, environments), environments };
}

export function findCurl(env: Env): string {
  const curl = findExecutable("curl", env.PATH);
  if (curl) return curl;
  throw new CodeTapError(
    "unavailable",
    `curl was not found, and the agents' hooks need it. Install it: ${installCommand("curl")}`,
  );
}

/** Checks what the machine must have before it opens anything. */
export async function assembleCore(home: Home, config: Config, env: Env, log: Log): Promise<Core> {
  const { agents, environments } = findAgents(home, config, env);
  // The login shell is asked only when our own PATH is not enough.
  const toolEnv = ["tmux", "curl"].every((name) => findExecutable(name, env.PATH)) ? env : await environments.recent();
  const tmux = await Tmux.find(home, toolEnv);
  const curl = findCurl(toolEnv);
  const store = openStore(home.database);
  store.requests.forgetBefore(Date.now() - REQUEST_MEMORY_MS);
  const hub = new Hub();
  const records = new Records(store.sessions, agents, hub);
  const inbox = new Inbox(store.requests, hub);
  return {
    ...{ home, config, log, store, tmux, curl, hub, agents, environments },
    records,
    outbox: new Outbox(store.messages, hub),
    inbox,
    providers: new Providers(home, records, inbox, hub),
    toolbox: new Toolbox(),
  };
}
