import { z } from "zod";
import { ChangesQuery } from "./changes.ts";
import { ClientId, Started, StartBody } from "./session.ts";

export const Review = z
  .object({
    sessionId: z.string().describe("The reviewer's session, which names the review too"),
    reviewOf: z.string().describe("The session whose work is reviewed"),
    adapter: z.string(),
    account: z.string().optional(),
    subject: z.enum(["reply", "diff"]),
    afterItem: z.string().optional().describe("The item of the reviewed session's timeline that its mark follows"),
    instructions: z.string().optional(),
    createdAt: z.number(),
    state: z.enum(["working", "waiting", "done", "failed", "stopped"]).describe("`waiting`: on a request"),
    findings: z.string().optional().describe("The reviewer's newest reply"),
    reason: z.string().optional().describe("Why it failed or stopped"),
    sent: z.boolean().describe("These findings were sent back"),
  })
  .meta({ id: "Review" });
export type Review = z.infer<typeof Review>;

export const ReviewBody = StartBody.pick({ account: true, model: true, effort: true, env: true }).extend({
  id: ClientId.optional().describe("The same id again gives the same review"),
  adapter: z.string().optional().describe("Default: an agent other than the session's own, if there is one"),
  subject: Review.shape.subject.default("diff"),
  item: z.string().optional().describe("For a reply: its item. Default: the newest"),
  base: ChangesQuery.shape.base.describe("For a diff. Default: a task's base, else the last commit"),
  instructions: z.string().max(20_000).optional(),
  sendBack: z
    .boolean()
    .optional()
    .describe("Send the findings as soon as they are there; to the agent that asks, if one does"),
});
export type ReviewBody = z.input<typeof ReviewBody>;

export const StartedReview = Review.extend(Started.pick({ announcement: true }).shape);
export type StartedReview = z.infer<typeof StartedReview>;
