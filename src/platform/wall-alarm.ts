import { Alarm } from "./async.ts";
import type { Clock } from "./clock.ts";

const LOOK_MS = 15_000;

/** One pending call at a time of day. A timer stands still while the machine sleeps, so this keeps looking at the clock. */
export class WallAlarm {
  readonly #clock: Clock;
  readonly #look: Alarm;
  #at = 0;

  constructor(action: () => void, clock: Clock) {
    this.#clock = clock;
    this.#look = new Alarm(() => (clock.now() >= this.#at ? action() : this.set(this.#at)), clock);
  }

  /** `Infinity` clears it. */
  set(at: number): void {
    this.#at = at;
    if (at === Infinity) this.#look.clear();
    else this.#look.set(Math.max(0, Math.min(at - this.#clock.now(), LOOK_MS)));
  }

  stop(): void {
    this.#look.stop();
  }
}
