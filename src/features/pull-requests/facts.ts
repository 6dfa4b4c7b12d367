// Turns GitHub's answer into our terms.
import { sha256 } from "../../platform/secrets.ts";
import type { PullRequestCheck } from "../../protocol/pull-request.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import type { Answer, Context, Said } from "./query.ts";
import type { Check, Comment, Facts } from "./table.ts";

const LONGEST_TEXT = 10_000;
/** An agent would read these, and the user who sends them would not see them. */
const UNSEEN = /[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
const STATES = { OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const;
/** Any other is pending. That includes ACTION_REQUIRED, which waits for a person and is no fault of the code. */
const CHECK_STATES: Record<string, PullRequestCheck["state"]> = {
  SUCCESS: "passed",
  FAILURE: "failed",
  ERROR: "failed",
  TIMED_OUT: "failed",
  STARTUP_FAILURE: "failed",
  CANCELLED: "cancelled",
  STALE: "cancelled",
  SKIPPED: "skipped",
  NEUTRAL: "skipped",
};

export function factsOf(answer: Answer): Facts {
  return {
    state: STATES[answer.state],
    isDraft: answer.isDraft,
    hasConflicts: answer.mergeable === "CONFLICTING",
    review: reviewOf(answer),
    title: oneLine(answer.title, 256),
    branch: answer.headRefName,
    base: answer.baseRefName,
    head: answer.headRefOid,
    checks: checksOf(answer),
    comments: commentsOf(answer),
  };
}

export function visibleText(text: string): string {
  return plainText(text).replace(UNSEEN, "").trim();
}

/** GitHub has a decision only where the branch's rules ask for reviews. */
function reviewOf({ reviewDecision, reviews }: Answer): Facts["review"] {
  const verdicts = reviews.nodes.filter(({ state }) => state !== "COMMENTED" && state !== "PENDING");
  const latest = [...new Map(verdicts.map(({ author, state }) => [author?.login, state])).values()];
  const decisions = reviewDecision ? [reviewDecision] : latest;
  if (decisions.includes("CHANGES_REQUESTED")) return "changes-requested";
  return decisions.includes("APPROVED") ? "approved" : undefined;
}

/** A check that has run again is listed twice, and only its newest run counts. */
function checksOf({ contexts, headRefOid }: Answer): Check[] {
  const ageOf = (context: Context): number => (context.__typename === "CheckRun" && context.databaseId) || 0;
  const checks = contexts.toSorted((a, b) => ageOf(a) - ageOf(b)).map((context) => checkOf(context, headRefOid));
  return [...new Map(checks.map((check) => [check.id, check])).values()].toSorted((a, b) =>
    a.name.localeCompare(b.name),
  );
}

function checkOf(context: Context, head: string): Check {
  const build = (name: string, said: string | null, url: string | null, report: (string | null)[]): Check => {
    const state = CHECK_STATES[said ?? ""] ?? "pending";
    return {
      id: idOf(head, name),
      name: oneLine(visibleText(name), 200),
      state,
      url: url && /^https?:\/\/[!-~]+$/.test(url) ? url : undefined,
      log: state === "failed" ? shorten(report.filter(Boolean).join("\n")) : undefined,
    };
  };
  if (context.__typename === "StatusContext")
    return build(context.context, context.state, context.targetUrl, [context.description]);
  const { name, status, conclusion, detailsUrl, title, summary, databaseId, checkSuite } = context;
  const run = checkSuite.workflowRun;
  const fullName = run
    ? `${run.workflow.name} / ${name}${run.event === "pull_request" ? "" : ` (${run.event})`}`
    : name;
  const check = build(fullName, status === "COMPLETED" ? conclusion : status, detailsUrl, [title, summary]);
  // In GitHub Actions, a check run's id is its job's.
  return run && databaseId ? { ...check, log: undefined, job: databaseId } : check;
}

function commentsOf({ comments, reviews, reviewThreads }: Answer): Comment[] {
  const inline = reviewThreads.nodes
    .filter(({ isResolved }) => !isResolved)
    .flatMap(({ path, line, originalLine, comments: { nodes } }) => {
      const place = line ? `${path}:${line}` : originalLine ? `${path}:${originalLine}, in an earlier commit` : path;
      return nodes.flatMap((said) => commentOf(said, oneLine(visibleText(place), 500)));
    });
  const general = [...comments.nodes, ...reviews.nodes].flatMap((said) => commentOf(said));
  return [...general, ...inline].toSorted((a, b) => a.at - b.at);
}

/** A review that is pending is the user's own, and not yet submitted. */
function commentOf(said: Said, place?: string): Comment[] {
  const { id: key, body, author, createdAt, viewerDidAuthor: isOwn } = said;
  const text = shorten(body);
  if (!text || said.isMinimized || said.state === "PENDING") return [];
  return [
    { id: idOf(key, text), key, author: author?.login ?? "ghost", text, place, at: Date.parse(createdAt), isOwn },
  ];
}

function shorten(text: string): string {
  const visible = visibleText(text);
  return visible.length > LONGEST_TEXT ? `${visible.slice(0, LONGEST_TEXT).toWellFormed()}\n[…]` : visible;
}

function idOf(...parts: string[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 12);
}
