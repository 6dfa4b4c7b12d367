import { z } from "zod";
import { ToolCall } from "./item.ts";

export const RequestOption = z.object({
  id: z.string(),
  label: z.string(),
  text: z
    .enum(["optional", "required"])
    .optional()
    .describe("The answer takes the user's words: a reason, or feedback"),
  covers: z
    .string()
    .optional()
    .describe("What the agent may then do without asking, for an answer that grants more than this one request"),
});
export type RequestOption = z.infer<typeof RequestOption>;

export const Question = z.object({
  text: z.string(),
  header: z.string().optional(),
  choices: z.array(z.object({ label: z.string(), description: z.string().optional() })),
  multiple: z.boolean(),
  freeText: z.boolean(),
});
export type Question = z.infer<typeof Question>;

/**
 * Option ids by kind. An approval: `allow`, `deny`, and `allow-session` where the agent has it. A question: `submit`,
 * `cancel`. A plan: `approve`, `revise`, and `approve-edits` where the agent has it. A dialog: the screen's own, or none.
 */
export const OpenRequest = z
  .object({
    id: z.string(),
    sessionId: z.string(),
    kind: z.enum(["approval", "question", "plan", "dialog"]),
    title: z.string(),
    text: z.string().optional().describe("An approval's reason, a plan's Markdown, or what a dialog says"),
    tool: ToolCall.optional().describe("What an approval would run or change, whole"),
    questions: z.array(Question).optional(),
    subagent: z.string().optional().describe("The subagent that asks"),
    turnId: z.string().optional().describe("The failed turn that CodeTap itself asks about"),
    isOptional: z.literal(true).optional().describe("With no answer, its first option is what happens"),
    options: z.array(RequestOption),
    since: z.number(),
  })
  .meta({ id: "Request" });
export type OpenRequest = z.infer<typeof OpenRequest>;

export const Answer = z.object({
  option: z.string().min(1),
  text: z.string().max(100_000).optional(),
  answers: z
    .array(z.object({ choices: z.array(z.string()), text: z.string().max(100_000).optional() }))
    .optional()
    .describe("For `submit`: one entry per question, with the chosen labels and any free text"),
});
export type Answer = z.infer<typeof Answer>;
