import fs from "node:fs";
import { Alarm, poll } from "../../platform/async.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Settings } from "../../protocol/session.ts";
import type { AgentTerminal, Launch } from "../adapter.ts";
import { watchFile } from "../conversation/watch.ts";
import {
  type Choice,
  type DeskState,
  exchangePath,
  MODES,
  PLAN_AGENT,
  readExchange,
  writeExchange,
} from "./exchange.ts";
import { uiProgram } from "./launch.ts";
import type { Offers } from "./offers.ts";

const MOST_RESTARTS = 3;
/** How long a first prompt waits for a UI whose plugin says nothing. */
const START_UP_MS = 60_000;
const OBEY_MS = 10_000;
export const DEFAULT_EFFORT = "default";

/** OpenCode's terminal UI. It owns the model, the effort and the agent: messages from the phone go with what it shows. */
export class Desk {
  readonly #launch: Launch;
  readonly #terminal: AgentTerminal;
  readonly #startUp: Alarm;
  readonly #unwatch: () => void;
  #state: DeskState | undefined;
  #isOpening = false;
  #restarts = 0;

  constructor(launch: Launch, terminal: AgentTerminal, changed: () => void) {
    this.#launch = launch;
    this.#terminal = terminal;
    this.#startUp = new Alarm(changed);
    this.#state = readExchange(launch.folder, "desk");
    if (!this.#state) this.#startUp.set(START_UP_MS);
    this.#unwatch = watchFile(exchangePath(launch.folder, "desk"), () => {
      const state = readExchange(launch.folder, "desk");
      if (JSON.stringify(state) === JSON.stringify(this.#state)) return;
      this.#state = state;
      changed();
    });
  }

  get state(): DeskState | undefined {
    return this.#state;
  }

  get hasStarted(): boolean {
    return this.#state !== undefined || (this.#terminal.ui !== undefined && !this.#startUp.isSet);
  }

  /** Set while the UI does not report its settings, which may then differ from ours. */
  get trouble(): string | undefined {
    if (!this.hasStarted || this.#state?.choice || !this.#terminal.ui?.running) return undefined;
    const model = this.choice.model ?? "the conversation's last model";
    return `CodeTap cannot read which model OpenCode's terminal has. Messages from here go to ${model}, whatever is chosen there.`;
  }

  /** Set once the UI has ended. */
  get exitCode(): number | null | undefined {
    const { ui } = this.#terminal;
    return !this.#isOpening && ui && !ui.running ? ui.code : undefined;
  }

  get choice(): Choice {
    const { agent, model, variant } = this.#state?.choice ?? readExchange(this.#launch.folder, "wanted") ?? {};
    return { agent, model, variant };
  }

  /** The mode is never shown as lower than what the user's own rules allow. */
  settings({ agents }: Offers): Settings {
    const { agent, model, variant } = this.choice;
    const ours = agent === PLAN_AGENT ? "plan" : (readExchange(this.#launch.folder, "mode") ?? "ask");
    const least = (agents.find(({ name }) => name === agent) ?? agents[0])?.leastMode ?? ours;
    const permissionMode = MODES[Math.max(MODES.indexOf(ours), MODES.indexOf(least))];
    return { model, effort: variant ?? DEFAULT_EFFORT, permissionMode };
  }

  /** Opens the UI. The first one gets the launch's settings, and a later one gets those that the last UI had. */
  async open(sessionId: string, offers: Offers): Promise<void> {
    this.#isOpening = true;
    try {
      this.#want(this.#terminal.ui ? this.choice : this.#choiceFor(launchSettings(this.#launch, offers), offers, true));
      fs.rmSync(exchangePath(this.#launch.folder, "desk"), { force: true });
      this.#state = undefined;
      this.#startUp.set(START_UP_MS);
      await this.#terminal.runUi(uiProgram(this.#launch, sessionId));
    } finally {
      this.#isOpening = false;
    }
  }

  /** Whether to open the UI again after it has ended in the middle of work. False if it has ended too often. */
  mayReopen(): boolean {
    return this.#restarts++ < MOST_RESTARTS;
  }

  async configure(settings: Settings, offers: Offers): Promise<void> {
    const { folder } = this.#launch;
    const { permissionMode } = settings;
    const choice = this.#choiceFor(settings, offers);
    const isNew = JSON.stringify(choice) !== JSON.stringify(this.choice);
    const isShown = this.#terminal.ui?.running === true;
    if (isNew && isShown && !this.#state?.choice)
      throw new CodeTapError(
        "unsupported",
        "OpenCode's terminal does not take settings from CodeTap now. Change them there.",
      );
    if (permissionMode) writeExchange(folder, "mode", permissionMode.replace("plan", "ask"));
    if (!isNew) return;
    const serial = this.#want(choice);
    if (!isShown) return void (this.#state &&= { ...this.#state, choice });
    const hasObeyed = (): boolean => (this.#state = readExchange(folder, "desk"))?.serial === serial;
    if (!(await poll(hasObeyed, OBEY_MS, 10)))
      throw new CodeTapError("conflict", "OpenCode's terminal has not taken the change yet. Look at it.");
  }

  release(): void {
    this.#startUp.stop();
    this.#unwatch();
  }

  #want(choice: Choice): number {
    const serial = (readExchange(this.#launch.folder, "wanted")?.serial ?? 0) + 1;
    writeExchange(this.#launch.folder, "wanted", { ...choice, serial });
    return serial;
  }

  /** The UI would pass over a name that it does not know, and go on with another model. */
  #choiceFor({ model: name, effort, permissionMode: mode }: Settings, offers: Offers, isLaunch = false): Choice {
    const now = this.choice;
    const model = findModel(offers, name ?? now.model);
    if (name && !model) {
      const fix = "Give it as PROVIDER/MODEL; `opencode models` lists them.";
      throw new CodeTapError("bad_request", `OpenCode has no model "${name}". ${fix}`);
    }
    const wantedEffort = effort === DEFAULT_EFFORT ? undefined : effort;
    if (wantedEffort && model && !model.efforts.includes(wantedEffort)) {
      const fix = `Choose one of: ${[DEFAULT_EFFORT, ...model.efforts].join(", ")}.`;
      throw new CodeTapError("bad_request", `${model.id} has no effort "${effort}". ${fix}`);
    }
    const variant = effort ? wantedEffort : model?.efforts.find((one) => one === now.variant);
    if (!mode) return { agent: now.agent, model: model?.id, variant };
    const working = offers.agents.filter((one) => one.name !== PLAN_AGENT);
    const agent =
      mode === "plan"
        ? offers.agents.find((one) => one.name === PLAN_AGENT)
        : (working.find((one) => one.name === now.agent) ?? working[0]);
    if (!agent || MODES.indexOf(agent.leastMode) > MODES.indexOf(mode)) {
      const cause = agent ? "Your OpenCode settings allow more than that" : "Its agent for that is turned off";
      const fix = agent && !isLaunch ? "Start a session in that mode." : "Choose another mode.";
      throw new CodeTapError("unsupported", `OpenCode cannot switch to ${mode}. ${cause}. ${fix}`);
    }
    return { agent: agent.name, model: model?.id, variant };
  }
}

/** A model may have gone since a session chose it, and that must not keep the session from going on. */
function launchSettings({ settings, resume }: Launch, offers: Offers): Settings {
  const model = findModel(offers, settings.model);
  const dropsEffort = model && !model.efforts.includes(settings.effort ?? "") && (resume || model.efforts.length === 0);
  return { ...settings, ...(resume && !model && { model: undefined }), ...(dropsEffort && { effort: undefined }) };
}

/** Finds a model by `provider/model`, or by the model's name alone if only one provider has it. */
function findModel({ models }: Offers, name: string | undefined): Offers["models"][number] | undefined {
  const alike = models.filter(({ id }) => id.slice(id.indexOf("/") + 1) === name);
  return models.find(({ id }) => id === name) ?? (alike.length === 1 ? alike[0] : undefined);
}
