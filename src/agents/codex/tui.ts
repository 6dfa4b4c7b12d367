import { Alarm } from "../../platform/async.ts";
import type { AgentRequest, AgentTerminal, DriverContext } from "../adapter.ts";
import { Dialogs } from "../shared/dialogs.ts";
import { APPROVE, PLAN_TITLE, REVISE } from "../shared/requests.ts";
import { REDRAW_MS } from "../shared/view.ts";
import type { DialogView, View } from "../shared/view.ts";
import { codexScreen, isLimitOffer, PLAN_QUESTION, showsThreadList, threadInTitle, TRUST_QUESTION } from "./screen.ts";
import { UiGate } from "./ui-gate.ts";

/** The dialog of a request that was just answered is still on screen for a moment. */
const LINGER_MS = 1500;
const PLAN_STEP_MS = 2000;
const MOST_RESTARTS = 3;
/** How long a first prompt waits for a UI that never names its thread. */
const START_UP_MS = 15_000;

/** What the app-server says while the screen is read. */
export interface ServerState {
  /** The screen shows one of the server's requests. */
  isExplained: boolean;
  isBusy: boolean;
  /** The server has a thread, and that thread waits for no answer. */
  waitsForNobody: boolean;
}

/** Codex's terminal UI, a second client of the app-server. */
export class CodexTui {
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #dialogs: Dialogs;
  readonly #planStep: Alarm;
  readonly #startUp: Alarm;
  readonly #gate: UiGate | undefined;
  #isUnreadable = false;
  #sawPlan = false;
  #sawTrustQuestion = false;
  #opening = false;
  #restarts = 0;

  constructor(context: DriverContext, terminal: AgentTerminal, refresh: () => void) {
    this.#context = context;
    this.#terminal = terminal;
    this.#dialogs = new Dialogs(terminal, codexScreen, refresh);
    this.#planStep = new Alarm(refresh);
    this.#startUp = new Alarm(refresh);
    if (context.launch.readOnly) this.#gate = new UiGate(context.launch.socket);
  }

  /**
   * Whether the UI has had its chance to ask something before the first prompt, such as whether to update. The composer
   * shows before start-up is over; the thread's id in the title does not.
   */
  get hasStarted(): boolean {
    const { ui, screen } = this.#terminal;
    if (ui?.running === false) return true;
    if (!this.#isUp || isQuestion(codexScreen.read(screen))) return false;
    return threadInTitle(screen) !== undefined || this.#isUnreadable || !this.#startUp.isSet;
  }

  /** Whoever does not trust the folder is taken to the list of threads, and the UI runs on with none. */
  get hasLeftTrustQuestion(): boolean {
    return this.#sawTrustQuestion && this.#isUnreadable && showsThreadList(this.#terminal.screen);
  }

  /** Set once the UI has ended. */
  get exitCode(): number | null | undefined {
    const { ui } = this.#terminal;
    return !this.#opening && ui && !ui.running ? ui.code : undefined;
  }

  /** Lets a reviewer's UI reach its server. Call it once the thread's rights are watched. */
  admit(): void {
    this.#gate?.open();
  }

  /** Opens the UI on a thread. With no thread, the UI asks for sign-in and trust itself, and then starts one. */
  async open(threadId: string | undefined): Promise<void> {
    const { binary, cwd, env } = this.#context.launch;
    const socket = this.#gate?.path ?? this.#context.launch.socket;
    const target = threadId ? ["resume", threadId] : ["-C", cwd];
    const argv = [binary, ...target, "--remote", `unix://${socket}`, "-c", 'tui.terminal_title=["thread-id"]'];
    this.#opening = true;
    this.#startUp.set(START_UP_MS);
    await this.#terminal.runUi({ argv, cwd, env }).finally(() => (this.#opening = false));
  }

  /** Opens the UI again after it has ended in the middle of work, which goes on without it. */
  reopen(threadId: string): void {
    if (this.#restarts++ < MOST_RESTARTS) this.open(threadId).catch(() => undefined);
  }

  /** Messages go by the protocol, so a screen that we cannot read is no request unless the server waits too. */
  requests({ isExplained, isBusy, waitsForNobody }: ServerState): AgentRequest[] {
    const view = isExplained || !this.#isUp ? undefined : codexScreen.read(this.#terminal.screen);
    const lines = view?.kind === "dialog" ? view.lines : [];
    this.#sawTrustQuestion ||= lines.some((line) => line.includes(TRUST_QUESTION));
    const isPlan = view?.kind === "dialog" && asksAboutPlan(view);
    if (this.#sawPlan && !isPlan) this.#planStep.set(PLAN_STEP_MS);
    if (isBusy) this.#planStep.clear();
    this.#sawPlan = isPlan;
    const lingers = isBusy || lines.some((line) => line.includes("Would you like to"));
    const dialogs = this.#dialogs.track(view, lingers ? LINGER_MS : 0);
    this.#isUnreadable = dialogs.length > 0 && !isQuestion(view);
    if (this.#isUnreadable && waitsForNobody) return [];
    return isPlan ? dialogs.map(({ key }) => this.#plan(key, view)) : dialogs;
  }

  /** Around a plan's menu the thread is idle for a moment, and a queued message must not slip in. */
  get isBetweenPlanSteps(): boolean {
    return this.#planStep.isSet;
  }

  /** Answers No to a plan's menu. That menu comes after the turn's end, so a Stop can mean nothing else there. */
  async leavePlan(): Promise<void> {
    if (!this.#isUp || !(this.#sawPlan || this.isBetweenPlanSteps)) return;
    const view = await this.#terminal.until(
      (screen) => {
        const shown = codexScreen.read(screen);
        return shown.kind === "dialog" && asksAboutPlan(shown) && shown.menu.length > 0 ? shown : undefined;
      },
      this.#sawPlan ? REDRAW_MS : PLAN_STEP_MS,
    );
    if (view) await this.#dialogs.choose(view, (label) => label.startsWith("No"));
  }

  expectPlanMenu(): void {
    this.#planStep.set(PLAN_STEP_MS);
  }

  release(): void {
    this.#planStep.stop();
    this.#startUp.stop();
    this.#dialogs.release();
    this.#gate?.close();
  }

  get #isUp(): boolean {
    return !this.#opening && this.#terminal.ui?.running === true;
  }

  /** The plan's menu is the UI's own, and would stay open if the plan were approved through the protocol. */
  #plan(key: string, view: DialogView): AgentRequest {
    const reply = this.#context
      .conversation()
      ?.newestPage(5)
      .items.findLast(({ kind }) => kind === "assistant");
    return {
      key,
      kind: "plan",
      title: PLAN_TITLE,
      text: reply?.kind === "assistant" ? reply.text : undefined,
      options: [APPROVE, REVISE],
      answer: async ({ option, text }) => {
        await this.#dialogs.choose(view, (label) => label.startsWith(option === APPROVE.id ? "Yes, implement" : "No"));
        return { followUp: option === REVISE.id ? text : undefined };
      },
    };
  }
}

/** A dialog that we can read and that needs an answer: it has options, or is the sign-in. */
function isQuestion(view: View | undefined): boolean {
  return view?.kind === "dialog" && (view.menu.length > 0 || view.secret !== undefined) && !isLimitOffer(view);
}

function asksAboutPlan({ lines }: DialogView): boolean {
  return lines.some((line) => line.trim() === PLAN_QUESTION);
}
