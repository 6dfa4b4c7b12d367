import type { UseQueryResult } from "@tanstack/react-query";
import type { BranchStatus } from "../../../protocol/branch.ts";
import type { PullRequest } from "../../../protocol/pull-request.ts";
import { PRESENT, useApiQuery } from "../connection/queries.ts";

/** The branch is fetched again whenever the session's files are. */
export function useBranch(sessionId: string): UseQueryResult<BranchStatus> {
  const options = { ...PRESENT, refetchOnWindowFocus: true };
  return useApiQuery(["files", sessionId, "branch"], (api) => api.branch.status(sessionId), options);
}

/** The session's open pull requests, and its newest one in any state. */
export function usePullRequests(sessionId: string): PullRequest[] {
  const { data = [] } = useApiQuery(["pull-requests", sessionId], (api) => api.pullRequests.list(sessionId), PRESENT);
  return data.filter(({ state }, index) => index === 0 || state === "open");
}
