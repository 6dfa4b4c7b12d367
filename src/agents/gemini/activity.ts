import { Alarm } from "../../platform/async.ts";
import type { Screen } from "../../platform/tmux/screen.ts";
import type { AgentState, DriverContext } from "../adapter.ts";
import { geminiScreen, isRestarting, looksBusy, looksQuiet, showsConversation, titleState } from "./screen.ts";

/** After this long at a composer with no SessionStart, the user must have turned hooks off. */
const HOOK_PATIENCE_MS = 8000;
/** After this long with a saved conversation that is not drawn, Gemini must have failed to load it. */
const PAST_PATIENCE_MS = 30_000;
/** How long the screen and the file must both say that the turn is over, against a title that says otherwise. */
const TITLE_PATIENCE_MS = 1000;

/** Whether Gemini is starting, idle or busy. Its title says so, unless that is turned off or a resize has cost it a change. */
export class Activity {
  current: AgentState["activity"] = "starting";
  readonly #conversation: DriverContext["conversation"];
  readonly #noHook: Alarm;
  readonly #noPast: Alarm;
  readonly #titleDoubt: Alarm;
  #isStarted: boolean;
  /** It has loaded the conversation that it resumes, or has none to load. */
  #hasPast: boolean;
  #showedRestart = false;
  /** When a turn began that the title does not show yet. Drawing a very long line holds Gemini up for many seconds. */
  #announced: number | undefined;
  #title = "";
  #isTitleStale = false;

  /** `refresh` is called when a wait is over. */
  constructor(conversation: DriverContext["conversation"], isStarted: boolean, refresh: () => void) {
    this.#conversation = conversation;
    this.#isStarted = this.#hasPast = isStarted;
    this.#noPast = new Alarm(() => {
      this.#hasPast = true;
      refresh();
    });
    this.#noHook = new Alarm(() => {
      this.started();
      refresh();
    });
    this.#titleDoubt = new Alarm(() => {
      this.#isTitleStale = true;
      refresh();
    });
  }

  started(): void {
    this.#isStarted = true;
    this.#noHook.clear();
  }

  /**
   * Gemini restarts itself after a change of trust or sign-in. Its composer is back before its conversation is, and a
   * prompt typed then goes to the model alone.
   */
  ended(): void {
    this.#isStarted = this.#hasPast = false;
    this.#announced = undefined;
    this.current = "starting";
  }

  turnBegan(): void {
    this.#announced = Date.now();
    this.#hasPast = true;
  }

  turnEnded(): void {
    this.#announced = undefined;
  }

  /** Call on every look. */
  update(screen: Screen): void {
    const showsRestart = isRestarting(screen);
    if (showsRestart && !this.#showedRestart) this.ended();
    this.#showedRestart = showsRestart;
    this.current = this.#read(screen);
  }

  release(): void {
    this.#noHook.stop();
    this.#noPast.stop();
    this.#titleDoubt.stop();
  }

  #read(screen: Screen): AgentState["activity"] {
    const title = this.#believedTitle(screen);
    const showsWork = title ? title !== "idle" : looksBusy(screen);
    if (this.#announced && (showsWork || this.#hasNoticeSince(this.#announced))) this.#announced = undefined;
    if ((showsWork && (title || this.#isStarted)) || this.#announced) return "busy";
    if (geminiScreen.read(screen).kind !== "composer") return this.current;
    if (this.#isStarted) return this.#isLoading(screen) ? "starting" : "idle";
    if (!this.#noHook.isSet) this.#noHook.set(HOOK_PATIENCE_MS);
    return "starting";
  }

  /** Its composer and its first hook both come before the past is loaded. A prompt typed then goes to the model alone. */
  #isLoading(screen: Screen): boolean {
    if (!this.#hasPast) {
      const items = this.#conversation()?.newestPage(10).items ?? [];
      this.#hasPast = items.every(({ kind }) => kind === "notice") || showsConversation(screen);
    }
    if (this.#hasPast) this.#noPast.clear();
    else if (!this.#noPast.isSet) this.#noPast.set(PAST_PATIENCE_MS);
    return !this.#hasPast;
  }

  #believedTitle(screen: Screen): ReturnType<typeof titleState> {
    if (screen.title !== this.#title) [this.#title, this.#isTitleStale] = [screen.title, false];
    if (this.#isTitleStale) return undefined;
    const title = titleState(screen);
    const isDoubtful = title && title !== "idle" && looksQuiet(screen) && this.#fileEndsTurn();
    if (!isDoubtful) this.#titleDoubt.clear();
    else if (!this.#titleDoubt.isSet) this.#titleDoubt.set(TITLE_PATIENCE_MS);
    return title;
  }

  #fileEndsTurn(): boolean {
    const file = this.#conversation();
    const kind = file?.newestPage(1).items[0]?.kind;
    return (kind === "assistant" || kind === "notice") && file?.openCalls().length === 0;
  }

  /** An interrupt and a denial end in a notice, and fire no hook. */
  #hasNoticeSince(time: number): boolean {
    const last = this.#conversation()?.newestPage(1).items[0];
    return last?.kind === "notice" && (last.at ?? 0) >= time;
  }
}
