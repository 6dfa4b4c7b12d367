import { Serial } from "../../platform/async.ts";
import type { Screen } from "../../platform/tmux/screen.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Settings } from "../../protocol/session.ts";
import type {
  AgentRequest,
  AgentTerminal,
  DriverContext,
  MessageContent,
  OutgoingMessage,
  SendResult,
} from "../adapter.ts";
import { Composer } from "../shared/composer.ts";
import { Dialogs } from "../shared/dialogs.ts";
import { unansweredPrompt } from "../shared/last-prompt.ts";
import { LimitDialog } from "../shared/limit-dialog.ts";
import { cycleMode } from "../shared/modes.ts";
import { escapeTurn } from "../shared/stop.ts";
import type { View } from "../shared/view.ts";
import type { Calls } from "./calls.ts";
import { usersCommands } from "./choices.ts";
import { Confirmations } from "./confirmations.ts";
import { readKeys } from "./keys.ts";
import type { Keys } from "./keys.ts";
import { geminiScreen, geminiTyping, isLimitDialog, modeOnScreen, vimMode } from "./screen.ts";

const VAGUE_PATIENCE_MS = 1000;
const START_PATIENCE_MS = 5000;
const HIDDEN_MODE_MS = 10_000;

/** Everything that is done to Gemini through its screen and keyboard. */
export class GeminiTui {
  readonly confirmations: Confirmations;
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #composer: Composer;
  readonly #dialogs: Dialogs;
  readonly #limitDialog: LimitDialog;
  readonly #keys: Keys;
  readonly #keyboard = new Serial();

  constructor(context: DriverContext, terminal: AgentTerminal, calls: Calls, refresh: () => void) {
    this.#context = context;
    this.#terminal = terminal;
    const loadsLate = (name: string): boolean => usersCommands(context.launch).some((own) => own.name === name);
    this.#keys = readKeys(context.launch.env);
    const submitKeys = (): string[] | undefined => this.#keys("input.submit");
    this.#composer = new Composer(terminal, geminiScreen, { ...geminiTyping, loadsLate, submitKeys });
    this.#dialogs = new Dialogs(terminal, geminiScreen, refresh);
    this.#limitDialog = new LimitDialog(terminal, this.#dialogs, refresh);
    this.confirmations = new Confirmations(context, terminal, calls, {
      submitKeys: submitKeys() ?? ["Enter"],
      switchMode: async (permissionMode) => {
        await terminal.until(modeOnScreen, HIDDEN_MODE_MS);
        await this.configure({ permissionMode });
      },
    });
  }

  get view(): View {
    return geminiScreen.read(this.#terminal.screen);
  }

  requests(starting: boolean): AgentRequest[] {
    const { view } = this;
    const confirmation = this.confirmations.read(view);
    // An approval is drawn in steps, and the first may not show enough to find its call.
    const isVague = confirmation?.kind === "approval" && !confirmation.tool;
    // Warnings from Node come seconds before Gemini's first frame.
    const isNoise = starting && view.kind === "dialog" && view.menu.length === 0 && !view.secret;
    const patience = isVague ? VAGUE_PATIENCE_MS : isNoise ? START_PATIENCE_MS : 0;
    const dialogs = this.#dialogs.track(confirmation && !isVague ? undefined : view, patience);
    if (dialogs[0] && isLimitDialog(view) && this.#limitDialog.leave(view, dialogs[0].key)) return [];
    return confirmation && (!isVague || dialogs.length > 0) ? [confirmation] : dialogs;
  }

  send(message: OutgoingMessage): Promise<SendResult> {
    return this.#keyboard.run(() => this.#composer.send(message, unansweredPrompt(this.#context)));
  }

  hasMissed(message: MessageContent, sentAt: number): Promise<boolean> {
    return this.#composer.stillHolds(message, sentAt);
  }

  interrupt(isBusy: () => boolean): Promise<void> {
    return this.#keyboard.run(() => escapeTurn(this.#terminal, isBusy, (screen) => vimMode(screen) === "INSERT"));
  }

  configure({ model, permissionMode }: Settings): Promise<void> {
    return this.#keyboard.run(async () => {
      const reason = model && (await this.#composer.command(`/model set ${model}`));
      if (reason) throw new CodeTapError("conflict", `Gemini CLI cannot switch models now. ${reason}.`);
      const keyFor = (mode: string): string[] | undefined =>
        this.#keys(mode === "yolo" || permissionMode === "yolo" ? "app.toggleYolo" : "app.cycleApprovalMode");
      if (!permissionMode) return;
      // The minimal layout hides the mode while anything runs, a hook too.
      const isTold = (screen: Screen): unknown => modeOnScreen(screen) ?? geminiScreen.read(screen).kind !== "composer";
      if (!(await this.#terminal.until(isTold, HIDDEN_MODE_MS)))
        throw new CodeTapError("conflict", "Gemini CLI does not show its mode now. Try again when it is idle.");
      await cycleMode(this.#terminal, modeOnScreen, permissionMode, keyFor);
    });
  }

  release(): void {
    this.confirmations.release();
    this.#dialogs.release();
    this.#limitDialog.release();
  }
}
