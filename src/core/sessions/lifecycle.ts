import type { Adapter, Driver, HookCall } from "../../agents/adapter.ts";
import { historyOf } from "../../agents/conversation/journal.ts";
import type { Guest } from "../../agents/facets.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { identify } from "../../platform/process-tree.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Exit } from "../../protocol/session.ts";
import { PROVIDER } from "../environment/providers.ts";
import { type Ending, exitOf } from "../hosts/host.ts";
import type { Parts } from "../parts.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { PATIENCE_MS } from "../turns/turns.ts";
import { TurnTracker } from "../turns/turn-tracker.ts";
import type { Planned } from "./creation.ts";
import { type HeadlessStart, type Launched, Launcher } from "./launcher.ts";
import { replay } from "../live/live-conversation.ts";
import type { RunContext, Running } from "../live/running.ts";
import { LiveSession } from "../live/live-session.ts";

type DriveRun = (context: RunContext) => Driver;

/** Which sessions are live. Takes each from its launch, or from an earlier daemon, to its end, whatever its host. */
export class Lifecycle {
  readonly launcher: Launcher;
  readonly #parts: Parts;
  readonly #live = new Map<string, LiveSession>();
  readonly #afterEnd: ((record: SessionRecord) => Promise<void>)[] = [];
  /** Sessions whose agent has been stopped for a restart. */
  readonly #restarting = new WeakSet<LiveSession>();
  #driveRun: DriveRun | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.launcher = new Launcher(parts);
  }

  get(sessionId: string): LiveSession | undefined {
    return this.#live.get(sessionId);
  }

  all(): LiveSession[] {
    return [...this.#live.values()];
  }

  /** Whether it may have a process, also one that has not been taken over yet. */
  isLaunched(sessionId: string): boolean {
    return this.#live.has(sessionId) || this.#parts.store.launches.ofSession(sessionId) !== undefined;
  }

  /**
   * `work` runs whenever a live session has ended, still under that session's lock: its process is gone, and no run or
   * resume can start until `work` is done.
   */
  afterEnd(work: (record: SessionRecord) => Promise<void>): void {
    this.#afterEnd.push(work);
  }

  /** Says who takes over the headless runs of an earlier daemon. */
  driveRunsWith(drive: DriveRun): void {
    this.#driveRun = drive;
  }

  /** Call it under the session's lock. Resolves with anything that the user should be told. */
  async launch(planned: Planned, headless?: HeadlessStart & { drive: DriveRun }): Promise<string | undefined> {
    const { log, turns } = this.#parts;
    const { record, found, resume } = planned;
    // A headless agent gets its prompt as it starts.
    const prepared = headless && turns.prepare(record, PATIENCE_MS.message);
    const launched = await this.launcher.start(planned, headless, prepared);
    // The preparation starts only now, since its programs would delay the agent's start.
    if (!headless) void turns.prepare(record);
    log.info(
      { sessionId: record.id, adapter: record.adapter, version: found.version, resume },
      headless ? "Launched headless" : "Launched",
    );
    if (launched.announcement) log.info(launched.announcement);
    const live = await this.#takeOver(record, launched, false, headless?.drive).catch(async (error: unknown) => {
      await this.stopUnreached(record.id);
      throw error;
    });
    if (live) return launched.announcement;
    const cause = `${found.adapter.displayName} ended as it started. ${record.exit?.reason ?? ""}`;
    throw new CodeTapError("agent_failed", cause.trim());
  }

  /** For an agent that the user started. Call it under the session's lock. */
  async follow(record: SessionRecord, adapter: Adapter, guest: Guest): Promise<void> {
    record.isScripted = false;
    await this.#takeOver(record, this.launcher.register(record, adapter, guest), false);
  }

  /** Finds the agents that an earlier daemon left running. */
  async recover(): Promise<void> {
    const { store, outbox, queue, backlog, log } = this.#parts;
    this.launcher.sweep();
    // A daemon may have died between taking a first prompt and launching its agent.
    for (const sessionId of new Set(outbox.unsettled().map((message) => message.sessionId)))
      if (!this.isLaunched(sessionId)) backlog.add(`ended ${sessionId}`, () => queue.agentEnded(sessionId, false));
    const launches = store.launches.all();
    const hosts = new Set(launches.map((stored) => this.launcher.hostOf(stored)));
    await Promise.all([...hosts].map(async (host) => host.beforeRecovery?.()));
    const failed = (error: unknown): void => log.error({ err: error }, "Could not take over an agent");
    await Promise.all(launches.map(({ sessionId }) => this.retake(sessionId).catch(failed)));
  }

  /** The live session, if it has an agent. One that could not be taken over at the start must not get a second. */
  async retake(sessionId: string): Promise<LiveSession | undefined> {
    const { store, records, agents, accounts, environments, clock } = this.#parts;
    const stored = this.#live.has(sessionId) ? undefined : store.launches.ofSession(sessionId);
    if (!stored) return this.get(sessionId);
    const record = records.get(sessionId);
    // A launch by 0.1.0 has no such time, and whatever it has done so far must not all turn unread.
    if (record.openedAt === undefined)
      ignoreDiskFull(() => records.table.save(Object.assign(record, { openedAt: clock.now() })));
    const adapter = agents.adapter(record.adapter);
    const usual = stored.host === "byHand" ? undefined : await environments.recent();
    // An agent runs on after its account was removed, and is followed all the same.
    const env = usual ? await accounts.environment(adapter, record.account, usual).catch(() => usual) : {};
    return this.#takeOver(record, { adapter, launch: this.launcher.describe(record, stored, env), stored }, true);
  }

  /** A quick agent's first hook can come before its launch has returned. */
  async hook(sessionId: string, call: HookCall): Promise<string | undefined> {
    const known = this.get(sessionId);
    const isReady = known && !this.#restarting.has(known);
    const live = isReady ? known : await this.#parts.locks.withLock(sessionId, () => this.get(sessionId));
    return live?.driver.hook?.(call);
  }

  /** With no `exit`, the user asked for it. An agent started by hand is only let go. */
  end(live: LiveSession, exit?: Exit): Promise<void> {
    const { locks, inbox, log, store, clock } = this.#parts;
    const { record, running } = live;
    live.release();
    return locks.withLock(record.id, async () => {
      if (this.#live.get(record.id) !== live) return;
      inbox.raise(record.id, "agent", []);
      await running.hosted.stop();
      running.hosted.release();
      // Whoever quits an agent at its own terminal has seen its last reply.
      if (live.isByHand && exit?.code === 0) ignoreDiskFull(() => store.turns.markRead(record.id, clock.now()));
      live.tracker.agentEnded(exit);
      this.#live.delete(record.id);
      this.#finish(record, running.stored.id, exit);
      for (const work of this.#afterEnd)
        await work(record).catch((error: unknown) => log.error({ err: error }, "Work after an end failed"));
    });
  }

  /** Ends the process of a launch that could not be taken over. Call it under the session's lock. */
  async stopUnreached(sessionId: string): Promise<void> {
    const stored = this.#parts.store.launches.ofSession(sessionId);
    if (!stored) return;
    await this.launcher.hostOf(stored).stop(this.launcher.placeOf(stored));
    this.#finishUnseen(this.#parts.records.get(sessionId), stored, undefined);
  }

  /** Stops an agent, whose session stays live and keeps its queue while `relaunch` runs. Call it under the session's lock. */
  async replace(live: LiveSession, relaunch: () => Promise<void>): Promise<void> {
    const { record, running } = live;
    live.retire();
    try {
      await running.hosted.stop();
      this.launcher.discard(running.stored.id);
      this.#restarting.add(live);
      await relaunch();
    } finally {
      if (this.#live.get(record.id) === live) {
        this.#live.delete(record.id);
        this.#finish(record, running.stored.id, record.exit ?? { code: null, reason: "It did not start again." });
      }
    }
  }

  /** Lets go of every agent, which goes on running. */
  async release(): Promise<void> {
    await this.#parts.locks.drain();
    for (const live of this.all()) {
      live.release();
      live.running.hosted.release();
    }
  }

  /** Undefined if the agent had already ended. */
  async #takeOver(
    record: SessionRecord,
    launched: Launched,
    isInherited: boolean,
    driveRun = this.#driveRun,
  ): Promise<LiveSession | undefined> {
    const { adapter, stored } = launched;
    let live: LiveSession | undefined;
    const watch = { isNew: !isInherited, changed: () => live?.refresh() };
    const hosted = await this.launcher.hostOf(stored).find(this.launcher.placeOf(stored), watch);
    if (!("pid" in hosted)) {
      // Nobody saw what an agent showed while the daemon was down. It may have been a sign-in.
      this.#finishUnseen(record, stored, exitOf(hosted, isInherited));
      return undefined;
    }
    if (!stored.process)
      ignoreDiskFull(() => this.#parts.store.launches.note(stored, { process: identify(hosted.pid) }));
    const own = (stored.host === "byHand" && adapter.byHand) || adapter;
    const drive = (stored.headless && driveRun) || ((context: RunContext) => own.drive(context));
    const adopted = (live = this.#adopt(record, { ...launched, hosted, drive, isInherited }));
    if (!stored.headless) void hosted.ended.then((ending) => this.#endSoon(adopted, exitSeenBy(adopted, ending)));
    return live;
  }

  #adopt(record: SessionRecord, running: Running): LiveSession {
    const { providers, queue, backlog } = this.#parts;
    const live: LiveSession = new LiveSession(this.#parts, record, running, {
      ended: (exit) => this.#endSoon(live, exit),
      isLive: (id) => this.#live.has(id),
    });
    this.#live.set(record.id, live);
    providers.withdraw(record.id, true);
    backlog.add(`${PROVIDER} ${record.id}`, () => queue.release(record.id, PROVIDER));
    if (live.isByHand || running.isInherited)
      void providers.learn(running.adapter, record, live.pid, live.isByHand).then(() => live.changed());
    live.refresh();
    live.changed();
    return live;
  }

  #endSoon(live: LiveSession, exit: Exit | undefined): Promise<void> {
    return this.end(live, exit).catch((error: unknown) =>
      this.#parts.log.error({ err: error }, "Could not end a session"),
    );
  }

  /** For an agent that ended while nobody watched. Its file is read first, since its last turn may have completed. */
  #finishUnseen(record: SessionRecord, stored: LaunchRecord, exit: Exit | undefined): void {
    const { adapter, conversationId: id, conversationPath: path } = record;
    if (record.lastTurn?.outcome === "running") {
      const unheard = { unsavedReply: () => undefined, catchUp: () => undefined, changed: () => undefined };
      const canGoOn = (): boolean => !stored.headless && stored.host !== "byHand";
      const tracker = new TurnTracker(this.#parts, record, { ...unheard, canGoOn }, true);
      const conversation = path && historyOf(this.#parts.agents.adapter(adapter)).follow({ id, path }, () => undefined);
      if (conversation) replay(conversation, tracker);
      if (conversation) conversation.close();
      tracker.agentEnded(exit);
      tracker.release();
    }
    this.#finish(record, stored.id, exit);
  }

  /** Stores the end of a launch whose process is gone. */
  #finish(record: SessionRecord, launchId: string, exit: Exit | undefined): void {
    const { db, store, backlog, queue, records, log } = this.#parts;
    // It was in a conversation that another session keeps.
    if (record.conversationId === null && record.conversationPath)
      Object.assign(record, { conversationPath: undefined, hasTurns: undefined, title: null, firstPrompt: null });
    record.exit = exit;
    record.limitWait = store.holds.waitOf(record.id)?.shown;
    backlog.add(`finish ${launchId}`, () =>
      db.transaction(() => {
        // By the time that there is room on the disk, the session may have gone on, or away.
        if (!records.table.find(record.id) || (store.launches.ofSession(record.id)?.id ?? launchId) !== launchId)
          return;
        this.launcher.discard(launchId);
        queue.agentEnded(record.id, exit?.code === 0);
        records.table.save(record);
      }),
    );
    records.publish(record);
    log.info({ sessionId: record.id, code: exit?.code }, exit ? "The agent ended" : "Closed");
  }
}

/** An agent may exit with a failure's status although it only did what the user chose. */
function exitSeenBy(live: LiveSession, ending: Ending): Exit {
  const asked = ending.code ? live.driver.explainExit?.() : undefined;
  return asked ? { code: 0, reason: asked } : exitOf(ending, live.showsSecret);
}
