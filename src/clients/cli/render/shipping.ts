import type { BranchStatus } from "../../../protocol/branch.ts";
import type { PullRequest, PullRequestCheck, PullRequestSummary } from "../../../protocol/pull-request.ts";
import { describeBranch, describeProgress, nameState } from "../../../protocol/shipping-text.ts";
import { plainText } from "../../../protocol/text.ts";
import { age, indent, style } from "../output.ts";

const LOG_LINES = 20;

export function renderBranch(status: BranchStatus): string {
  const { branch, commit, hasUncommitted, pushProblem } = status;
  const name = plainText(branch ?? `HEAD at ${commit?.slice(0, 7)}`);
  const facts = plainText(describeBranch(status).join("; "));
  return [
    `${style("bold", name)}${facts && `: ${facts}`}`,
    hasUncommitted && "Some changes are not committed, and a push leaves them out.",
    pushProblem && plainText(pushProblem),
  ]
    .filter(Boolean)
    .join("\n");
}

export function pullRequestLine(pullRequest: PullRequestSummary): string {
  return [`#${pullRequest.number} ${nameState(pullRequest)}`, ...describeProgress(pullRequest)].join(", ");
}

export function renderPullRequest(pullRequest: PullRequest): string {
  const { url, title, state, problem, checks, comments } = pullRequest;
  const head = [title && style("bold", title), plainText(url), pullRequestLine(pullRequest), plainText(problem ?? "")];
  const said = comments.map(({ id, author, place, at, text, isSent }) => {
    const facts = [plainText(author), place, `${age(at)} ago`, isSent && "sent"].filter(Boolean).join(", ");
    return `${style("dim", id)}  ${facts}\n${indent(text)}`;
  });
  const details = state === "open" ? [checks.map(renderCheck).join("\n"), ...said] : [];
  return [head.filter(Boolean).join("\n"), ...details].filter(Boolean).join("\n\n");
}

function renderCheck({ id, name, state, log = "", isSent }: PullRequestCheck): string {
  if (state === "passed") return `${style("green", "✓")} ${name}`;
  if (state !== "failed") return `· ${name} ${style("dim", `(${state})`)}`;
  const lines = log.split("\n").filter(Boolean).slice(-LOG_LINES);
  const head = `${style("red", "✗")} ${name}  ${style("dim", isSent ? `${id}, sent` : id)}`;
  return [head, ...lines.map((line) => style("dim", `  ${line}`))].join("\n");
}
