import { ADAPTERS } from "../adapters/registry.ts";
import { callingAgent } from "../sessions/calling-agent.ts";
import type { Env } from "../system/home.ts";

/** The variable that shows this environment to be an agent's shell, if one does. Needs no daemon. */
export function agentVariableIn(env: Partial<Env>): string | undefined {
  return callingAgent(ADAPTERS, env)?.variables?.signature.variable;
}
