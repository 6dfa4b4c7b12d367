import { Alarm } from "../../platform/async.ts";
import type { Clock } from "../../platform/clock.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";

/** At most one pending call for each task. One that finds the disk full is made again after the same delay. */
export class Timers {
  readonly #clock: Clock;
  readonly #timers = new Map<string, { alarm: Alarm; delayMs: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Sets a timer, unless one with this delay is set already. */
  ensure(id: string, delayMs: number, action: () => void): void {
    if (this.#timers.get(id)?.delayMs === delayMs) return;
    this.clear(id);
    const alarm = new Alarm(() => {
      this.#timers.delete(id);
      if (!ignoreDiskFull(action)) this.ensure(id, delayMs, action);
    }, this.#clock);
    this.#timers.set(id, { alarm, delayMs });
    alarm.set(delayMs);
  }

  /** Begins the wait anew, if there is one. */
  restart(id: string): void {
    const timer = this.#timers.get(id);
    timer?.alarm.set(timer.delayMs);
  }

  clear(id: string): void {
    this.#timers.get(id)?.alarm.stop();
    this.#timers.delete(id);
  }

  clearAll(): void {
    for (const id of this.#timers.keys()) this.clear(id);
  }
}
