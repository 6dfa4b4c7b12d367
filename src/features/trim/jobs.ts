import type { CoreApi, LiveView, SessionRecord } from "../../core/api.ts";
import { poll } from "../../platform/async.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { backupsOf, conversationOf, refuseIfHeld } from "./files.ts";
import { trimFiles, undoFiles } from "./rewrite.ts";
import { survey, totalOf } from "./survey.ts";
import type { WeighedCall } from "./survey.ts";
import type { TrimRecord, TrimTable } from "./table.ts";

/** An agent that was told to end may take a moment more to let go of its conversation. */
const LET_GO_MS = 5000;
/** A daemon that comes back later than this starts no agent and sends no message unasked, as after a reboot. */
const RESTART_WITHIN_MS = 10 * 60_000;

const HOLD = "trim";

/** Carries out stored trims and undos. Each step is stored first and can be taken twice, so a crash only delays it. */
export class Jobs {
  readonly #core: CoreApi;
  readonly #table: TrimTable;

  constructor(core: CoreApi, table: TrimTable) {
    this.#table = table;
    this.#core = core;
  }

  /** The queue waits for a job that waits only for the turn to end, and for one that has stopped the agent. */
  save(job: TrimRecord, change: Partial<TrimRecord> = {}): TrimRecord {
    const { db, queue } = this.#core;
    const next = { ...job, ...change };
    const outlastsAgent = next.stopped !== undefined;
    const hold = { owner: HOLD, reason: `Waiting for the ${job.action}`, yieldsToBackground: true, outlastsAgent };
    db.transaction(() => {
      this.#table.save(next);
      db.afterCommit(() => Object.assign(job, change));
      if (isUnfinished(next) && (!next.reason || outlastsAgent)) queue.hold(job.sessionId, hold);
      else queue.release(job.sessionId, HOLD);
    });
    return job;
  }

  /** Takes the job as far as it can go now. Call it under the session's lock. */
  async advance(job: TrimRecord): Promise<void> {
    try {
      const live = await this.#core.lifecycle.retake(job.sessionId);
      const record = live?.record ?? this.#core.records.get(job.sessionId);
      if (record.conversationId !== job.conversationId)
        throw new CodeTapError("conflict", "The session moved to another conversation first, so nothing was changed.");
      if (!live) await this.#withNoAgent(job, record);
      else if (job.stopped && job.stopped.launchId !== live.launchId) this.#finish(job);
      else await this.#withAgent(job, live);
    } catch (error) {
      this.#fail(job, error);
    }
  }

  async #withNoAgent(job: TrimRecord, record: SessionRecord): Promise<void> {
    const restarts = job.stopped !== undefined && this.#core.clock.now() - job.stopped.at < RESTART_WITHIN_MS;
    await this.#write(job, record);
    const launch = async (): Promise<void> => (await this.#core.sessions.prepareRestart(record))();
    // The user may have resumed it by hand while the daemon was away.
    if (restarts && job.code !== "open_elsewhere") await this.#relaunch(job, launch);
    this.#finish(job);
  }

  async #withAgent(job: TrimRecord, live: LiveView): Promise<void> {
    // An earlier daemon may have died just before it stopped the agent.
    if (job.state === "running") this.save(job, { state: "waiting", stopped: undefined });
    // A headless run ends by itself.
    if (!live.isAtRest || live.isHeadless) return;
    const obstacle = await obstacleTo(job, live);
    if (obstacle.reason !== job.reason) this.save(job, obstacle);
    if (obstacle.reason) return;
    if (job.action === "trim" && (await this.#chosen(job, live.record)).length === 0)
      return void this.save(job, { state: "done", trimmed: totalOf([]) });
    const restart = await this.#core.sessions.prepareRestart(live.record);
    // Meanwhile the desk may have been attached, or have begun a draft or a turn.
    const late = await obstacleTo(job, live);
    if (late.reason) return void this.save(job, late);
    if (!live.isAtRest || live.record.conversationId !== job.conversationId) return;
    this.save(job, { state: "running", stopped: { at: this.#core.clock.now(), launchId: live.launchId } });
    await this.#relaunch(job, () => restart(() => this.#write(job, live.record)));
    this.#finish(job);
  }

  /** A failure is noted and not thrown: a stopped agent must start again whatever became of the file. */
  async #write(job: TrimRecord, record: SessionRecord): Promise<void> {
    const checkFree = (): Promise<void> => refuseIfHeld(this.#core, record);
    const isFree = (): Promise<boolean> =>
      checkFree().then(
        () => true,
        () => false,
      );
    try {
      const backups = backupsOf(this.#core, record);
      const number = job.number ?? (backups.numbers().at(-1) ?? 0) + 1;
      this.save(job, { state: "running", number, reason: undefined, needsConsent: undefined, code: undefined });
      if (!job.stopped || !(await poll(isFree, LET_GO_MS, 100, this.#core.clock))) await checkFree();
      const conversation = conversationOf(this.#core, record);
      if (!conversation) throw new CodeTapError("not_found", "The agent's file of this conversation is gone.");
      const rewrite = { conversation, backups, number, checkFree };
      const calls = await this.#chosen(job, record);
      if (job.action === "undo") return await undoFiles(rewrite);
      const callIds = [...new Set([...job.callIds, ...calls.map(({ callId }) => callId)])];
      this.save(job, { trimmed: job.trimmed ?? totalOf(calls), callIds, allUpTo: undefined });
      await trimFiles(rewrite, new Set(calls.map(({ callId }) => callId)));
    } catch (error) {
      Object.assign(job, failure(job, error));
      ignoreDiskFull(() => this.#table.save(job));
    }
  }

  async #relaunch(job: TrimRecord, launch: () => Promise<void>): Promise<void> {
    try {
      await launch();
    } catch (error) {
      const outcome = job.reason ?? `The ${job.action} is done.`;
      throw new CodeTapError("agent_failed", `${outcome} The agent did not start again: ${messageOf(error)}`);
    }
  }

  /** It also checks that the files are of a known format. */
  async #chosen({ callIds, allUpTo = -Infinity }: TrimRecord, record: SessionRecord): Promise<WeighedCall[]> {
    const conversation = conversationOf(this.#core, record);
    const named = new Set(callIds);
    const calls = conversation ? await survey(conversation) : [];
    return calls.filter(({ callId, bytes, endedAt = 0 }) => bytes > 0 && (named.has(callId) || endedAt <= allUpTo));
  }

  #finish(job: TrimRecord): void {
    const { sessionId, action, trimmed, code } = job;
    this.save(job, code ? { state: "failed", trimmed: undefined } : { state: "done" });
    this.#core.log.info({ sessionId, action, trimmed, code }, "A trim ended");
  }

  #fail(job: TrimRecord, error: unknown): void {
    this.#core.log.error({ err: error, sessionId: job.sessionId }, "A trim failed");
    if (this.#core.records.table.find(job.sessionId)?.id === job.sessionId)
      this.save(job, { state: "failed", needsConsent: undefined, ...failure(job, error) });
  }
}

export function isUnfinished({ state }: TrimRecord): boolean {
  return state === "waiting" || state === "running";
}

/** What keeps an idle agent from being restarted. */
async function obstacleTo(job: TrimRecord, live: LiveView): Promise<Pick<TrimRecord, "reason" | "needsConsent">> {
  if (live.isByHand) return { reason: "It waits for the agent to be quit, since that was started by hand." };
  const warnings = (await live.restartWarnings()).filter((warning) => !job.accepted.includes(warning));
  if (job.byAgent && live.desk?.isAttached) warnings.unshift("The restart interrupts the terminal that is attached.");
  return warnings.length > 0
    ? { reason: warnings.join(" "), needsConsent: true }
    : { reason: undefined, needsConsent: undefined };
}

function failure({ action }: TrimRecord, error: unknown): Pick<TrimRecord, "code" | "reason"> {
  if (error instanceof CodeTapError) return { code: error.code, reason: error.message };
  return { code: "internal", reason: `The ${action} failed, and nothing is lost: ${messageOf(error)}` };
}
