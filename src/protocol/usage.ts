import { z } from "zod";
import { Project } from "./session.ts";

export const LimitWindow = z.object({
  minutes: z.number().describe("How long the window is: 300 for five hours, 10080 for a week"),
  usedPercent: z.number().describe("0 once its reset has passed"),
  resetsAt: z.number().nullable().describe("Null once it has passed, or if the agent does not say"),
});
export type LimitWindow = z.infer<typeof LimitWindow>;

/** What is known of the plan of one account of one agent. */
export const Limit = z
  .object({
    adapter: z.string(),
    account: z.string().describe("`default` for the agent's own sign-in"),
    windows: z.array(LimitWindow).describe("Shortest first. Empty if the agent has given no figure"),
    reportedAt: z.number().optional().describe("When the agent gave these figures"),
    reached: z
      .object({ at: z.number(), resetsAt: z.number().nullable() })
      .optional()
      .describe("A turn met the limit, and none has got through since"),
    note: z.string().optional().describe("Why there is no figure"),
  })
  .meta({ id: "Limit" });
export type Limit = z.infer<typeof Limit>;

/** The replies of one model of one agent, in one project, on one day. */
export const UsageDay = z
  .object({
    date: z.string().describe("YYYY-MM-DD, in the report's time zone"),
    project: Project,
    adapter: z.string(),
    model: z.string().nullable(),
    inputTokens: z.number().describe("All that the model read, the cached ones among them"),
    cachedInputTokens: z.number(),
    outputTokens: z.number().describe("With its thinking"),
    totalTokens: z.number(),
    costUsd: z.number().optional().describe("Only what the agent itself has reported"),
  })
  .meta({ id: "UsageDay" });
export type UsageDay = z.infer<typeof UsageDay>;

export const UsageReport = z.object({
  limits: z.array(Limit),
  days: z.array(UsageDay).describe("Oldest first. A day with no reply has no entry"),
  from: z.string().describe("The first date that is covered"),
  to: z.string().describe("Today"),
  timeZone: z.string(),
  counting: z.boolean().describe("True while saved conversations are still being counted"),
});
export type UsageReport = z.infer<typeof UsageReport>;
