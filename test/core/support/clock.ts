import { setImmediate } from "node:timers/promises";
import type { Clock } from "../../../src/platform/clock.ts";

interface Timer {
  at: number;
  action: () => void;
}

/** Time that passes only when a test says so. */
export class TestClock implements Clock {
  // Files have real times, so it begins at the real one.
  #now = Date.now();
  #timers: Timer[] = [];

  now(): number {
    return this.#now;
  }

  /** As when the machine's clock is corrected. Timers keep their delays. */
  setBack(ms: number): void {
    this.#now -= ms;
    for (const timer of this.#timers) timer.at -= ms;
  }

  /** As when the machine sleeps: the clock moves on, and timers keep their delays. */
  suspend(ms: number): void {
    this.setBack(-ms);
  }

  after(delayMs: number, action: () => void): () => void {
    const timer = { at: this.#now + Math.max(0, delayMs), action };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => (this.#timers = this.#timers.filter((other) => other !== timer));
  }

  /** Whatever a timer sets going gets to finish before the next one fires. */
  async pass(ms: number): Promise<void> {
    const end = this.#now + ms;
    await setImmediate();
    for (let timer = this.#timers[0]; timer && timer.at <= end; timer = this.#timers[0]) {
      this.#timers.shift();
      this.#now = timer.at;
      timer.action();
      await setImmediate();
    }
    // Several calls may wait at once, and each lets time pass.
    this.#now = Math.max(this.#now, end);
  }

  /** The clock of one process. Its timers die with it. */
  until(death: AbortSignal): Clock {
    return { now: () => this.now(), after: (delayMs, action) => this.after(delayMs, () => death.aborted || action()) };
  }
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
