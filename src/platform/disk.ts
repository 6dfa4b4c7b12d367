import { messageOf } from "../protocol/errors.ts";
import { Alarm } from "./async.ts";
import { systemClock } from "./clock.ts";
import { errnoOf } from "./files.ts";

export const DISK_FULL = "The disk is full, or cannot be written. Free some space.";

/** SQLite calls a quota or a size limit an I/O error. */
export function isDiskFull(error: unknown): boolean {
  return (
    ["ENOSPC", "EDQUOT", "EFBIG"].includes(errnoOf(error) ?? "") ||
    /database or disk is full|disk I\/O error/.test(messageOf(error))
  );
}

/** Makes a write that may be skipped on a full disk, and says whether it was made. */
export function ignoreDiskFull(write: () => unknown): boolean {
  try {
    write();
    return true;
  } catch (error) {
    if (isDiskFull(error)) return false;
    throw error;
  }
}

export const FULL_DISK_RETRY_MS = 2000;

/** Steps that must not be lost, and that wait, in order, while the disk has no room for what they store. */
export class Backlog {
  readonly #steps = new Map<string, () => unknown>();
  readonly #retry: Alarm;

  constructor(clock = systemClock) {
    this.#retry = new Alarm(() => this.flush(), clock);
  }

  get isEmpty(): boolean {
    return this.#steps.size === 0;
  }

  /** Takes the step now if it can. It replaces a waiting one of the same key. */
  add(key: string, step: () => unknown): void {
    if (this.#steps.size === 0 && ignoreDiskFull(step)) return;
    this.#steps.set(key, step);
    this.flush();
  }

  /** Takes the waiting steps, and says whether all were taken. */
  flush(): boolean {
    for (const [key, step] of this.#steps) {
      // The step is taken out first, since it may call `flush` itself.
      this.#steps.delete(key);
      if (ignoreDiskFull(step)) continue;
      const rest = [...this.#steps];
      this.#steps.clear();
      for (const entry of [[key, step] as const, ...rest]) this.#steps.set(...entry);
      this.#retry.set(FULL_DISK_RETRY_MS);
      return false;
    }
    return true;
  }
}
