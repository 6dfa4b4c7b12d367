import { Alarm } from "../../platform/async.ts";
import { parseJson } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type {
  AgentState,
  Driver,
  DriverContext,
  HookCall,
  MessageContent,
  OutgoingMessage,
  SendResult,
  Unfinished,
} from "../adapter.ts";
import { unfinishedWork } from "../shared/background.ts";
import { TRUST_DECLINED } from "../shared/failures.ts";
import { turnInTheWay } from "../shared/modes.ts";
import { answerPromptHook } from "../shared/prompt-hook.ts";
import { notOurTerminal } from "../shared/requests.ts";
import { AutoContinue } from "./auto-continue.ts";
import { Background } from "./background.ts";
import { askOffer, toChoices } from "./choices.ts";
import type { Offer } from "./choices.ts";
import { HeldHooks } from "./held-hooks.ts";
import { CommonHook, hookEvents } from "./hooks.ts";
import { StatusLimits } from "./limits.ts";
import { Rewinds } from "./rewinds.ts";
import { looksBusy, modeOnScreen, retryOnScreen } from "./screen.ts";
import { SessionFileWatch } from "./session-file.ts";
import type { SessionFile } from "./session-file.ts";
import { SignInGate } from "./sign-in.ts";
import { isTrusted } from "./trust.ts";
import { ClaudeTui } from "./tui.ts";
import { noteWakeUps, wakeUps } from "./wake-ups.ts";
import { Whereabouts } from "./whereabouts.ts";

/** In characters. Of a longer answer from a hook, the model gets only the start. */
const MOST_FROM_HOOK = 9000;

/** After this long at a composer with no session file, the screen has to do. */
const SESSION_FILE_PATIENCE_MS = 5000;

/** The session file is the authority on state and conversation; hooks add text, receipts and requests. */
export class ClaudeDriver implements Driver {
  /** Only once the hook has been heard, since the user may have turned hooks off. */
  #hasPromptHook = false;
  readonly #context: DriverContext;
  readonly #file: SessionFileWatch;
  readonly #where: Whereabouts;
  readonly #held: HeldHooks;
  readonly #rewinds: Rewinds;
  readonly #background: Background;
  readonly #signIn: SignInGate;
  readonly #limits: StatusLimits;
  readonly #tui: ClaudeTui | undefined;
  readonly #autoContinue: AutoContinue | undefined;
  readonly #noFile = new Alarm(() => this.#trustScreen());
  #screenOnly = false;
  #released = false;
  #inBackground = false;
  #activity: AgentState["activity"] = "starting";
  /** The newest prompt that Claude has put back in its composer. */
  #putBack: string | undefined;
  #offer: Promise<Offer> | undefined;

  constructor(context: DriverContext) {
    const refresh = (): void => this.refresh();
    this.#context = context;
    this.#file = new SessionFileWatch(context.launch.env, refresh);
    this.#where = new Whereabouts(context);
    this.#held = new HeldHooks(context, refresh);
    this.#rewinds = new Rewinds(context);
    this.#background = new Background(context, refresh);
    this.#signIn = new SignInGate(context, refresh);
    this.#limits = new StatusLimits(context);
    this.#tui = context.terminal && new ClaudeTui(context, context.terminal, () => this.#file.hasDialog, refresh);
    this.#autoContinue = this.#tui && new AutoContinue(context, this.#tui);
  }

  get takesMessages(): boolean {
    return this.#tui !== undefined;
  }

  /** A long note, such as a handover, goes in the message itself. */
  get takesNotes(): boolean {
    return this.#hasPromptHook && (this.#context.note()?.text.length ?? 0) <= MOST_FROM_HOOK;
  }

  refresh(): void {
    if (this.#released) return;
    const { terminal, emit } = this.#context;
    const file = this.#file.read(this.#context.pid, this.#context.conversationId());
    if (file) this.#where.follow(file.sessionId, file.cwd);
    const asking = file?.status === "waiting" && file.waitingFor !== "dialog open";
    const held = this.#held.requests(this.#file.hasDialog);
    const explained = held.some((request) => !request.subagent);
    const dialogs = this.#tui?.requests(explained, asking, this.#held.subagentCalls) ?? [];
    this.#activity = asking ? "busy" : this.#readActivity(file);
    const permissionMode = terminal && modeOnScreen(terminal.screen);
    if (permissionMode) emit({ type: "settings", settings: { permissionMode } });
    const trouble = terminal && this.#activity === "busy" ? retryOnScreen(terminal.screen) : undefined;
    const signIn = this.#signIn.requests(this.#tui?.view.kind === "composer", () => this.#ownTui().command("/login"));
    const inBackground = (this.#inBackground = this.#background.watch(this.#activity === "busy"));
    const isHeldUp = this.#activity === "idle" && !this.#signIn.isOpen;
    const activity = inBackground ? "busy" : isHeldUp ? "starting" : this.#activity;
    emit({
      type: "state",
      activity,
      requests: [...held, ...dialogs, ...signIn],
      trouble,
      inBackground,
      goesOnByItself: this.#autoContinue?.watch(this.#activity === "idle" || inBackground),
    });
    if (this.#tui) this.#rewinds.watch(this.#tui.view);
    if (activity === "idle") this.#noticeEarlyStop();
  }

  hook(call: HookCall): Promise<string | undefined> | undefined {
    if (call.name === "PermissionRequest") return this.#held.hold(call);
    const payload = parseJson(call.body);
    const common = CommonHook.safeParse(payload).data;
    if (this.#screenOnly && common && call.name === "SessionStart") this.#where.follow(common.session_id);
    if (call.name === "Stop") noteWakeUps(this.#context.launch.folder, payload);
    this.refresh();
    // A hook that is late speaks of a conversation that has been left.
    if (!common || common.session_id !== this.#context.conversationId()) return undefined;
    this.#where.heard(common.session_id, common.transcript_path);
    // Before the receipt, which would make a message of ours look like a prompt from the desk.
    const reply = call.name === "UserPromptSubmit" ? answerPromptHook(this.#context, call) : undefined;
    this.#hasPromptHook ||= reply !== undefined;
    if (call.name === "StatusLine") this.#limits.read(payload);
    for (const event of hookEvents(call.name, payload)) this.#context.emit(event);
    return reply;
  }

  async send(message: OutgoingMessage): Promise<SendResult> {
    return this.#ownTui().send(message);
  }

  async hasMissed(message: MessageContent, sentAt: number): Promise<boolean> {
    return this.#ownTui().hasMissed(message, sentAt);
  }

  async interrupt(): Promise<void> {
    await this.#ownTui().interrupt(() =>
      this.#activity !== "busy" ? undefined : this.#inBackground ? "background" : "turn",
    );
  }

  async cancelGoingOn(): Promise<void> {
    await this.#autoContinue?.cancel();
  }

  async configure(settings: Settings): Promise<void> {
    if ((settings.model ?? settings.effort) && this.#activity !== "idle") throw turnInTheWay();
    await this.#ownTui().configure(settings, () => this.#getOffer());
  }

  async choices(): Promise<Choices> {
    if (!this.#tui) return { models: [], modes: [], commands: [] };
    // Claude lets a session into its bypass mode only if it began there.
    const bypass = this.#context.launch.settings.permissionMode === "yolo" ? ["yolo"] : [];
    return toChoices(await this.#getOffer(), ["plan", "ask", "edit", "auto", ...bypass]);
  }

  async unfinished(): Promise<Unfinished> {
    return { ...(await unfinishedWork(this.#context, this.#tui?.view)), wakeUps: wakeUps(this.#context.launch.folder) };
  }

  explainExit(): string | undefined {
    const hasDeclined = this.#tui?.hasAskedTrust && this.#activity === "starting" && !isTrusted(this.#context.launch);
    return hasDeclined ? TRUST_DECLINED : undefined;
  }

  release(): void {
    this.#released = true;
    this.#noFile.stop();
    this.#file.close();
    this.#held.release();
    this.#background.release();
    this.#tui?.release();
  }

  #readActivity(file: SessionFile | undefined): AgentState["activity"] {
    const { terminal } = this.#context;
    const composer = !this.#tui || this.#tui.view.kind === "composer";
    if (file?.status === "busy") return "busy";
    if (file?.status === "waiting" || !composer) return this.#activity;
    if (file?.status !== undefined) return "idle";
    if (this.#screenOnly) return terminal && looksBusy(terminal.screen) ? "busy" : "idle";
    if (!this.#noFile.isSet) this.#noFile.set(SESSION_FILE_PATIENCE_MS);
    return "starting";
  }

  /** A turn that is stopped before the model has said anything may leave no record. Its prompt is put back instead. */
  #noticeEarlyStop(): void {
    const [last] = this.#context.conversation()?.newestPage(1).items ?? [];
    if (last?.kind !== "user" || last.id === this.#putBack || !this.#tui?.showsAgain(last.text)) return;
    this.#putBack = last.id;
    this.#context.emit({ type: "turn-ended", end: { outcome: "interrupted", at: Date.now() } });
  }

  #trustScreen(): void {
    this.#screenOnly = this.#activity === "starting";
    this.refresh();
  }

  async #getOffer(): Promise<Offer> {
    // A headless Claude would load the folder's settings without asking for trust.
    if (this.#activity === "starting")
      throw new CodeTapError("conflict", "Claude Code is still starting. Try again in a moment.");
    this.#offer ??= askOffer({ ...this.#context.launch, cwd: this.#where.cwd }).catch((error: unknown) => {
      this.#offer = undefined;
      throw error;
    });
    return this.#offer;
  }

  #ownTui(): ClaudeTui {
    if (!this.#tui) throw notOurTerminal();
    return this.#tui;
  }
}
