import { z } from "zod";
import { ClientId } from "./session.ts";

/** It holds nobody's text, so an agent may see it. */
export const PullRequestSummary = z
  .object({
    url: z.string(),
    number: z.number(),
    state: z.enum(["open", "merged", "closed"]),
    isDraft: z.boolean().optional(),
    hasConflicts: z.boolean().optional(),
    review: z.enum(["approved", "changes-requested"]).optional(),
    counts: z.object({
      passed: z.number(),
      failed: z.number(),
      pending: z.number(),
      cancelled: z.number(),
      comments: z.number(),
    }),
    problem: z.string().optional().describe("Why gh could not tell its present state, and the fix"),
  })
  .meta({ id: "PullRequestSummary" });
export type PullRequestSummary = z.infer<typeof PullRequestSummary>;

export const PullRequestCheck = z.object({
  id: z.string().describe("It differs for each commit, and stays when the check runs again"),
  name: z.string(),
  state: z.enum(["pending", "passed", "failed", "cancelled", "skipped"]),
  url: z.string().optional(),
  log: z.string().optional().describe("Of one that failed: the end of its log, else what it reported"),
  isSent: z.boolean().optional().describe("It has gone to the agent"),
});
export type PullRequestCheck = z.infer<typeof PullRequestCheck>;

export const PullRequestComment = z.object({
  id: z.string().describe("It changes when the comment is edited"),
  author: z.string(),
  text: z.string(),
  place: z.string().optional().describe("The file and line that it is about"),
  at: z.number(),
  isSent: PullRequestCheck.shape.isSent,
});
export type PullRequestComment = z.infer<typeof PullRequestComment>;

export const PullRequest = PullRequestSummary.extend({
  title: z.string().optional(),
  branch: z.string().optional(),
  base: z.string().optional(),
  head: z.string().optional().describe("Its last commit"),
  checks: z.array(PullRequestCheck),
  comments: z.array(PullRequestComment).describe("Oldest first, without those that are resolved or hidden"),
  checkedAt: z.number().optional().describe("When GitHub last answered"),
}).meta({ id: "PullRequest" });
export type PullRequest = z.infer<typeof PullRequest>;

export const PullRequestText = z.object({
  title: z.string().max(256).regex(/\S/, "must not be empty").optional(),
  body: z.string().max(60_000).optional(),
  draft: z.boolean().optional(),
});
export type PullRequestText = z.infer<typeof PullRequestText>;

export const FeedbackBody = z.object({
  items: z.array(z.string().max(100)).min(1).max(1000).describe("The ids of comments and of failed checks"),
  id: ClientId.optional().describe("The message's id; the same id again changes nothing"),
});
export type FeedbackBody = z.infer<typeof FeedbackBody>;
