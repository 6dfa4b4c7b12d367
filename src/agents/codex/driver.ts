import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { poll, Serial } from "../../platform/async.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type {
  AgentTerminal,
  Driver,
  DriverContext,
  MessageContent,
  OutgoingMessage,
  SendResult,
  Unfinished,
} from "../adapter.ts";
import { TRUST_DECLINED } from "../shared/failures.ts";
import { notOurTerminal } from "../shared/requests.ts";
import { needsOnboarding } from "./onboarding.ts";
import { findCommand, listChoices } from "./commands.ts";
import { outcomeOf, Rpc } from "./rpc.ts";
import { hasDraft, threadInTitle } from "./screen.ts";
import { MODES } from "./settings.ts";
import { SubagentDialogs } from "./subagent-dialogs.ts";
import { Thread } from "./thread.ts";
import { isConversation, isUnsaved, loadedThreads, readThread, saveEmptyThread, startThread } from "./threads.ts";
import { CodexTui } from "./tui.ts";

const Memory = z.object({ configured: z.literal(true) });
const CONNECT_MS = 60_000;

/** Everything comes from the app-server, except which thread the UI shows, and the UI's own dialogs. */
export class CodexDriver implements Driver {
  readonly takesMessages = true;
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #tui: CodexTui;
  readonly #subagentDialogs: SubagentDialogs;
  /** Connecting and changing threads must not overlap. */
  readonly #steps = new Serial();
  #rpc: Rpc | undefined;
  #thread: Thread | undefined;
  #joined = false;
  #ready: boolean;
  #titleSeen: string | undefined;
  #released = false;

  constructor(context: DriverContext) {
    if (!context.terminal) throw notOurTerminal();
    this.#context = context;
    this.#terminal = context.terminal;
    this.#tui = new CodexTui(context, context.terminal, () => this.refresh());
    this.#subagentDialogs = new SubagentDialogs(context.terminal, () => {
      const thread = this.#joined ? this.#thread : undefined;
      return thread?.state.requests.every(({ aside }) => aside) ? thread.requests.answeredForSubagents : undefined;
    });
    this.#ready = Memory.safeParse(context.memory).success;
    this.#step(() => this.#connect());
  }

  get takesNotes(): boolean {
    return this.#thread?.takesNotes ?? false;
  }

  refresh(): void {
    const thread = this.#joined ? this.#thread : undefined;
    const { activity = "starting", requests: asked = [], trouble } = thread?.state ?? {};
    // In the middle of a join, we do not know yet whether the thread is at work.
    if (this.#rpc && thread === this.#thread && this.#watchUi(thread?.hasWork ?? false)) return;
    this.#subagentDialogs.watch();
    if (activity === "idle") void thread?.tellNote();
    if (thread?.proposedPlan && activity === "idle") {
      thread.proposedPlan = false;
      this.#tui.expectPlanMenu();
    }
    const dialogs = this.#tui.requests({
      isExplained: asked.some(({ aside }) => !aside),
      isBusy: activity === "busy",
      waitsForNobody: this.#thread?.requests.isAsking === false,
    });
    if (!this.#thread && this.#tui.hasLeftTrustQuestion)
      return this.#context.emit({ type: "ended", choice: TRUST_DECLINED });
    this.#ready ||= this.#joined && this.#tui.hasStarted;
    const shown = !this.#ready ? "starting" : activity === "idle" && this.#tui.isBetweenPlanSteps ? "busy" : activity;
    this.#context.emit({ type: "state", activity: shown, requests: [...asked, ...dialogs], trouble });
  }

  async send(message: OutgoingMessage): Promise<SendResult> {
    if (!this.#joined) return { outcome: "blocked", reason: "Waiting for the agent to start" };
    const { rpc, thread } = this.#connected();
    const switchThread = (id?: string): Promise<void> => this.#steps.run(() => this.#switchThread(rpc, id));
    const quit = (): void => this.#context.emit({ type: "ended" });
    const scope = { rpc, thread, cwd: this.#context.launch.cwd, switchThread, quit };
    const run = message.as === "command" ? await findCommand(scope, message.text) : () => thread.send(message);
    message.commit();
    return outcomeOf(run);
  }

  async hasMissed(_: MessageContent, sentAt: number): Promise<boolean> {
    return this.#connected().thread.hasNoTurnSince(sentAt);
  }

  async interrupt(): Promise<void> {
    await this.#thread?.interrupt();
    await this.#tui.leavePlan();
  }

  async configure(settings: Settings): Promise<void> {
    await this.#connected().thread.configure(settings);
  }

  async choices(): Promise<Choices> {
    return {
      ...(await listChoices(this.#connected().rpc, this.#context.launch.cwd)),
      modes: MODES,
    };
  }

  async unfinished(): Promise<Unfinished> {
    return { commands: (await this.#thread?.backgroundWork()) ?? [], hasDraft: hasDraft(this.#terminal.screen) };
  }

  release(): void {
    this.#released = true;
    this.#rpc?.close();
    this.#tui.release();
    this.#subagentDialogs.release();
  }

  #connected(): { rpc: Rpc; thread: Thread } {
    if (this.#rpc && this.#thread && this.#joined) return { rpc: this.#rpc, thread: this.#thread };
    throw new CodeTapError("conflict", "Codex is still starting. Try again in a moment.");
  }

  async #connect(): Promise<void> {
    const { launch } = this.#context;
    const listener = {
      message: (method: string, params: unknown, id?: number | string) => this.#thread?.receive(method, params, id),
      closed: () => this.#reconnect(),
    };
    const rpc = await poll(
      async () => this.#released || Rpc.open(launch.socket, listener).catch(() => undefined),
      CONNECT_MS,
      30,
    );
    if (!rpc) throw new Error("its app-server did not start");
    if (rpc === true) return;
    if (this.#released) return rpc.close();
    this.#rpc = rpc;
    const known = this.#context.conversationId();
    if (known) await this.#join(rpc, known);
    else if (!this.#terminal.ui && !(await needsOnboarding(rpc, launch.cwd)))
      await this.#join(rpc, await startThread(rpc, launch.cwd));
    if (!this.#released) this.#tui.admit();
    if (!this.#terminal.ui) await this.#tui.open(this.#thread?.id);
  }

  #reconnect(): void {
    this.#rpc = undefined;
    this.#joined = false;
    this.refresh();
    // If the server died, its pane ends the session meanwhile.
    this.#step(() => sleep(200).then(() => this.#connect()));
  }

  async #join(rpc: Rpc, id: string): Promise<void> {
    const left = this.#joined ? this.#thread : undefined;
    // The UI sends the rights that were chosen in it with every turn, until it is opened anew.
    const raised = (): void => this.#terminal.ui && this.#step(() => this.#tui.open(this.#thread?.id));
    const readOnly = this.#context.launch.readOnly ? { raised } : undefined;
    const thread = new Thread(rpc, id, this.#context, () => this.refresh(), readOnly);
    this.#joined = false;
    this.#thread = thread;
    const { launch } = this.#context;
    const cwd = id === launch.resume ? launch.cwd : undefined;
    await thread.join(cwd).catch(async (error: unknown) => {
      if (messageOf(error).includes("archived")) await rpc.call("thread/unarchive", { threadId: id });
      else if (isUnsaved(error)) await saveEmptyThread(rpc, id);
      else throw error;
      await thread.join(cwd);
    });
    if (left) await rpc.call("thread/unsubscribe", { threadId: left.id });
    if (!Memory.safeParse(this.#context.memory).success) {
      const { settings } = launch;
      if (Object.values(settings).some(Boolean)) await thread.configure(settings);
      this.#context.remember({ configured: true });
    }
    this.#joined = true;
  }

  async #switchThread(rpc: Rpc, id: string | undefined): Promise<void> {
    const left = this.#thread;
    await this.#join(rpc, id ?? (await startThread(rpc, this.#context.launch.cwd)));
    if (left) await this.#thread?.takeSettingsOf(left);
    await this.#tui.open(this.#thread?.id);
  }

  /** Follows the desk to another thread, and acts on the end of the UI. True if that ends the session. */
  #watchUi(busy: boolean): boolean {
    const { emit } = this.#context;
    const code = this.#tui.exitCode;
    if (code !== undefined) {
      // Quitting at the desk ends the session, as with any agent; but never in the middle of a turn.
      if (this.#thread && (busy || code !== 0)) this.#tui.reopen(this.#thread.id);
      else
        emit({
          type: "ended",
          failure: code === 0 ? undefined : "Codex's terminal UI ended before it had a conversation.",
        });
      return !busy && code === 0;
    }
    const shown = threadInTitle(this.#terminal.screen);
    if (shown && shown !== this.#titleSeen) this.#step(() => this.#followDesk(shown));
    this.#titleSeen = shown;
    return false;
  }

  async #followDesk(start: string): Promise<void> {
    const rpc = this.#rpc;
    if (!rpc || start !== this.#titleSeen || this.#thread?.id.startsWith(start)) return;
    const id = (await loadedThreads(rpc)).find((other) => other.startsWith(start));
    if (id && isConversation(await readThread(rpc, id))) await this.#join(rpc, id);
  }

  #step(step: () => Promise<void>): void {
    this.#steps.run(step).then(
      () => this.refresh(),
      (error: unknown) => {
        // A lost connection is made again by `#reconnect`. A thread that once ran is never ended for a fault of ours.
        if (this.#released || (this.#ready && !this.#rpc)) return;
        if (this.#ready) this.#rpc?.drop();
        else this.#context.emit({ type: "ended", failure: `Codex could not start: ${messageOf(error)}` });
      },
    );
  }
}
