import { FACTS } from "./facts.ts";

/** One of our MCP tools, by the name that this agent gives it. */
export function toolName(agent: keyof typeof FACTS, name: string): string {
  return FACTS[agent].mcpTool("codetap", name);
}

/** The prompt that makes the scripted model call it. */
export function callTool(agent: keyof typeof FACTS, name: string, input: object = {}): string {
  return `call:${toolName(agent, name)} ${JSON.stringify(input)}`;
}
