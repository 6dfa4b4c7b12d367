import { z } from "zod";
import { PullRequestText } from "./pull-request.ts";

const BranchName = z.string().regex(/^[^\0]{1,200}$/, "must name a branch");

export const Distance = z.object({
  name: z.string().describe("Such as `origin/main`"),
  ahead: z.number().describe("Commits that only the work has"),
  behind: z.number().describe("Commits that the work lacks, as of the last fetch"),
});
export type Distance = z.infer<typeof Distance>;

export const BranchStatus = z
  .object({
    branch: z.string().nullable().describe("Null if HEAD is detached"),
    commit: z.string().nullable().describe("Null before the first commit"),
    upstream: Distance.optional().describe("The branch of the same name on the remote, else the one that it tracks"),
    base: Distance.extend({ branch: z.string().describe("Without its remote") }).optional(),
    remote: z.string().optional().describe("Where a push goes"),
    isPushed: z.boolean().describe("The branch of the same name on that remote has every commit"),
    hasUncommitted: z.boolean(),
    pushProblem: z.string().optional().describe("Why nothing can be pushed, and the fix"),
    pullRequestProblem: z.string().optional().describe("Why no pull request can be opened, and the fix"),
    suggested: z.object({ title: z.string(), body: z.string() }).describe("For a pull request, from the commits"),
    taskId: z.string().optional().describe("The task whose worktree it is"),
  })
  .meta({ id: "BranchStatus" });
export type BranchStatus = z.infer<typeof BranchStatus>;

export const NewBranchBody = z.object({ name: BranchName });

export const PushBranchBody = z.object({
  seen: BranchStatus.pick({ branch: true, commit: true })
    .optional()
    .describe("From the branch's status. Nothing is pushed if either has changed"),
});
export type PushBranchBody = z.infer<typeof PushBranchBody>;

export const PullRequestBody = PushBranchBody.extend({
  ...PullRequestText.shape,
  base: BranchName.optional().describe("Default: the repository's default branch"),
});
export type PullRequestBody = z.infer<typeof PullRequestBody>;
