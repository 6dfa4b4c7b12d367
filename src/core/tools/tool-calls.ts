import { CodeTapError } from "../../protocol/errors.ts";
import type { McpReply, ToolCallBody } from "../../protocol/tools.ts";
import type { Parts } from "../parts.ts";
import { agentOfVariables } from "./calling-agent.ts";
import type { Caller } from "./toolbox.ts";

/** Finds the caller's folder and agent, and replies in the form that agent takes. A refusal is a reply too. */
export async function callTool(
  { agents, records, toolbox }: Parts,
  name: string,
  { input, byHand, bridge }: ToolCallBody,
  { sessionId, signal }: Pick<Caller, "sessionId" | "signal">,
): Promise<McpReply> {
  const { cwd, adapter } = (sessionId ? records.get(sessionId) : byHand) ?? {};
  const structured = adapter && agents.adapter(adapter).mcpInstall?.needsStructured ? {} : undefined;
  const calling = adapter ?? agentOfVariables(agents.adapters, bridge?.variables ?? [])?.id;
  try {
    return { ...(await toolbox.call(name, input, { sessionId, cwd, adapter: calling, bridge, signal })), structured };
  } catch (error) {
    if (error instanceof CodeTapError) return { text: error.message, isError: true };
    throw error;
  }
}
