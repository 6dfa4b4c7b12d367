import { AGENTS, named, type NamedAgent } from "../../test/support/agents.ts";

/** Each has a lane of messages, and its share of the tasks. */
export const SOAKED: NamedAgent[] = [...AGENTS, named("opencode"), named("qwen")];
