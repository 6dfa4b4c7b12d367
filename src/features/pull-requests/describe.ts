import type { PullRequest, PullRequestCheck, PullRequestSummary } from "../../protocol/pull-request.ts";
import { addressOf } from "./gh.ts";
import type { PullRequestRecord } from "./table.ts";

/** The events that the user is told of, the most urgent first. */
export type Happening = "merged" | "closed" | "failed" | "changes-requested" | "approved" | "commented" | "passed";

export function summaryOf(record: PullRequestRecord): PullRequestSummary {
  const { url, state, isDraft, hasConflicts, review, problem, checks, comments } = record;
  const count = (wanted: PullRequestCheck["state"]): number => checks.filter((one) => one.state === wanted).length;
  const counts = {
    passed: count("passed"),
    failed: count("failed"),
    pending: count("pending"),
    cancelled: count("cancelled"),
    comments: comments.length,
  };
  return { url, number: addressOf(url)?.number ?? 0, state, isDraft, hasConflicts, review, counts, problem };
}

export function describe(record: PullRequestRecord): PullRequest {
  const { title, branch, base, head, checkedAt, sent } = record;
  const checks = record.checks.map(({ job: _job, logTries: _tries, ...check }) => check);
  const comments = record.comments.map(({ key: _key, isOwn: _isOwn, ...comment }) => comment);
  const marked = <Item extends { id: string }>(item: Item): Item => ({ ...item, isSent: sent.includes(item.id) });
  return {
    ...summaryOf(record),
    title,
    branch,
    base,
    head,
    checkedAt,
    checks: checks.map(marked),
    comments: comments.map(marked),
  };
}

export function whatHappened(before: PullRequestRecord, now: PullRequestRecord): Happening | undefined {
  if (now.state !== "open") return before.state === now.state ? undefined : now.state;
  const failedBefore = before.checks.filter(({ state }) => state === "failed").map(({ id }) => id);
  if (now.checks.some(({ id, state }) => state === "failed" && !failedBefore.includes(id))) return "failed";
  if (now.review && now.review !== before.review) return now.review;
  if (now.comments.some(({ key, isOwn }) => !isOwn && !before.comments.some((old) => old.key === key)))
    return "commented";
  return isGreen(now) && !(isGreen(before) && before.head === now.head) ? "passed" : undefined;
}

function isGreen({ checks }: PullRequestRecord): boolean {
  const ran = checks.filter(({ state }) => state !== "skipped");
  return ran.length > 0 && ran.every(({ state }) => state === "passed");
}
