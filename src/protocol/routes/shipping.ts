import { z } from "zod";
import { BranchStatus, NewBranchBody, PullRequestBody, PushBranchBody } from "../branch.ts";
import { FeedbackBody, PullRequest } from "../pull-request.ts";
import { USER } from "./route.ts";
import type { Table } from "./route.ts";

export const SHIPPING_ROUTES = {
  "GET /api/sessions/:id/branch": {
    summary: "The branch of a session's folder, and how far it is ahead and behind",
    takes: USER,
    reply: BranchStatus,
  },
  "POST /api/sessions/:id/branch": {
    summary: "Go on in a new branch; the files stay as they are",
    takes: USER,
    body: NewBranchBody,
    reply: BranchStatus,
  },
  "POST /api/sessions/:id/branch/fetch": {
    summary: "Fetch the branch and its base from their remotes",
    takes: USER,
    reply: BranchStatus,
  },
  "POST /api/sessions/:id/branch/push": {
    summary: "Push the branch's commits, never with force",
    takes: USER,
    body: PushBranchBody,
    reply: BranchStatus,
  },
  "GET /api/sessions/:id/pull-requests": {
    summary: "Its pull requests as they were last seen, newest first",
    takes: USER,
    reply: z.array(PullRequest),
  },
  "POST /api/sessions/:id/pull-requests": {
    summary: "Push the branch, open a pull request unless it has one, and follow that",
    takes: USER,
    body: PullRequestBody,
    reply: PullRequest,
  },
  "POST /api/sessions/:id/pull-requests/refresh": {
    summary: "Ask GitHub now, also for one that was opened elsewhere or reopened",
    takes: USER,
    reply: z.array(PullRequest),
  },
  "POST /api/sessions/:id/pull-requests/:number/send": {
    summary: "Send comments and the logs of failed checks to the agent, as plain text",
    takes: USER,
    params: z.object({ number: z.coerce.number().int().min(1) }),
    body: FeedbackBody,
    reply: PullRequest,
  },
} satisfies Table;
