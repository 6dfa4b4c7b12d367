import { randomUUID } from "node:crypto";
import { needFacet } from "../../agents/facets.ts";
import { type CoreApi, NO_LABELS, type SessionRecord } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { isUnderWay } from "../../protocol/review-marks.ts";
import type { Review, ReviewBody, StartedReview } from "../../protocol/review.ts";
import { oneLine } from "../../protocol/text.ts";
import { WorkFolder } from "../changes/work-folder.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Uploads } from "../uploads/uploads.ts";
import { publicReview, ReviewProgress } from "./progress.ts";
import { reviewPrompt } from "./prompts.ts";
import { readReply, readWholeDiff } from "./subject.ts";
import type { Subject } from "./subject.ts";
import { type ReviewRecord, ReviewTable } from "./table.ts";

export interface ReviewParts {
  core: CoreApi;
  uploads: Pick<Uploads, "saveText" | "remove">;
  tasks: Pick<Tasks, "assignmentOf" | "withheld">;
}

/** A second opinion: a read-only session of another agent, linked to the session whose work it reviews. */
export class Reviews {
  readonly progress: ReviewProgress;
  readonly #parts: ReviewParts;
  readonly #table: ReviewTable;

  constructor(parts: ReviewParts) {
    this.#parts = parts;
    this.#table = new ReviewTable(parts.core.db);
    this.progress = new ReviewProgress(parts.core, this.#table);
  }

  /** Whether a session has asked for a review whose outcome it has not heard yet. */
  isAwaitedBy(sessionId: string): boolean {
    const { table } = this.#parts.core.records;
    return this.#table.unfinished().some(({ askedBy = "" }) => table.find(askedBy)?.id === sessionId);
  }

  /** Oldest first. */
  of(sessionId: string): Review[] {
    const { records } = this.#parts.core;
    const { id } = records.get(sessionId);
    return this.#table.of(id).map((review) => ({ ...publicReview(review), reviewOf: id }));
  }

  /** By the reviewer's session. */
  get(sessionId: string): Review {
    return publicReview(this.#stored(sessionId));
  }

  /** `askedBy` is the session whose agent asks, if it is not the user. */
  start(sessionId: string, body: ReviewBody, askedBy?: string): Promise<StartedReview> {
    const { core } = this.#parts;
    const parent = core.records.get(sessionId);
    // An agent's calls go one at a time, so that several at once cannot pass its fan-out.
    return core.locks.withLock(`review ${askedBy ?? body.id ?? randomUUID()}`, async () => {
      const known = this.#table.of(parent.id).find(({ clientId }) => body.id && clientId === body.id);
      return known ? publicReview(known) : this.#start(parent, body, askedBy);
    });
  }

  /** To the reviewed session, as text. The same findings go only once. */
  async sendBack(sessionId: string): Promise<Review> {
    const review = this.#stored(sessionId);
    if (review.findings === undefined) {
      const why = isUnderWay(review) ? "Wait for the reviewer." : `${review.reason} Ask for another review.`;
      throw new CodeTapError("conflict", `This review has no findings to send. ${why}`);
    }
    await this.progress.send(review, review.reviewOf);
    return this.get(sessionId);
  }

  async #start(parent: SessionRecord, body: ReviewBody, askedBy: string | undefined): Promise<StartedReview> {
    const { core, uploads } = this.#parts;
    const { sessions, catalog } = core;
    const wanted = body.adapter ?? core.accounts.ownerOf(body.account) ?? (await this.#otherAgent(parent));
    const adapter = needFacet(core.agents.adapter(wanted), "readOnly").id;
    const { subject, afterItem } = await this.#read(parent, body);
    const instructions = body.instructions?.trim() || undefined;
    const { text, file } = reviewPrompt(core.agents.adapter(parent.adapter).displayName, subject, instructions);
    const id = randomUUID();
    const name = oneLine(`Review: ${catalog.session(parent.id).title}`, 100);
    const attached = file && uploads.saveText(id, "subject", file.name, file.text);
    this.#table.save({
      sessionId: id,
      reviewOf: parent.id,
      adapter,
      subject: subject.kind,
      afterItem,
      instructions,
      askedBy,
      createdAt: core.clock.now(),
      state: "working",
      clientId: body.id,
      sendBack: body.sendBack,
    });
    try {
      const { account, model, effort, env } = body;
      const launch = { cwd: parent.cwd, adapter, account, model, effort, env };
      const { announcement } = await sessions.start(launch, askedBy, {
        record: { id, reviewOf: parent.id, labels: { ...NO_LABELS, name }, firstPrompt: name },
        first: { text, as: "text", uploads: attached && [attached] },
      });
      this.#table.save({ ...this.#stored(id), account: core.records.get(id).account });
      this.progress.announce(id);
      return { ...this.get(id), announcement };
    } catch (error) {
      this.progress.forget(id);
      uploads.remove(id, "subject");
      throw error;
    }
  }

  async #read(parent: SessionRecord, body: ReviewBody): Promise<{ subject: Subject; afterItem?: string }> {
    const { core, tasks } = this.#parts;
    const { catalog } = core;
    if (body.subject === "reply" ? body.base !== undefined : body.item !== undefined)
      throw new CodeTapError("bad_request", "An item goes with a reply, and a base with a diff. Leave the other out.");
    if (body.subject === "reply") {
      const subject = await readReply(catalog, parent.id, body.item);
      return { subject, afterItem: subject.itemId };
    }
    const folder = await WorkFolder.open(parent.cwd, await core.environments.recent(), core.home.root);
    const task = tasks.assignmentOf(parent.id);
    const text = await readWholeDiff(folder, body.base ?? task?.base, await tasks.withheld(parent.id));
    const asked = task?.asked ?? parent.firstPrompt;
    const { items } = await catalog.items(parent.id, { limit: 1 });
    const afterItem = items.findLast(({ provisional }) => !provisional)?.id;
    return { subject: { kind: "diff", text, asked: asked ?? undefined }, afterItem };
  }

  async #otherAgent(parent: SessionRecord): Promise<string> {
    const { agents, environments } = this.#parts.core;
    const others = (await agents.list(await environments.recent())).filter(
      ({ id, available, canReview }) => available && canReview && id !== parent.adapter,
    );
    return (others.find(({ isDefault }) => isDefault) ?? others[0])?.id ?? parent.adapter;
  }

  #stored(sessionId: string): ReviewRecord {
    const { records } = this.#parts.core;
    const review = this.#table.find(records.get(sessionId).id);
    if (review) return review;
    throw new CodeTapError(
      "not_found",
      "That session is not a review. `codetap review list ID` lists a session's reviews.",
    );
  }
}
