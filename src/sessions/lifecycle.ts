import type { HookCall } from "../adapters/adapter.ts";
import type { Exit } from "../protocol/session.ts";
import { CodeTapError } from "../protocol/errors.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { poll, Serial } from "../system/async.ts";
import { ifRoom } from "../system/disk.ts";
import type { Env } from "../system/home.ts";
import { Terminal } from "../terminal/terminal.ts";
import type { FoundAgent } from "./agents.ts";
import type { Core } from "./core.ts";
import { exitOf, failedAtOnce, Launcher } from "./launcher.ts";
import type { Launched } from "./launcher.ts";
import { LiveSession } from "./live-session.ts";
import type { Running } from "./live-session.ts";

const TAKE_OVER_MS = 10_000;

/** Which sessions are live. Takes each from launch, or from an earlier daemon, to its end. */
export class Lifecycle {
  readonly launcher: Launcher;
  /** Sessions that must not be launched yet, and what they wait for. Their messages wait too. */
  readonly holds = new Map<string, string>();
  readonly #core: Core;
  readonly #live = new Map<string, LiveSession>();
  readonly #turns = new Map<string, { serial: Serial; users: number }>();
  readonly #afterEnd: ((record: SessionRecord) => Promise<void>)[] = [];
  /** Sessions whose agent has been stopped for a restart. */
  readonly #restarting = new WeakSet<LiveSession>();

  constructor(core: Core) {
    this.#core = core;
    this.launcher = new Launcher(core);
  }

  get(sessionId: string): LiveSession | undefined {
    return this.#live.get(sessionId);
  }

  all(): LiveSession[] {
    return [...this.#live.values()];
  }

  /** Launches and ends of one session take turns, so that a conversation never has two processes. */
  async inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    const turn = this.#turns.get(key) ?? { serial: new Serial(), users: 0 };
    this.#turns.set(key, turn);
    turn.users++;
    try {
      return await turn.serial.run(work);
    } finally {
      if (--turn.users === 0) this.#turns.delete(key);
    }
  }

  /**
   * `work` runs whenever a live session has ended, a headless run too, still in that session's turn: its process is
   * gone, and no run or resume can start until `work` is done. So it must not call `inTurn` for that session.
   */
  afterEnd(work: (record: SessionRecord) => Promise<void>): void {
    this.#afterEnd.push(work);
  }

  /** Call it in the session's turn. Resolves with anything that the user should be told. */
  async launch(record: SessionRecord, found: FoundAgent, env: Env, resume?: string): Promise<string | undefined> {
    const launched = await this.launcher.start(record, found, env, resume);
    this.#core.log.info({ sessionId: record.id, adapter: record.adapter, version: found.version, resume }, "Launched");
    if (launched.announcement) this.#core.log.info(launched.announcement);
    if (!(await this.#takeOver(record, launched))) throw failedAtOnce(found.adapter, record.exit);
    return launched.announcement;
  }

  /** Finds the agents that an earlier daemon left running. */
  async recover(): Promise<void> {
    const { store, tmux, outbox, log } = this.#core;
    this.launcher.sweep();
    // A daemon may have died between taking a first prompt and launching its agent.
    const launched = new Set(store.launches.all().map(({ sessionId }) => sessionId));
    for (const { sessionId } of outbox.unsettled())
      if (!launched.has(sessionId) && !this.holds.has(sessionId) && !store.sessions.find(sessionId)?.awaitsProvider)
        outbox.strand(sessionId);
    const launches = store.launches.all().filter(({ guest, headless }) => !guest && !headless);
    if (launches.length === 0) return;
    const [names] = await Promise.all([tmux.sessionNames(), tmux.dropControlClients()]);
    const failed = (error: unknown): void => log.error({ err: error }, "Could not take over an agent");
    await Promise.all(launches.map((stored) => this.#recoverOne(stored, names).catch(failed)));
  }

  /** A launch that could not be taken over at the start may still have its agent, and must not get a second. */
  async retake(sessionId: string): Promise<LiveSession | undefined> {
    const stored = this.#core.store.launches.all().find((launch) => launch.sessionId === sessionId);
    return stored && this.#recoverOne(stored, await this.#core.tmux.sessionNames());
  }

  async #recoverOne(stored: LaunchRecord, running: string[]): Promise<LiveSession | undefined> {
    const { records, agents, environments } = this.#core;
    const record = records.get(stored.sessionId);
    if (!running.includes(stored.id)) {
      this.finish(record, stored.id, exitOf(undefined, true));
      return undefined;
    }
    const launch = this.launcher.describe(record, stored, await environments.recent());
    return this.#takeOver(record, { adapter: agents.adapter(record.adapter), launch, stored }, true);
  }

  /** A quick agent's first hook can come before its launch has returned. */
  async hook(sessionId: string, call: HookCall): Promise<string | undefined> {
    const known = this.get(sessionId);
    const live =
      known && !this.#restarting.has(known) ? known : await this.inTurn(sessionId, async () => this.get(sessionId));
    return live?.driver.hook?.(call);
  }

  /** Makes a running agent a live session. */
  adopt(record: SessionRecord, running: Running): LiveSession {
    const live: LiveSession = new LiveSession(this.#core, record, running, {
      ended: (exit) => this.endSoon(live, exit),
      isLive: (id) => this.#live.has(id),
    });
    this.#live.set(record.id, live);
    const { providers } = this.#core;
    const isGuest = running.stored.guest !== undefined;
    providers.withdraw(record.id, true);
    if (isGuest || running.inherited)
      void providers.learn(running.adapter, record, running.pid, isGuest).then(() => live.changed());
    live.refresh();
    live.changed();
    return live;
  }

  /** With no `exit`, the user asked for it. An agent started by hand is only let go. */
  end(live: LiveSession, exit?: Exit): Promise<void> {
    const { record, running } = live;
    live.release();
    return this.inTurn(record.id, async () => {
      if (this.#live.get(record.id) !== live) return;
      this.#core.inbox.sync(record.id, running.stored.id, []);
      await running.terminal?.kill();
      await running.headless?.stop();
      this.#live.delete(record.id);
      this.finish(record, running.stored.id, exit);
      for (const work of this.#afterEnd)
        await work(record).catch((error: unknown) => this.#core.log.error({ err: error }, "Work after an end failed"));
    });
  }

  /** Stops an agent, whose session stays live and keeps its queue while `relaunch` runs. Call it in the session's turn. */
  async replace(live: LiveSession, relaunch: () => Promise<void>): Promise<void> {
    const { record, running } = live;
    live.retire();
    try {
      await running.terminal?.kill();
      this.launcher.discard(running.stored.id);
      this.#restarting.add(live);
      await relaunch();
    } finally {
      if (this.#live.get(record.id) === live) {
        this.#live.delete(record.id);
        this.finish(record, running.stored.id, record.exit ?? { code: null, reason: "It did not start again." });
      }
    }
  }

  endSoon(live: LiveSession, exit: Exit): void {
    this.end(live, exit).catch((error: unknown) => this.#core.log.error({ err: error }, "Could not end a session"));
  }

  /** For a launch whose process is gone. */
  finish(record: SessionRecord, launchId: string, exit: Exit | undefined): void {
    // On a full disk its row stays, and is finished when the session is next used.
    ifRoom(() => {
      this.#core.outbox.strand(record.id);
      this.launcher.discard(launchId);
    });
    // It was in a conversation that another session keeps.
    if (record.conversationId === null && record.conversationPath)
      Object.assign(record, { conversationPath: undefined, hasTurns: undefined, title: null, firstPrompt: null });
    record.exit = exit;
    ifRoom(() => this.#core.records.table.save(record));
    this.#core.records.publish(record);
    this.#core.log.info({ sessionId: record.id, code: exit?.code }, exit ? "The agent ended" : "Closed");
  }

  /** Lets go of every agent, which goes on running. */
  async release(): Promise<void> {
    await Promise.all([...this.#turns.keys()].map((key) => this.inTurn(key, async () => undefined)));
    for (const live of this.all()) {
      live.release();
      live.running.terminal?.release();
    }
  }

  /** Undefined if the agent had already ended. */
  async #takeOver(record: SessionRecord, launched: Launched, isOld = false): Promise<LiveSession | undefined> {
    const { id } = launched.stored;
    let live: LiveSession | undefined;
    let exit: Exit | undefined;
    const terminal = await Terminal.open(this.#core.tmux, id, launched.launch.folder, {
      changed: () => live?.refresh(),
      ended: (death) => {
        // Nobody saw what an agent showed while the daemon was down. It may have been a sign-in.
        exit = exitOf(death, live?.showsSecret ?? isOld);
        if (live) this.endSoon(live, exit);
      },
    });
    if (!(await poll(async () => exit ?? terminal.look().catch(() => exit), TAKE_OVER_MS, 100)) && isOld) {
      terminal.release();
      throw new CodeTapError("unavailable", "The agent still runs, but tmux does not let CodeTap see it. Try again.");
    }
    if (!exit && terminal.pid !== undefined)
      return (live = this.adopt(record, { ...launched, pid: terminal.pid, terminal, inherited: isOld }));
    await terminal.kill();
    this.finish(record, id, exit);
    return undefined;
  }
}
