import { type Clock, systemClock } from "./clock.ts";

/** Runs tasks one at a time, in the order they were given. */
export class Serial {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T> | T): Promise<T> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => undefined);
    return result;
  }
}

/** One piece of work at a time for each key. */
export class Locks {
  readonly #held = new Map<string, { serial: Serial; users: number }>();

  async withLock<T>(key: string, work: () => Promise<T> | T): Promise<T> {
    const lock = this.#held.get(key) ?? { serial: new Serial(), users: 0 };
    this.#held.set(key, lock);
    lock.users++;
    try {
      return await lock.serial.run(work);
    } finally {
      if (--lock.users === 0) this.#held.delete(key);
    }
  }

  /** Resolves once the work that is waiting now is done. */
  async drain(): Promise<void> {
    await Promise.all([...this.#held.keys()].map((key) => this.withLock(key, () => undefined)));
  }
}

/** For the short waits that have no event. Resolves with the first truthy value, or undefined at the time limit. */
export async function poll<T>(
  read: () => Promise<T> | T,
  timeoutMs: number,
  everyMs = 20,
  clock = systemClock,
): Promise<T | undefined> {
  const limit = new Alarm(() => undefined, clock);
  if (timeoutMs > 0) limit.set(timeoutMs);
  try {
    for (;;) {
      const value = await read();
      if (value) return value;
      if (!limit.isSet) return undefined;
      await new Promise<void>((resolve) => clock.after(everyMs, resolve));
    }
  } finally {
    limit.stop();
  }
}

/** One pending call that can be moved or cancelled. */
export class Alarm {
  readonly #action: () => void;
  readonly #clock: Clock;
  #cancel: (() => void) | undefined;
  #stopped = false;

  constructor(action: () => void, clock = systemClock) {
    this.#action = action;
    this.#clock = clock;
  }

  get isSet(): boolean {
    return this.#cancel !== undefined;
  }

  set(delayMs: number): void {
    this.clear();
    if (this.#stopped) return;
    this.#cancel = this.#clock.after(delayMs, () => {
      this.#cancel = undefined;
      this.#action();
    });
  }

  clear(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  /** Clears the alarm for good, so that work still in flight cannot set it again. */
  stop(): void {
    this.#stopped = true;
    this.clear();
  }
}

const beats = new Map<number, { timer: NodeJS.Timeout; steps: Set<() => void> }>();

/**
 * Calls `step` at each beat until the returned function is called; the first may come at once. All steps of a period
 * share a timer, because waking costs an idle daemon more than they do.
 */
export function onBeat(everyMs: number, step: () => void): () => void {
  const steps = beats.get(everyMs)?.steps ?? new Set();
  if (!beats.has(everyMs)) {
    const timer = setInterval(() => steps.forEach(runApart), everyMs);
    beats.set(everyMs, { timer: timer.unref(), steps });
  }
  steps.add(step);
  return () => {
    if (!steps.delete(step) || steps.size > 0) return;
    clearInterval(beats.get(everyMs)?.timer);
    beats.delete(everyMs);
  };
}

/** Runs one of several steps. Its error is thrown later, so that the other steps still run. */
export function runApart(step: () => void): void {
  try {
    step();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
