import { Alarm } from "../../platform/async.ts";
import type { DriverContext } from "../adapter.ts";
import { waitsForBackground } from "./screen.ts";

/** Work that was stopped is followed by no turn, so the wait for one has to end. */
const FOLLOW_UP_MS = 2000;

/**
 * Subagents that outlast their turn. When they finish, Claude takes another turn by itself, and can call itself idle
 * before that turn has begun or is in its file. The session must not look finished meanwhile.
 */
export class Background {
  readonly #context: DriverContext;
  readonly #followUp: Alarm;
  #lastSeenAt: number | undefined;

  constructor(context: DriverContext, refresh: () => void) {
    this.#context = context;
    this.#followUp = new Alarm(() => {
      this.#lastSeenAt = undefined;
      refresh();
    });
  }

  /** Call on every look, with what Claude says of itself. True while only the background keeps it busy. */
  watch(isBusy: boolean): boolean {
    const { terminal } = this.#context;
    if (isBusy) {
      const isWaiting = terminal !== undefined && waitsForBackground(terminal.screen);
      if (isWaiting) this.#lastSeenAt = Date.now();
      this.#followUp.clear();
      return isWaiting;
    }
    if (this.#lastSeenAt === undefined) return false;
    if ((this.#context.conversation()?.turnEnds.at(-1)?.at ?? 0) > this.#lastSeenAt) this.#lastSeenAt = undefined;
    else if (!this.#followUp.isSet) this.#followUp.set(FOLLOW_UP_MS);
    return this.#lastSeenAt !== undefined;
  }

  release(): void {
    this.#followUp.stop();
  }
}
