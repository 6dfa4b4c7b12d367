import type { PullRequestBody, PushBranchBody } from "../../protocol/branch.ts";
import type { FeedbackBody } from "../../protocol/pull-request.ts";
import type { Call } from "./call.ts";

/** The branch that a session's folder is on. */
export const branchApi = (call: Call) => ({
  status: (id: string) => call("GET /api/sessions/:id/branch", { params: { id } }),
  create: (id: string, name: string) => call("POST /api/sessions/:id/branch", { params: { id }, body: { name } }),
  fetch: (id: string) => call("POST /api/sessions/:id/branch/fetch", { params: { id } }),
  push: (id: string, body: PushBranchBody = {}) => call("POST /api/sessions/:id/branch/push", { params: { id }, body }),
});

/** The pull requests of a session or a task. */
export const pullRequestsApi = (call: Call) => ({
  list: (id: string) => call("GET /api/sessions/:id/pull-requests", { params: { id } }),
  open: (id: string, body: PullRequestBody = {}) =>
    call("POST /api/sessions/:id/pull-requests", { params: { id }, body }),
  refresh: (id: string) => call("POST /api/sessions/:id/pull-requests/refresh", { params: { id } }),
  send: (id: string, number: number, body: FeedbackBody) =>
    call("POST /api/sessions/:id/pull-requests/:number/send", { params: { id, number }, body }),
});
