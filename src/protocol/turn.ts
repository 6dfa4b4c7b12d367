import { z } from "zod";

export const Outcome = z.enum(["running", "completed", "failed", "interrupted", "limited", "refused"]);
export type Outcome = z.infer<typeof Outcome>;

export const ChangeSize = z.object({ files: z.number(), added: z.number(), removed: z.number() });
export type ChangeSize = z.infer<typeof ChangeSize>;

/** From a prompt to the agent's stop. */
export const Turn = z
  .object({
    id: z.string(),
    outcome: Outcome.describe("`limited`: a plan's limit was reached. `refused`: a hook blocked the prompt"),
    startedAt: z.number(),
    endedAt: z.number().optional(),
    messageId: z.string().optional().describe("The message that began it. One typed at the desk has none"),
    summary: z.string().optional().describe("The start of its last reply, on one line"),
    firstLine: z.string().optional().describe("The first line of prose in that reply, without Markdown"),
    question: z.string().optional().describe("The question in which that reply ends"),
    reason: z.string().optional().describe("Why it did not complete, in the agent's words where it gave any"),
    cause: z
      .enum(["signed_out", "denied", "agent_ended"])
      .optional()
      .describe("Its credential was refused, the user denied a tool call, or the agent's process ended"),
    resetsAt: z.number().optional().describe("When the limit ends, if the agent says so"),
    costUsd: z.number().optional().describe("By how much the session's cost rose in it, where the agent reports one"),
    changes: ChangeSize.optional().describe("The files and lines that it changed. Known a moment after its end"),
  })
  .meta({ id: "Turn" });
export type Turn = z.infer<typeof Turn>;

/** What a session does about the plan's limit that its last turn met. */
export const LimitWait = z
  .object({
    turnId: z.string().describe("The limited turn"),
    since: z.number(),
    until: z.number().optional().describe("When the work goes on. Without it, the user has to say so"),
    isRetry: z.literal(true).optional().describe("The agent named no reset, so `until` is only the next try"),
  })
  .meta({ id: "LimitWait" });
export type LimitWait = z.infer<typeof LimitWait>;
