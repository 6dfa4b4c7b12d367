import type { BranchStatus, Distance } from "./branch.ts";
import type { PullRequestSummary } from "./pull-request.ts";

const REVIEWS = { approved: "approved", "changes-requested": "changes requested" };

export function describeDistance({ name, ahead, behind }: Distance): string {
  if (ahead > 0 && behind > 0) return `${ahead} ahead of ${name}, ${behind} behind`;
  if (ahead > 0) return `${ahead} ahead of ${name}`;
  return behind > 0 ? `${behind} behind ${name}` : `even with ${name}`;
}

/** Where a branch stands against its upstream and its base. */
export function describeBranch({ branch, upstream, base, remote }: BranchStatus): string[] {
  const isOwn = remote !== undefined && upstream?.name === `${remote}/${branch}`;
  const isBase = base?.name === upstream?.name;
  // The branch's own name is shown beside this.
  const pushed = upstream && isOwn && !isBase ? { ...upstream, name: remote } : upstream;
  const distances = [pushed, isBase || base?.name === branch ? undefined : base];
  const isNew = remote !== undefined && !isOwn;
  return [...(isNew ? ["not pushed"] : []), ...distances.flatMap((one) => (one ? describeDistance(one) : []))];
}

export function nameState({ state, isDraft }: PullRequestSummary): string {
  return state === "open" && isDraft ? "draft" : state;
}

/** What an open one waits for. */
export function describeProgress({ state, counts, review, hasConflicts }: PullRequestSummary): string[] {
  if (state !== "open") return [];
  const { comments, ...checks } = counts;
  const [how, count] = (["failed", "pending", "cancelled", "passed"] as const)
    .map((key) => [key, checks[key]] as const)
    .find(([, number]) => number > 0) ?? ["passed", 0];
  return [
    count > 0 && `${count} ${count === 1 ? "check" : "checks"} ${how}`,
    review && REVIEWS[review],
    hasConflicts && "has conflicts",
    comments > 0 && `${comments} ${comments === 1 ? "comment" : "comments"}`,
  ].flatMap((fact) => fact || []);
}
