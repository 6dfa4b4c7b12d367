import type { DriverContext } from "../adapter.ts";
import { willContinue } from "./screen.ts";
import type { ClaudeTui } from "./tui.ts";

/** The notice of an Escape. Its other reasons for cancelling, such as an exit, have other words. */
const CANCELLED = /^Automatic continue cancelled · \/rate-limit-options/;

/** The timer with which Claude goes on by itself after a plan's limit. */
export class AutoContinue {
  readonly #context: DriverContext;
  readonly #tui: ClaudeTui;
  /** The timer was seen to run, and we have not cancelled it. */
  #wasSet = false;
  #cancels = 0;

  constructor(context: DriverContext, tui: ClaudeTui) {
    this.#context = context;
    this.#tui = tui;
  }

  /** Call on every look. Says whether the timer runs. */
  watch(isIdle: boolean): boolean {
    const { terminal, emit } = this.#context;
    const isSet = terminal !== undefined && willContinue(terminal.screen);
    if (isSet || !isIdle) this.#wasSet = isSet && this.#cancels === 0;
    if (isSet || !this.#wasSet) return isSet;
    const [last] = this.#context.conversation()?.newestPage(1).items ?? [];
    if (last?.kind !== "notice" || !CANCELLED.test(last.text)) return false;
    this.#wasSet = false;
    emit({ type: "going-on-cancelled" });
    return false;
  }

  async cancel(): Promise<void> {
    this.#wasSet = false;
    this.#cancels++;
    await this.#tui.cancelContinuing().finally(() => this.#cancels--);
  }
}
