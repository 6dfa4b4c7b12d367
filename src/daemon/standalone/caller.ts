import { ADAPTERS } from "../../agents/registry.ts";
import { callingAgent } from "../../core/tools/calling-agent.ts";
import type { Env } from "../../platform/home.ts";

/** The variable that shows this environment to be an agent's shell, if one does. Needs no daemon. */
export function agentVariableIn(env: Partial<Env>): string | undefined {
  return callingAgent(ADAPTERS, env)?.variables?.signature.variable;
}
