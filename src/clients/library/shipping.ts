import type { BranchStatus, PullRequestBody, PushBranchBody } from "../../protocol/branch.ts";
import type { FeedbackBody, PullRequest } from "../../protocol/pull-request.ts";

/** The branch that a session's folder is on. Each call gives its status afterwards. */
export interface Branch {
  status(id: string): Promise<BranchStatus>;
  /** Goes on in a new branch. The files stay as they are. */
  create(id: string, name: string): Promise<BranchStatus>;
  /** Brings the counts of commits that it is behind up to date. */
  fetch(id: string): Promise<BranchStatus>;
  /** Pushes to the branch of the same name, never with force. */
  push(id: string, options?: PushBranchBody): Promise<BranchStatus>;
}

/** The pull requests of a session or a task. A `pull-request` event tells of each change. */
export interface PullRequests {
  /** As they were last seen, newest first. */
  list(id: string): Promise<PullRequest[]>;
  /** Pushes the branch, opens a pull request unless it has one, and follows that. */
  open(id: string, options?: PullRequestBody): Promise<PullRequest>;
  /** Asks GitHub now, also for one that was opened elsewhere or reopened. */
  refresh(id: string): Promise<PullRequest[]>;
  /** Gives the agent comments and the logs of failed checks, as plain text. */
  send(id: string, number: number, options: FeedbackBody): Promise<PullRequest>;
}
