import type { CoreApi } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import type { Env } from "../../platform/home.ts";
import type { Log } from "../../platform/log.ts";
import { findPower, type Power, startHolder } from "../../platform/power.ts";

/** Time to read the reply on a phone, and to answer it. */
export const AFTER_WORK_MS = 15 * 60_000;
/** Nothing tells us when the cable is pulled. */
export const LOOK_MS = 60_000;
const RETRY_MS = 10 * 60_000;

/** `working` includes waiting for the user. `live` means that every agent is idle, or that one will be resumed at a time. */
export type Demand = "working" | "live" | "none";

/** Keeps the machine awake while a session works or waits and a while after, and on mains power while any is live. */
export class Awake {
  readonly #power: Power;
  readonly #env: Env;
  readonly #log: Pick<Log, "info">;
  readonly #next = new Alarm(() => void this.#look());
  #demand: Demand = "none";
  #workEndedAt = -Infinity;
  #retryAt = 0;
  #letGo: (() => void) | undefined;
  #isStopped = false;

  constructor(power: Power, env: Env, log: Pick<Log, "info">) {
    this.#power = power;
    this.#env = env;
    this.#log = log;
  }

  async set(demand: Demand): Promise<void> {
    if (demand === this.#demand) return;
    if (this.#demand === "working") this.#workEndedAt = Date.now();
    this.#demand = demand;
    await this.#look();
  }

  stop(): void {
    this.#isStopped = true;
    this.#next.stop();
    this.#release();
  }

  async #look(): Promise<void> {
    const isOnMains = this.#demand === "live" && !this.#isNearWork() && (await this.#power.isOnMains());
    const isWanted = !this.#isStopped && (this.#isNearWork() || (isOnMains && this.#demand === "live"));
    if (!isWanted) this.#release();
    else if (!this.#letGo && Date.now() >= this.#retryAt) this.#hold(this.#power.holders);
    if (isWanted || this.#demand !== "none") this.#next.set(LOOK_MS);
  }

  #isNearWork(): boolean {
    return this.#demand === "working" || Date.now() - this.#workEndedAt < AFTER_WORK_MS;
  }

  #hold([holder = [], ...others]: string[][]): void {
    const startedAt = Date.now();
    this.#letGo = startHolder(holder, this.#env, (said) => {
      this.#letGo = undefined;
      // One that had held for a while was not refused, and the next look starts it again.
      if (Date.now() - startedAt >= LOOK_MS) return;
      if (others.length > 0) return this.#hold(others);
      if (this.#retryAt === 0) this.#log.info({ said }, "The machine cannot be kept awake");
      this.#retryAt = Date.now() + RETRY_MS;
    });
  }

  #release(): void {
    this.#letGo?.();
    this.#letGo = undefined;
  }
}

export function demandOf({ lifecycle, resets, schedule }: CoreApi): Demand {
  const live = lifecycle.all();
  if (live.some(({ state }) => state !== "idle")) return "working";
  return live.length > 0 || resets.isExpecting || schedule.isExpecting ? "live" : "none";
}

/** Returns the function that stops it. A task's set-up and checks count as work. */
export function keepAwake(core: CoreApi, env: Env, runsCommands: () => boolean): () => void {
  const { config, hub, log } = core;
  const power = config.keepAwake ? findPower(env) : undefined;
  if (!power) return () => undefined;
  const awake = new Awake(power, env, log);
  let hasCommands = runsCommands();
  const update = (): void => void awake.set(hasCommands ? "working" : demandOf(core));
  const unsubscribe = hub.subscribe(({ type }) => {
    if (type.startsWith("task")) hasCommands = runsCommands();
    if (type.startsWith("task") || type === "session" || type === "message") update();
  });
  update();
  return () => {
    unsubscribe();
    awake.stop();
  };
}
