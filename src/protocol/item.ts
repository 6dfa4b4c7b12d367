import { z } from "zod";

export const ToolCategory = z.enum([
  "shell",
  "read",
  "edit",
  "write",
  "search",
  "web",
  "todo",
  "mcp",
  "subagent",
  "question",
  "plan",
  "other",
]);
export type ToolCategory = z.infer<typeof ToolCategory>;

/** What a tool call does. A timeline row and an approval show it the same way. */
export const ToolCall = z.object({
  name: z.string().describe("The agent's own name for the tool"),
  category: ToolCategory,
  summary: z.string().describe("One line: the command, file or query"),
  input: z.string().optional().describe("The whole command, or the arguments as JSON"),
  diff: z.string().optional().describe("Unified hunks; a `+++ PATH` line starts each of several files"),
  added: z.number().optional(),
  removed: z.number().optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

const common = {
  id: z.string(),
  at: z.number().optional().describe("Milliseconds since 1970"),
  provisional: z.boolean().optional().describe("Not in the agent's file yet; the saved item replaces it"),
  images: z.number().optional().describe("How many pictures it has"),
  place: z.string().optional().describe("Where its pictures, its whole text or its subagent's steps are found"),
};

export const TextItem = z.object({
  ...common,
  kind: z.enum(["user", "assistant", "thinking"]),
  text: z.string(),
  interrupted: z.literal(true).optional().describe("The reply was stopped before its end"),
  fromScreen: z.boolean().optional().describe("Provisional, and read from the agent's screen: its markup may differ"),
});
export type TextItem = z.infer<typeof TextItem>;

export const NoticeItem = z.object({
  ...common,
  kind: z.literal("notice"),
  level: z.enum(["info", "error"]),
  text: z.string(),
  isDivider: z.literal(true).optional().describe("The session moved to another agent or account here"),
});
export type NoticeItem = z.infer<typeof NoticeItem>;

export const ToolItem = ToolCall.extend({
  ...common,
  kind: z.literal("tool"),
  status: z.enum(["running", "done", "failed", "denied", "cancelled"]),
  output: z.string().optional(),
  answers: z
    .array(z.object({ question: z.string(), text: z.string() }))
    .optional()
    .describe("What the user answered to a question. It is empty if they gave no answer"),
  reason: z.string().optional().describe("The user's own words for a denial, or their feedback on a plan"),
  truncated: z.boolean().optional().describe("The input, diff or output is longer than shown"),
});
export type ToolItem = z.infer<typeof ToolItem>;

export const Item = z.discriminatedUnion("kind", [TextItem, NoticeItem, ToolItem]).meta({ id: "Item" });
export type Item = z.infer<typeof Item>;

export const Timeline = z.object({
  items: z.array(Item).describe("Oldest first"),
  before: z.string().nullable().describe("Cursor of the page before this one; null at the start"),
  unknown: z.array(z.string()).optional().describe("Types of record near this page that were left out as unknown"),
  after: z.string().optional().describe("Cursor of the page after this one, if this one does not reach the end"),
});
export type Timeline = z.infer<typeof Timeline>;
