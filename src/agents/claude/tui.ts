import { Serial } from "../../platform/async.ts";
import type { Env } from "../../platform/home.ts";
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
import { Composer, isRestored } from "../shared/composer.ts";
import { Dialogs } from "../shared/dialogs.ts";
import { unansweredPrompt } from "../shared/last-prompt.ts";
import { LimitDialog } from "../shared/limit-dialog.ts";
import { cycleMode, noKeyFor } from "../shared/modes.ts";
import { escapeTurn } from "../shared/stop.ts";
import { splitUploads } from "../shared/uploads.ts";
import type { ScreenReader, View } from "../shared/view.ts";
import type { Offer } from "./choices.ts";
import { keysFor, withMenuKeys } from "./keys.ts";
import { Pickers } from "./pickers.ts";
import {
  claudeReader,
  claudeTyping,
  hasStash,
  inInsertMode,
  isLimitMenu,
  modeOnScreen,
  TRUST_TITLE,
  UNDER_DIALOG,
  willContinue,
} from "./screen.ts";
import type { Clues } from "./screen.ts";
import { subagentApproval } from "./subagent-approval.ts";
import type { SubagentCall } from "./subagent-approval.ts";

/** A hook that lost its daemon comes back within this time, and says more than the dialog does. */
const HOOK_PATIENCE_MS = 2000;
const STASH_MS = 1000;

/** Everything that is done to Claude through its screen and keyboard. */
export class ClaudeTui {
  readonly #context: DriverContext;
  readonly #reader: ScreenReader;
  readonly #terminal: AgentTerminal;
  readonly #env: Env;
  readonly #composer: Composer;
  readonly #dialogs: Dialogs;
  readonly #limitDialog: LimitDialog;
  readonly #keyboard = new Serial();
  #trust: boolean;
  #inPicker = false;
  #lastTyped = "";
  #typedAt = Infinity;
  #hasAskedTrust = false;
  /** The dialog of a hook that was answered stays on the screen for a moment, and goes in steps. */
  #isAfterHook = false;
  /** The menu that the newest limit opened. Any other is the user's own `/rate-limit-options`. */
  #limitMenu: { endedAt: number; key: string } | undefined;

  constructor(context: DriverContext, terminal: AgentTerminal, hasDialog: Clues["hasDialog"], refresh: () => void) {
    const { trust, env } = context.launch;
    this.#context = context;
    this.#reader = claudeReader({ hasDialog, ours: () => [this.#lastTyped, unansweredPrompt(context) ?? ""] });
    this.#terminal = terminal;
    this.#trust = trust;
    this.#env = env;
    this.#composer = new Composer(terminal, this.#reader, {
      ...claudeTyping,
      submitKeys: () => keysFor(env, "chat:submit", "chat:queueSubmit", "chat:sendNow"),
      hasRefused: (since) => this.#hasRefused(since),
      async stash() {
        const keys = keysFor(env, "chat:stash");
        // A second stash would overwrite the first.
        if (keys && !hasStash(terminal.screen)) await terminal.press(...keys);
      },
    });
    this.#dialogs = new Dialogs(withMenuKeys(terminal, env), this.#reader, refresh);
    this.#limitDialog = new LimitDialog(terminal, this.#dialogs, refresh);
  }

  get view(): View {
    return this.#reader.read(this.#terminal.screen);
  }

  get hasAskedTrust(): boolean {
    return this.#hasAskedTrust;
  }

  /** Whether the composer holds this prompt again. */
  showsAgain(prompt: string): boolean {
    const { view } = this;
    return view.kind === "composer" && view.draft !== "" && isRestored(view.draft, prompt);
  }

  /** `held` says that a hook explains the screen, and `expectHook` that one should. */
  requests(held: boolean, expectHook: boolean, subagentCalls: SubagentCall[]): AgentRequest[] {
    const view = withoutDraft(this.view, this.#terminal.screen);
    this.#hasAskedTrust ||= view.kind === "dialog" && TRUST_TITLE.test(view.title ?? "");
    const subagent = view.kind === "dialog" && subagentApproval(view, subagentCalls, this.#dialogs);
    this.#isAfterHook = held || (this.#isAfterHook && view.kind !== "composer");
    const [dialog] = this.#dialogs.track(
      held || this.#inPicker ? undefined : view,
      (expectHook || this.#isAfterHook) && !subagent ? HOOK_PATIENCE_MS : 0,
    );
    if (!dialog || this.#leavesLimitMenu(view, dialog.key)) return [];
    if (subagent) return [{ ...subagent, key: dialog.key }];
    if (!this.#trust || view.kind !== "dialog" || !TRUST_TITLE.test(view.title ?? "")) return [dialog];
    // Claude has no flag for trust. If this fails, the dialog becomes a request like any other.
    this.#inPicker = true;
    void this.#dialogs
      .choose(view, (label) => label.startsWith("Yes"))
      .catch(() => (this.#trust = false))
      .finally(() => (this.#inPicker = false));
    return [];
  }

  send(message: OutgoingMessage): Promise<SendResult> {
    const { text, pictures } = splitUploads(message, "pdf");
    return this.#keyboard.run(() => {
      const begin = (): void => {
        [this.#lastTyped, this.#typedAt] = [text, Date.now()];
        message.begin();
      };
      const putBack = this.#hasRefused(this.#typedAt) ? this.#lastTyped : unansweredPrompt(this.#context);
      return this.#composer.send({ ...message, text, begin }, putBack, pictures);
    });
  }

  hasMissed(message: MessageContent, sentAt: number): Promise<boolean> {
    const { text, pictures } = splitUploads(message, "pdf");
    return this.#composer.stillHolds({ ...message, text }, sentAt, pictures);
  }

  /** Escape ends a turn, but not the subagents that outlast it. */
  interrupt(work: () => "turn" | "background" | undefined): Promise<void> {
    return this.#keyboard.run(async () => {
      await this.#terminal.look();
      // Ctrl+C ends a turn too, and cannot be rebound.
      const cancel = keysFor(this.#env, "chat:cancel") ?? ["C-c"];
      if (work() !== "background") return escapeTurn(this.#terminal, () => work() === "turn", inInsertMode, cancel);
      const kill = keysFor(this.#env, "chat:killAgents");
      if (!kill) throw noKeyFor("stops subagents");
      await this.#terminal.press(...kill);
      if (await this.#terminal.until(({ lines }) => lines.some((line) => /again to stop/i.test(line)), 2000))
        await this.#terminal.press(...kill);
    });
  }

  /** Escape cancels Claude's timer, but only in an empty composer. */
  cancelContinuing(): Promise<void> {
    return this.#keyboard.run(async () => {
      const terminal = this.#terminal;
      const isEmpty = (screen: Screen): boolean => {
        const view = this.#reader.read(screen);
        return view.kind === "composer" && view.draft === "" && !view.problem;
      };
      const screen = await terminal.look();
      if (this.view.kind === "composer" && !willContinue(screen)) return;
      const mayStash = this.view.kind === "composer" && !isEmpty(screen) && !hasStash(screen);
      const stash = mayStash ? keysFor(this.#env, "chat:stash") : undefined;
      if (stash) await terminal.press(...stash);
      if (!(await terminal.until(isEmpty, STASH_MS))) throw cannotCancel();
      const cancel = keysFor(this.#env, "chat:cancel") ?? ["C-c"];
      await escapeTurn(terminal, () => willContinue(terminal.screen), inInsertMode, cancel);
      if (stash) await terminal.press(...stash);
      if (willContinue(terminal.screen)) throw cannotCancel();
    });
  }

  command(text: string): Promise<string | undefined> {
    return this.#keyboard.run(() => this.#composer.command(text));
  }

  async configure({ model, effort, permissionMode }: Settings, offer: () => Promise<Offer>): Promise<void> {
    const pickers = new Pickers(this.#terminal, this.#composer, this.#env);
    await this.#keyboard.run(async () => {
      this.#inPicker = true;
      try {
        if (model) await pickers.setModel(model, await offer());
        if (effort) await pickers.setEffort(effort, await offer());
        if (permissionMode)
          await cycleMode(this.#terminal, modeOnScreen, permissionMode, () => keysFor(this.#env, "chat:cycleMode"));
      } finally {
        this.#inPicker = false;
      }
    });
  }

  release(): void {
    this.#dialogs.release();
    this.#limitDialog.release();
  }

  #leavesLimitMenu(view: View, key: string): boolean {
    const end = isLimitMenu(view) ? this.#context.conversation()?.turnEnds.at(-1) : undefined;
    if (!isLimitMenu(view) || end?.outcome !== "limited") return false;
    if (this.#limitMenu?.endedAt !== end.at) this.#limitMenu = { endedAt: end.at, key };
    return this.#limitMenu.key === key && this.#limitDialog.leave(view, key);
  }

  #hasRefused(since: number): boolean {
    const end = this.#context.conversation()?.turnEnds.at(-1);
    return end?.outcome === "refused" && end.at >= since;
  }
}

/** A dialog above a draft takes no keys, but the user must still hear that Claude waits. */
function withoutDraft(view: View, { lines }: Screen): View {
  if (view.kind !== "composer" || view.problem !== UNDER_DIALOG) return view;
  const title = "Claude Code asks something, but the draft at the desk must be sent or cleared first";
  return { kind: "dialog", title, lines: lines.filter(Boolean).slice(-20), menu: [] };
}

function cannotCancel(): CodeTapError {
  return new CodeTapError(
    "conflict",
    "Claude Code's own timer could not be cancelled. Close the dialog or clear the draft at its terminal, and try again.",
  );
}
