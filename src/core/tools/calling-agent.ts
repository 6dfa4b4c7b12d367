import type { Adapter } from "../../agents/adapter.ts";
import { namesSet } from "../../platform/home.ts";
import type { Env } from "../../platform/home.ts";

/**
 * Stands for the session of an agent that was started by hand and is not followed. Such agents cannot be told apart, so
 * they share it: it is the parent of all that they start.
 */
export const UNFOLLOWED = "unfollowed";

/** The agent in whose shell a command runs. Give it the environment before the markers are taken out. */
export function callingAgent(adapters: readonly Adapter[], env: Partial<Env>): Adapter | undefined {
  return agentOfVariables(adapters, namesSet(env));
}

export function agentOfVariables(adapters: readonly Adapter[], names: string[]): Adapter | undefined {
  const rank = ({ variables }: Adapter): number => variables?.signature.rank ?? 0;
  return adapters
    .filter(({ variables }) => variables && names.includes(variables.signature.variable))
    .toSorted((a, b) => rank(b) - rank(a))[0];
}
