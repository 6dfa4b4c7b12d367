import type { Screen } from "../../platform/tmux/screen.ts";
import { retryOnScreen } from "./screen.ts";

/** An attempt that has not failed by then is taken to have gone through. */
const ATTEMPT_MS = 30_000;

/** Why Gemini retries a model call. Only its status row says so, and that is redrawn, and drops the cause after a while. */
export class Retries {
  #last: { attempt: string | undefined; cause: string; seenAt: number } | undefined;
  #progress: string | undefined;

  /** Call on every look. `progress` changes whenever the turn has got on, and is undefined outside one. */
  read(screen: Screen, progress: string | undefined, now = performance.now()): string | undefined {
    if (progress !== this.#progress || now - (this.#last?.seenAt ?? now) > ATTEMPT_MS) this.#last = undefined;
    this.#progress = progress;
    const shown = progress === undefined ? undefined : retryOnScreen(screen);
    if (shown) {
      const cause = shown.cause ?? this.#last?.cause ?? "the model call failed";
      this.#last = { attempt: shown.attempt, cause, seenAt: now };
    }
    const last = this.#last;
    return last && `Retrying${last.attempt ? ` (attempt ${last.attempt})` : ""}: ${last.cause}`;
  }
}
