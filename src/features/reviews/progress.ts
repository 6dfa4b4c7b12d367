import type { CoreApi } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import { FULL_DISK_RETRY_MS, isDiskFull } from "../../platform/disk.ts";
import { type Change, sessionOf } from "../../protocol/events.ts";
import { isUnderWay } from "../../protocol/review-marks.ts";
import type { Review } from "../../protocol/review.ts";
import { outcomeOf } from "./outcome.ts";
import { outcomeMessage } from "./prompts.ts";
import type { ReviewRecord, ReviewTable } from "./table.ts";

export function publicReview(review: ReviewRecord): Review {
  const { clientId: _, askedBy: _by, sendBack: _back, findingsItem, sentItem, ...shown } = review;
  return { ...shown, sent: findingsItem !== undefined && findingsItem === sentItem };
}

/** Follows each reviewer's session, keeps its review up to date, and carries the findings back. */
export class ReviewProgress {
  readonly #core: CoreApi;
  readonly #table: ReviewTable;
  readonly #due = new Set<string>();
  /** Reviews whose outcome is on its way to whoever asked. */
  readonly #sending = new Set<string>();
  readonly #retry: Alarm;
  #unsubscribe: (() => void) | undefined;

  constructor(core: CoreApi, table: ReviewTable) {
    this.#core = core;
    this.#table = table;
    this.#retry = new Alarm(() => this.#lookAtAll(), core.clock);
  }

  /** Call it once the agents of an earlier daemon are taken over. */
  start(): void {
    this.#unsubscribe = this.#core.hub.subscribe((change) => this.#see(change));
    for (const { sessionId } of this.#table.unfinished())
      if (!this.#core.records.table.find(sessionId)) this.forget(sessionId);
    this.#lookAtAll();
  }

  stop(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    this.#retry.stop();
  }

  announce(sessionId: string): void {
    const { hub, records } = this.#core;
    const review = this.#table.find(sessionId);
    const parent = review && records.table.find(review.reviewOf);
    if (review && parent) hub.publish({ type: "review", sessionId: parent.id, review: publicReview(review) });
  }

  /** Drops a review whose reviewer never started. */
  forget(sessionId: string): void {
    this.#update(sessionId, { state: "failed", reason: "The reviewer did not start." });
    this.#table.remove(sessionId);
  }

  /** Sends the findings. The reviewer is then closed, unless someone is at its terminal. A message resumes it. */
  async send(review: ReviewRecord, to: string): Promise<void> {
    const { agents, sessions, lifecycle, unread } = this.#core;
    const { sessionId, findingsItem } = review;
    const isToAuthor = to === review.reviewOf;
    const text = outcomeMessage(agents.adapter(review.adapter).displayName, review, isToAuthor);
    if (!(isToAuthor && publicReview(review).sent))
      await sessions.send(to, { id: `review-${sessionId}-${findingsItem ?? "none"}`, text, as: "text" }, false);
    if (isToAuthor) this.#update(sessionId, { sentItem: findingsItem });
    unread.markRead(sessionId);
    const reviewer = lifecycle.get(sessionId);
    if (reviewer?.isAtRest && !reviewer.desk?.isAttached) await sessions.close(sessionId);
  }

  #see(change: Change): void {
    const { lifecycle, sessions } = this.#core;
    if (change.type === "session" && change.session.reviewOf) this.#lookSoon(change.session.sessionId);
    if ((change.type === "message" || change.type === "turn") && lifecycle.get(sessionOf(change))?.record.reviewOf)
      this.#lookSoon(sessionOf(change));
    if (change.type !== "task.removed") return;
    // Close the reviewers of a removed task, since their folder has gone.
    for (const { record } of lifecycle.all())
      if (record.reviewOf === change.sessionId) sessions.close(record.id).catch(this.#failed);
  }

  #lookAtAll(): void {
    for (const { sessionId } of this.#table.unfinished()) this.#lookSoon(sessionId);
  }

  /** One change of a session comes as several events, and only the last leaves it consistent. */
  #lookSoon(sessionId: string): void {
    if (this.#due.has(sessionId)) return;
    this.#due.add(sessionId);
    Promise.resolve()
      .then(() => this.#due.delete(sessionId) && this.#unsubscribe && this.#look(sessionId))
      .catch(this.#failed);
  }

  #look(sessionId: string): void {
    const { records, catalog, outbox, turns } = this.#core;
    const known = this.#table.find(sessionId);
    if (!known || !records.table.find(sessionId)) return;
    const session = catalog.session(sessionId);
    const reply = session.lastTurn && turns.textsOf(session.lastTurn).reply;
    const outcome = outcomeOf(session, outbox.unsettled(sessionId), reply);
    // Findings outlast a later turn that brings none, or no others.
    const keeps = known.findings !== undefined && (outcome.reason !== undefined || outcome.findings === known.findings);
    const review = this.#update(sessionId, keeps ? { state: "done" } : { reason: undefined, ...outcome });
    if (review?.sendBack && !isUnderWay(review) && !this.#sending.has(sessionId))
      this.#sendBack(review).catch(this.#failed);
  }

  async #sendBack(review: ReviewRecord): Promise<void> {
    const { sessionId, askedBy, reviewOf, state } = review;
    // An agent that was closed meanwhile is not started again for this, and only one that waits hears of a failure.
    const isWanted = askedBy ? this.#core.lifecycle.get(askedBy) !== undefined : state === "done";
    this.#sending.add(sessionId);
    try {
      if (isWanted) await this.send(review, askedBy ?? reviewOf);
    } catch (error) {
      if (isDiskFull(error)) throw error;
      this.#failed(error);
    } finally {
      this.#sending.delete(sessionId);
    }
    if (this.#unsubscribe) this.#update(sessionId, { sendBack: undefined });
  }

  #update(sessionId: string, patch: Partial<ReviewRecord>): ReviewRecord | undefined {
    const before = this.#table.find(sessionId);
    const after = before && { ...before, ...patch };
    if (!after || JSON.stringify(after) === JSON.stringify(before)) return before;
    this.#table.save(after);
    this.announce(sessionId);
    return after;
  }

  readonly #failed = (error: unknown): void => {
    if (isDiskFull(error)) this.#retry.set(FULL_DISK_RETRY_MS);
    else this.#core.log.error({ err: error }, "Could not follow a review");
  };
}
