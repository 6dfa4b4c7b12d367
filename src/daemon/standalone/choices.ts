import { defaultConfig, loadConfig } from "../../platform/config.ts";
import type { Env, Home } from "../../platform/home.ts";
import { findAgents } from "../assemble.ts";

/** For completions: the values of the flags that only the adapters know. */
export function flagChoices(home: Home, env: Env): Record<string, string[]> {
  let agents = findAgents(home, defaultConfig(), env).agents;
  try {
    agents = findAgents(home, loadConfig(home, env), env).agents;
  } catch {
    // A shell's profile asks for this, and must not fail over a mistake in the config.
  }
  const adapters = agents.offered(env);
  return {
    "--adapter": adapters.map(({ id }) => id),
    "--mode": [...new Set(adapters.flatMap(({ capabilities }) => capabilities.modes))],
  };
}
