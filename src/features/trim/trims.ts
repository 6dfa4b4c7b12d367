import { needFacet } from "../../agents/facets.ts";
import type { CoreApi, SessionRecord } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { CACHE_COST } from "../../protocol/trim-text.ts";
import type { TrimBody, TrimConsent, TrimJob, TrimListing } from "../../protocol/trim.ts";
import { backupsOf, conversationOf, pruneBackups } from "./files.ts";
import { isUnfinished, Jobs } from "./jobs.ts";
import { survey, totalOf } from "./survey.ts";
import type { WeighedCall } from "./survey.ts";
import { type TrimRecord, TrimTable } from "./table.ts";

/** Nothing announces that a terminal has left or that a background command has ended. */
const LOOK_AGAIN_MS = 2000;

/** Lists, trims and restores the tool output in a session's context. A session has one job at a time. */
export class Trims {
  readonly #core: CoreApi;
  readonly #table: TrimTable;
  readonly #jobs: Jobs;
  /** The sessions that have a job, and whether a look at it is due already. */
  readonly #open = new Map<string, boolean>();
  readonly #lookAgain: Alarm;
  #unsubscribe: (() => void) | undefined;

  /** Make it before agents are taken over, so that their queues wait for what an earlier daemon left unfinished. */
  constructor(core: CoreApi) {
    this.#core = core;
    this.#table = new TrimTable(core.db);
    this.#jobs = new Jobs(core, this.#table);
    this.#lookAgain = new Alarm(() => this.#lookAtAll(), core.clock);
    for (const job of this.#table.unfinished()) this.#open.set(this.#jobs.save(job).sessionId, false);
    core.lifecycle.afterEnd(({ id }) => this.#advance(id));
  }

  /** Call it once the agents of an earlier daemon have been found again. */
  start(): void {
    this.#unsubscribe = this.#core.hub.subscribe((change) => {
      if (change.type === "session") this.#look(change.session.sessionId);
    });
    this.#lookAtAll();
  }

  /** What waits is left to the next daemon. */
  stop(): void {
    this.#unsubscribe?.();
    this.#lookAgain.stop();
  }

  /** Resolves once what is being written is finished, and its agent runs again. */
  async settled(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((id) => this.#core.locks.withLock(id, async () => undefined)));
  }

  hasJob(sessionId: string): boolean {
    return this.#table.unfinished().some((job) => job.sessionId === sessionId);
  }

  pruneBackups(): void {
    pruneBackups(this.#core, (id) => this.hasJob(id));
  }

  async list(id: string, limit: number): Promise<TrimListing> {
    const record = this.#record(id);
    const conversation = conversationOf(this.#core, record);
    const calls = (conversation ? await survey(conversation) : []).filter(({ bytes }) => bytes > 0);
    return {
      calls: calls.slice(0, limit).map(({ callId: _callId, ids: _ids, endedAt: _endedAt, ...call }) => call),
      total: totalOf(calls),
      undoable: backupsOf(this.#core, record).numbers().length,
      cost: [CACHE_COST, this.#core.agents.adapter(record.adapter).trim?.cost].filter(Boolean).join(" "),
      warnings: await this.#warnings(record.id),
      inheritsFrom: conversation?.inheritsFrom,
      job: this.job(record.id),
    };
  }

  job(id: string): TrimJob | undefined {
    const record = this.#record(id);
    const job = this.#table.find(record.id);
    // What was trimmed before a `/clear` says nothing about this conversation.
    return job && (job.state !== "done" || job.conversationId === record.conversationId) ? describe(job) : undefined;
  }

  /** Resolves when it is done, or as soon as it has to wait. One that waits already takes these calls too. */
  trim(id: string, { items = [], all, force }: TrimBody, byAgent: boolean): Promise<TrimJob> {
    // For an agent, "all" means the calls that it has seen. For the user, it means all that are there when the turn
    // ends.
    const allUpTo = all ? (byAgent ? this.#core.clock.now() : Number.MAX_SAFE_INTEGER) : undefined;
    return this.#withLock(id, async (record, waiting) => {
      if (waiting?.action === "undo") throw inTheWay(waiting);
      const conversation = conversationOf(this.#core, record);
      const calls = conversation ? await survey(conversation) : [];
      const named = items.map((item) => findCall(calls, item));
      const mayGrow = all && this.#core.lifecycle.get(record.id)?.isAtRest === false;
      if (!mayGrow && (all ? calls : named).every(({ bytes }) => bytes === 0))
        return { action: "trim", state: "done", byAgent, trimmed: totalOf([]) };
      return this.#begin(record, {
        action: "trim",
        byAgent: byAgent && (waiting?.byAgent ?? true),
        callIds: [...new Set([...(waiting?.callIds ?? []), ...named.map(({ callId }) => callId)])],
        allUpTo: allUpTo === undefined ? waiting?.allUpTo : Math.max(allUpTo, waiting?.allUpTo ?? 0),
        accepted: byAgent ? (waiting?.accepted ?? []) : await this.#consent(record.id, force),
      });
    });
  }

  /** Puts back what the last trim took out. */
  undo(id: string, { force }: TrimConsent): Promise<TrimJob> {
    return this.#withLock(id, async (record, waiting) => {
      if (waiting) throw inTheWay(waiting);
      const number = backupsOf(this.#core, record).numbers().at(-1);
      if (number === undefined) throw new CodeTapError("not_found", "This conversation has no trim to undo.");
      const accepted = await this.#consent(record.id, force);
      return this.#begin(record, { action: "undo", byAgent: false, callIds: [], number, accepted });
    });
  }

  /** The user allows the waiting job to restart the agent, whatever that costs now. */
  allow(id: string): Promise<TrimJob> {
    return this.#withLock(id, async (record, waiting) => {
      if (!waiting) throw nothingWaits();
      return this.#begin(record, { ...waiting, byAgent: false, accepted: await this.#consent(record.id, true) });
    });
  }

  cancel(id: string): Promise<TrimJob> {
    return this.#withLock(id, async (_, waiting) => {
      if (!waiting) throw nothingWaits();
      return describe(this.#jobs.save(waiting, { state: "cancelled", reason: undefined, needsConsent: undefined }));
    });
  }

  async #begin(
    { id: sessionId, conversationId }: SessionRecord,
    wish: Omit<TrimRecord, "sessionId" | "conversationId" | "state">,
  ): Promise<TrimJob> {
    if (!conversationId) throw new CodeTapError("conflict", "The agent is still starting. Try again in a moment.");
    const fresh = { state: "waiting", reason: undefined, needsConsent: undefined } as const;
    const job = this.#jobs.save({ ...wish, ...fresh, sessionId, conversationId });
    this.#open.set(sessionId, this.#open.get(sessionId) ?? false);
    if (!this.#lookAgain.isSet) this.#lookAgain.set(LOOK_AGAIN_MS);
    await this.#jobs.advance(job);
    if (job.state === "failed") throw new CodeTapError(job.code ?? "internal", job.reason ?? "");
    return describe(job);
  }

  /** Gives the warnings that the user accepts. */
  async #consent(sessionId: string, force = false): Promise<string[]> {
    if (this.#core.lifecycle.get(sessionId)?.isByHand) {
      throw new CodeTapError(
        "open_elsewhere",
        "This agent was started by hand, so CodeTap cannot restart it. Quit it, then trim.",
      );
    }
    const warnings = await this.#warnings(sessionId, force);
    if (force || warnings.length === 0) return warnings;
    throw new CodeTapError("needs_consent", `${warnings.join(" ")} Nothing was changed. To go on, force it.`);
  }

  async #warnings(sessionId: string, midTurnToo = false): Promise<string[]> {
    const live = this.#core.lifecycle.get(sessionId);
    // A command of the running turn is not one in the background, and may have ended by the turn's end.
    return live && !live.isByHand && (midTurnToo || live.isAtRest) ? live.restartWarnings() : [];
  }

  /** A session's launches, ends and jobs share one lock. */
  #withLock<T>(id: string, work: (record: SessionRecord, waiting: TrimRecord | undefined) => Promise<T>): Promise<T> {
    const { id: sessionId } = this.#record(id);
    return this.#core.locks.withLock(sessionId, () => {
      const job = this.#table.find(sessionId);
      return work(this.#record(sessionId), job && isUnfinished(job) ? job : undefined);
    });
  }

  #lookAtAll(): void {
    for (const sessionId of this.#open.keys()) this.#look(sessionId);
    if (this.#open.size > 0) this.#lookAgain.set(LOOK_AGAIN_MS);
  }

  #look(sessionId: string): void {
    if (this.#open.get(sessionId) !== false) return;
    this.#open.set(sessionId, true);
    const look = (): Promise<void> => {
      this.#open.set(sessionId, false);
      return this.#advance(sessionId);
    };
    this.#core.locks
      .withLock(sessionId, look)
      .catch((error: unknown) => this.#core.log.error({ err: error, sessionId }, "Could not go on with a trim"));
  }

  async #advance(sessionId: string): Promise<void> {
    const job = this.#table.find(sessionId);
    if (job && isUnfinished(job)) await this.#jobs.advance(job);
    else this.#open.delete(sessionId);
  }

  #record(id: string): SessionRecord {
    const record = this.#core.records.get(id);
    needFacet(this.#core.agents.adapter(record.adapter), "trim");
    return this.#core.lifecycle.get(record.id)?.record ?? record;
  }
}

function describe({ action, state, reason, needsConsent, byAgent, trimmed }: TrimRecord): TrimJob {
  const why = state === "waiting" ? (reason ?? "It waits for the agent to be idle.") : reason;
  return { action, state, reason: why, needsConsent, byAgent, trimmed };
}

function findCall(calls: WeighedCall[], item: string): WeighedCall {
  const call = calls.find(({ ids }) => ids.includes(item));
  if (call) return call;
  throw new CodeTapError("not_found", `No tool call "${item}" is in the agent's context. List the calls again.`);
}

function inTheWay({ action }: TrimRecord): CodeTapError {
  return new CodeTapError("conflict", `An earlier ${action} still waits. Let it finish, or cancel it.`);
}

function nothingWaits(): CodeTapError {
  return new CodeTapError("conflict", "No trim or undo is waiting. It may have finished meanwhile.");
}
