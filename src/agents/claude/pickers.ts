import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../../platform/home.ts";
import type { Screen } from "../../platform/tmux/screen.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { AgentTerminal } from "../adapter.ts";
import type { Composer } from "../shared/composer.ts";
import { moveTo, pick, typeAnswer } from "../shared/menu.ts";
import type { MenuTarget } from "../shared/menu.ts";
import { noKeyFor } from "../shared/modes.ts";
import { REDRAW_MS } from "../shared/view.ts";
import type { DialogView } from "../shared/view.ts";
import type { Offer } from "./choices.ts";
import { readFlatComposer } from "./flat-screen.ts";
import { keysFor, withMenuKeys } from "./keys.ts";
import type { Action } from "./keys.ts";
import { claudeScreen } from "./screen.ts";

const STEP_MS = 5000;
/** A key in a dialog's first moment is ignored, and so is that same key from then on. */
const DEAF_MS = 600;

interface EffortPicker extends Record<"less" | "more" | "keep", Action> {
  command: string;
  title: string;
  level(view: DialogView | undefined, levels: string[]): string | undefined;
}

const EFFORT_SLIDER: EffortPicker = {
  command: "/effort",
  title: "Effort",
  less: "effortSlider:decreaseEffort",
  more: "effortSlider:increaseEffort",
  keep: "effortSlider:thisSessionOnly",
  level: sliderLevel,
};

/** In screen-reader mode `/effort` has no key for this session only, but the model picker sets an effort too. */
const EFFORT_IN_MODEL_PICKER: EffortPicker = {
  command: "/model",
  title: "Select model",
  less: "modelPicker:decreaseEffort",
  more: "modelPicker:increaseEffort",
  keep: "modelPicker:thisSessionOnly",
  level: (view) => /^\S (\w+) effort\b/m.exec(view?.lines.join("\n") ?? "")?.[1]?.toLowerCase(),
};

/** Works Claude's pickers with their "this session only" key. `/model NAME` would rewrite the user's default. */
export class Pickers {
  readonly #terminal: AgentTerminal;
  readonly #composer: Composer;
  readonly #env: Env;

  constructor(terminal: AgentTerminal, composer: Composer, env: Env) {
    this.#env = env;
    this.#terminal = terminal;
    this.#composer = composer;
  }

  async setModel(id: string, offer: Offer): Promise<void> {
    const model = offer.models.findLast(({ value, resolvedModel }) => value === id || resolvedModel === id);
    if (!model)
      throw refusal(
        "model",
        id,
        offer.models.map(({ value }) => value),
      );
    const isWanted = (label: string): boolean => label.replace(" ✔", "") === model.displayName;
    const keep = this.#keys("modelPicker:thisSessionOnly");
    await this.#open("/model", "Select model");
    const target = this.#target("Select model");
    const typed = this.#dialog("Select model")?.menu.find(({ label }) => isWanted(label))?.typed;
    await this.#finish(await (typed ? typeAnswer(target, typed) : moveTo(target, isWanted)), keep);
  }

  async setEffort(effort: string, offer: Offer): Promise<void> {
    const levels = [...new Set(offer.models.flatMap((model) => model.supportedEffortLevels))];
    if (!levels.includes(effort)) throw refusal("effort", effort, levels);
    const picker = readFlatComposer(await this.#terminal.look()) ? EFFORT_IN_MODEL_PICKER : EFFORT_SLIDER;
    const [less, more, keep] = [this.#keys(picker.less), this.#keys(picker.more), this.#keys(picker.keep)];
    const shown = (): string | undefined => picker.level(this.#dialog(picker.title), levels);
    await this.#open(picker.command, picker.title);
    for (let step = 0; step < levels.length; step++) {
      const level = shown();
      if (!level || level === effort) break;
      await this.#terminal.press(...(levels.indexOf(effort) > levels.indexOf(level) ? more : less));
      await this.#terminal.until(() => (shown() ?? level) !== level, 1000);
    }
    await this.#finish(shown() === effort, keep);
  }

  #keys(action: Action): string[] {
    const keys = keysFor(this.#env, action);
    if (!keys) throw noKeyFor(`does ${action}`);
    return keys;
  }

  async #open(command: string, title: string): Promise<void> {
    const reason = await this.#composer.command(command);
    if (!reason && (await this.#terminal.until(() => this.#dialog(title), STEP_MS))) return;
    throw new CodeTapError("conflict", `Claude Code did not open ${command}. ${reason ?? "Look at its terminal"}.`);
  }

  async #finish(found: boolean, keep: string[]): Promise<void> {
    const isPicker = (): boolean => this.#dialog("Select model") !== undefined || this.#dialog("Effort") !== undefined;
    if (isPicker()) await (found ? this.#terminal.press(...keep) : this.#target("").terminal.press("Escape"));
    await this.#terminal.until(() => !isPicker(), STEP_MS);
    await this.#acceptWarning();
    if (!found) throw new CodeTapError("unsupported", "Claude Code does not offer that for this session.");
  }

  /** Claude may warn that its cache is lost with the change. */
  async #acceptWarning(): Promise<void> {
    const warning: MenuTarget = { ...this.#target(""), isSame: ({ title }) => /^(Switch|Change) /.test(title ?? "") };
    const isWarning = (screen: Screen): boolean => {
      const view = claudeScreen.read(screen);
      return view.kind === "dialog" && warning.isSame(view);
    };
    const isBack = (screen: Screen): boolean => claudeScreen.read(screen).kind === "composer";
    await this.#terminal.until((screen) => isWarning(screen) || isBack(screen), STEP_MS);
    if (!(await this.#terminal.until(isWarning, REDRAW_MS))) return;
    await sleep(DEAF_MS);
    await pick(warning, (label) => label.startsWith("Yes"));
    await this.#terminal.until(isBack, STEP_MS);
  }

  #dialog(title: string): DialogView | undefined {
    const view = claudeScreen.read(this.#terminal.screen);
    return view.kind === "dialog" && view.title === title ? view : undefined;
  }

  #target(title: string): MenuTarget {
    return {
      terminal: withMenuKeys(this.#terminal, this.#env),
      reader: claudeScreen,
      isSame: (view) => view.title === title,
    };
  }
}

/** The level whose name stands nearest under the slider's mark. */
function sliderLevel(view: DialogView | undefined, levels: string[]): string | undefined {
  const row = view?.lines.findIndex((line) => line.includes("▲")) ?? -1;
  const mark = view?.lines[row]?.indexOf("▲") ?? 0;
  const words = [...(view?.lines[row + 1] ?? "").matchAll(/\w+/g)].filter(([word]) => levels.includes(word));
  const distance = (word: RegExpExecArray): number => Math.abs(word.index + word[0].length / 2 - mark);
  return words.toSorted((a, b) => distance(a) - distance(b))[0]?.[0];
}

function refusal(what: string, given: string, known: string[]): CodeTapError {
  return new CodeTapError("bad_request", `Claude Code has no ${what} "${given}". Choose one of: ${known.join(", ")}.`);
}
