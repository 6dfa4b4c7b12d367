import fs from "node:fs";
import { pino } from "pino";
import { Agents } from "../../../src/core/agents/agents.ts";
import { type Core, createCore } from "../../../src/core/core.ts";
import { type Environment, Environments } from "../../../src/core/environment/environment.ts";
import { createWork, type Work } from "../../../src/daemon/work.ts";
import { movedNotice } from "../../../src/features/notify/notices.ts";
import type { Notice } from "../../../src/features/notify/notifier.ts";
import { tellOfPullRequests } from "../../../src/features/notify/pull-request-notices.ts";
import { SessionWatch } from "../../../src/features/notify/session-watch.ts";
import { tellOfTasks } from "../../../src/features/notify/task-notices.ts";
import type { Config } from "../../../src/platform/config-file.ts";
import type { Env, Home } from "../../../src/platform/home.ts";
import { Database, type Value } from "../../../src/platform/sqlite/database.ts";
import type { Change } from "../../../src/protocol/events.ts";
import { applyChange, EMPTY_STATE, type LiveState } from "../../../src/protocol/state.ts";
import type { Machine } from "./adapters.ts";
import type { TestClock } from "./clock.ts";

/** A database whose disk can fill up, also in the middle of a transaction. */
export class TestDatabase extends Database {
  /** How many more writes succeed. */
  room = Infinity;
  refused = 0;
  whenFull: (() => void) | undefined;
  /** How many rows have been read and written, which is how tests weigh work. */
  rows = 0;

  override run(sql: string, ...values: Value[]): number {
    if (this.room <= 0) {
      if (this.refused++ === 0) this.whenFull?.();
      throw new Error("database or disk is full");
    }
    this.room--;
    this.rows++;
    return super.run(sql, ...values);
  }

  override all<Row>(sql: string, ...values: Value[]): Row[] {
    const rows = super.all<Row>(sql, ...values);
    // The constructor of `Database` reads before this class has its fields.
    this.rows = (this.rows || 0) + Math.max(1, rows.length);
    return rows;
  }
}

/** It asks no login shell. */
class FixedEnvironments extends Environments {
  override async fromElsewhere(_cwd: string | undefined, shell: Env): Promise<Environment> {
    return { env: shell };
  }
}

export interface Setting {
  home: Home;
  config: Config;
  env: Env;
  clock: TestClock;
  machine: Machine;
  notices: Notice[];
  errors: string[];
}

/** The core and its features as one daemon runs them, with a client that follows every change. */
export class TestDaemon {
  readonly db: TestDatabase;
  readonly core: Core;
  readonly work: Work;
  readonly changes: Change[] = [];
  readonly #death = new AbortController();
  #view: LiveState = EMPTY_STATE;
  #applied = 0;

  constructor({ home, config, env, clock: time, machine, notices, errors }: Setting) {
    const { signal } = this.#death;
    const clock = time.until(signal);
    const { adapters, host } = machine.connect(clock, signal);
    const environments = new FixedEnvironments(env, {}, adapters);
    for (const folder of [home.run, home.launches]) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.db = new TestDatabase(home.database);
    this.core = createCore({
      home,
      config,
      clock,
      environments,
      log: pino({ level: "error" }, { write: (line) => signal.aborted || errors.push(line) }),
      db: this.db,
      hosts: { terminal: host, process: host, byHand: host },
      curl: "curl",
      agents: new Agents(adapters, config, home, environments),
    });
    this.core.hub.subscribe((change) => this.changes.push(change));
    this.work = createWork(this.core, "");
    const tell = (notice: Notice): void => void notices.push(notice);
    const ignore = (): void => undefined;
    const notifier = { tell, raise: tell, withdraw: ignore, withdrawLapsed: ignore, stop: ignore };
    new SessionWatch(this.core, notifier, (id) => this.work.tasks.has(id));
    tellOfTasks(this.work.tasks, notifier);
    tellOfPullRequests(this.core, this.work, notifier);
    this.work.movesAtLimit.onMoved((session, text) => tell(movedNotice(session, text)));
  }

  /** What a client knows that connected at the start, and has applied every change since. */
  get view(): LiveState {
    for (const change of this.changes.slice(this.#applied)) this.#view = applyChange(this.#view, change);
    this.#applied = this.changes.length;
    return this.#view;
  }

  async start(): Promise<void> {
    await this.work.start();
    const { sessions, requests, messages } = this.core.catalog.snapshot();
    this.#view = {
      ...EMPTY_STATE,
      requests,
      messages,
      sessions: Object.fromEntries(sessions.map((one) => [one.sessionId, one])),
    };
    this.#applied = this.changes.length;
  }

  /** As `kill -9`: it stores nothing more, hears nothing more, and its timers never fire. */
  async kill(): Promise<void> {
    this.db.room = 0;
    this.#death.abort();
    // This ends the commands of its tasks and its watches, which would otherwise outlast the test.
    const stopped = this.work.stop();
    for (const live of this.core.lifecycle.all()) live.release();
    await Promise.race([stopped, new Promise((resolve) => setTimeout(resolve, 200))]);
  }
}
