import { z } from "zod";

/** A tool as the MCP server lists it. */
export const ToolInfo = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: z.looseObject({ type: z.literal("object") }).describe("JSON Schema"),
  readOnly: z.boolean().optional(),
  fromHost: z.boolean().optional().describe("Its handler runs in the program that started the run"),
});
export type ToolInfo = z.infer<typeof ToolInfo>;

/** What the model is told. A failure is a reply too, so that the model can fix its call. */
export const ToolReply = z.object({ text: z.string(), isError: z.boolean().optional() });
export type ToolReply = z.infer<typeof ToolReply>;

export const McpReply = ToolReply.extend({ structured: z.record(z.string(), z.unknown()).optional() });
export type McpReply = z.infer<typeof McpReply>;

export const ToolCallBody = z.object({
  input: z.record(z.string(), z.unknown()),
  byHand: z
    .object({
      adapter: z.string(),
      pid: z.number().describe("The agent's process"),
      cwd: z.string(),
      meta: z.record(z.string(), z.unknown()).optional().describe("The call's `_meta`"),
    })
    .optional()
    .describe("The caller is an agent started by hand"),
  bridge: z
    .object({
      id: z.string().describe("The same for every call of one MCP client"),
      variables: z.array(z.string()).describe("The names of those that are set, which tell the calling agent"),
    })
    .optional(),
});
export type ToolCallBody = z.infer<typeof ToolCallBody>;
