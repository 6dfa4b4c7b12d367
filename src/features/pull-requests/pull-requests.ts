import { randomUUID } from "node:crypto";
import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { FeedbackBody, PullRequest, PullRequestSummary } from "../../protocol/pull-request.ts";
import { describe, type Happening, summaryOf, whatHappened } from "./describe.ts";
import { type Followed, Follower } from "./follower.ts";
import { type PullRequestRecord, PullRequestTable } from "./table.ts";
import { commentsText, failedChecksText } from "./texts.ts";

export interface PullRequestNews {
  sessionId: string;
  pullRequest: PullRequest;
  what: Happening | "lost";
}

/** The pull requests of sessions and tasks. Each is followed while it is open, also by the next daemon. */
export class PullRequests {
  readonly #core: CoreApi;
  readonly #table: PullRequestTable;
  readonly #follower: Follower;
  readonly #listeners: ((news: PullRequestNews) => void)[] = [];
  readonly #beforeComments: ((sessionId: string) => void)[] = [];

  constructor(core: CoreApi) {
    this.#core = core;
    this.#table = new PullRequestTable(core.db);
    this.#follower = new Follower(core, this.#table, (...look) => this.#found(...look));
    core.hub.subscribe((change) => change.type === "session.removed" && this.#handOver(change.sessionId));
  }

  start(): void {
    for (const record of this.#table.open()) this.#follower.soon(record);
  }

  stop(): void {
    this.#follower.stop();
  }

  /** `listener` hears once of each thing that has happened on GitHub. */
  onNews(listener: (news: PullRequestNews) => void): void {
    this.#listeners.push(listener);
  }

  /** `listener` hears of each session whose agent is about to get comments. */
  beforeComments(listener: (sessionId: string) => void): void {
    this.#beforeComments.push(listener);
  }

  /** Newest first. */
  of(sessionId: string): PullRequest[] {
    return this.#table.of(sessionId).map(describe);
  }

  find({ sessionId, url }: Followed): PullRequest | undefined {
    const record = this.#table.find(sessionId, url);
    return record && describe(record);
  }

  summary({ sessionId, url }: Followed): PullRequestSummary | undefined {
    const record = this.#table.find(sessionId, url);
    return record && summaryOf(record);
  }

  /** Call it for a pull request that is open, and again after each push. `env` is one in which gh has worked. */
  follow({ sessionId, url }: Followed, pushed?: { branch: string; head: string }, env?: Env): PullRequest {
    const known = this.#table.find(sessionId, url) ?? { sessionId, url, checks: [], comments: [], sent: [] };
    const head = "head" in known ? known.head : undefined;
    const moved = pushed && pushed.head !== head && { ...pushed, checks: [], replacedHead: head };
    const record: PullRequestRecord = { ...known, ...moved, state: "open" };
    this.#save(record);
    this.#core.db.afterCommit(() => this.#follower.soon(record, env));
    return describe(record);
  }

  /** Asks GitHub now. One that was closed may have been reopened. */
  async refresh(sessionId: string): Promise<PullRequest[]> {
    for (const record of this.#table.of(sessionId)) if (record.state !== "merged") await this.#follower.now(record);
    return this.of(sessionId);
  }

  /** The only way by which a comment reaches an agent. It is not the user's own word, so it is no command or `@file`. */
  async send(sessionId: string, number: number, { items, id = randomUUID() }: FeedbackBody): Promise<PullRequest> {
    const shown = this.of(sessionId).find((one) => one.number === number);
    if (!shown)
      throw new CodeTapError("not_found", `The session has no pull request ${number}. \`codetap pr show\` lists them.`);
    const { url } = shown;
    const checks = shown.checks.filter((check) => check.state === "failed" && items.includes(check.id));
    const comments = shown.comments.filter((comment) => items.includes(comment.id));
    const gone = items.find((item) => ![...checks, ...comments].some((one) => one.id === item));
    if (gone !== undefined)
      throw new CodeTapError(
        "conflict",
        `Nothing was sent, because "${gone}" is not a comment or a failed check of the pull request now. It may have been edited or resolved, so look again.`,
      );
    const texts = [
      checks.length > 0 && failedChecksText(url, checks),
      comments.length > 0 && commentsText(url, comments),
    ];
    if (comments.length > 0) for (const listener of this.#beforeComments) listener(sessionId);
    await this.#core.sessions.send(sessionId, { id, text: texts.filter(Boolean).join("\n\n"), as: "text" }, false);
    return this.markSent({ sessionId, url }, items) ?? shown;
  }

  markSent({ sessionId, url }: Followed, ids: string[]): PullRequest | undefined {
    const record = this.#table.find(sessionId, url);
    if (record) this.#save({ ...record, sent: [...new Set([...record.sent, ...ids])] });
    return this.find({ sessionId, url });
  }

  #save(record: PullRequestRecord): void {
    this.#table.save(record);
    this.#core.hub.publish({ type: "pull-request", sessionId: record.sessionId, pullRequest: summaryOf(record) });
  }

  #found(before: PullRequestRecord, now: PullRequestRecord, isLasting: boolean): void {
    if (JSON.stringify({ ...before, checkedAt: 0 }) === JSON.stringify({ ...now, checkedAt: 0 })) this.#table.save(now);
    else this.#save(now);
    // Nothing is news at the first look at a pull request that somebody else opened.
    if (before.head === undefined) return;
    const what = isLasting && before.problem !== now.problem ? "lost" : whatHappened(before, now);
    if (!what) return;
    for (const listener of this.#listeners) listener({ sessionId: now.sessionId, pullRequest: describe(now), what });
  }

  /** A session that is folded into another leaves its id to that one. */
  #handOver(sessionId: string): void {
    const records = this.#table.of(sessionId);
    const heir = this.#core.records.table.find(sessionId)?.id;
    if (records.length === 0 || heir === sessionId) return;
    if (!ignoreDiskFull(() => this.#table.handOver(sessionId, heir)) || !heir) return;
    for (const { url, state } of records) if (state === "open") this.#follower.soon({ sessionId: heir, url });
  }
}
