import { ADAPTERS } from "../agents/registry.ts";

/** For completions: the values of the flags that only the adapters know. */
export const FLAG_CHOICES: Record<string, string[]> = {
  "--adapter": ADAPTERS.map(({ id }) => id),
  "--mode": [...new Set(ADAPTERS.flatMap(({ capabilities }) => capabilities.modes))],
};
