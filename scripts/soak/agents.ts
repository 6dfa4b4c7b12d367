import { AGENTS, EXTRA_AGENTS, type NamedAgent } from "../../test/support/agents.ts";

/** Each has a lane of messages, and its share of the tasks and the restores. */
export const SOAKED: NamedAgent[] = [...EXTRA_AGENTS, ...AGENTS];
