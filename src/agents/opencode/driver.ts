import { parseJson } from "../../platform/files.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type { AgentTerminal, Driver, DriverContext, HookCall, MessageContent, OutgoingMessage } from "../adapter.ts";
import type { AgentRequest, SendResult, Unfinished } from "../adapter.ts";
import { stringField } from "../conversation/lenient.ts";
import { notOurTerminal } from "../shared/requests.ts";
import type { Activity } from "./activity.ts";
import { newId } from "./database.ts";
import { DEFAULT_EFFORT, Desk } from "./desk.ts";
import { MODES, readExchange } from "./exchange.ts";
import { ServerLink } from "./link.ts";
import { listCommands, prepareMessage, type Scope } from "./messages.ts";
import { type Offers, readOffers } from "./offers.ts";
import { hasNoMessageSince, sendPrompt, takeLostPrompt } from "./sending.ts";
import { isNotFound, Refusal, type Server } from "./server.ts";
import { createSession, readSession, type Session } from "./sessions.ts";
import { StartUp } from "./start-up.ts";

const NO_PLUGIN =
  "it did not load CodeTap's plugin, which keeps to the mode and guards its password. Start it without --pure and OPENCODE_PURE.";

/** State and requests come from the server, the conversation from its database, and the settings from the UI. */
export class OpenCodeDriver implements Driver {
  readonly takesMessages = true;
  readonly takesNotes = true;
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #server: Server;
  readonly #desk: Desk;
  readonly #startUp: StartUp;
  readonly #link: ServerLink;
  #offers: Offers = { models: [], agents: [] };
  #deskSeen: string | undefined;
  /** The id of the last prompt that this driver sent. */
  #sentId: string | undefined;
  /** This driver sends such a prompt again itself, and OpenCode may take seconds to store it. */
  #hasFoundLost = false;
  /** The settings that the core has last heard, and for which join of a conversation. */
  #told: { activity: Activity; settings: string } | undefined;
  #isReady = false;

  constructor(context: DriverContext) {
    const { terminal, launch } = context;
    if (!terminal) throw notOurTerminal();
    this.#context = context;
    this.#terminal = terminal;
    this.#desk = new Desk(launch, terminal, () => this.refresh());
    this.#startUp = new StartUp(launch.env, () => this.refresh());
    this.#link = new ServerLink(context, terminal, {
      connected: () => this.#setUp(),
      changed: () => this.refresh(),
      hasRun: () => this.#isReady || this.#desk.state !== undefined,
      failed: (failure) => this.#end(failure),
    });
    this.#server = this.#link.server;
  }

  refresh(): void {
    const { activity } = this.#link;
    if (this.#server.isClosed) return;
    if (!activity) return this.#tellStarting([]);
    this.#link.updateCopies();
    const { state } = activity;
    if (this.#watchDesk(activity.id, state.activity === "busy")) return;
    this.#isReady ||= this.#desk.hasStarted;
    if (!this.#isReady) return this.#tellStarting(state.requests);
    this.#startUp.end();
    this.#tellSettings(activity);
    // During a turn, trouble means that the model is slow, so the desk's trouble shows only between turns.
    this.#context.emit({ type: "state", ...state, ...(state.activity === "idle" && { trouble: this.#desk.trouble }) });
  }

  /** Our plugin calls it before each prompt, also a subagent's. */
  async hook({ body, signal }: HookCall): Promise<string | undefined> {
    const prompt = parseJson(body);
    if (stringField(prompt, "sessionID") !== this.#context.conversationId()) return undefined;
    if (stringField(prompt, "messageID") !== this.#sentId) await this.#context.beforeTurn();
    const note = signal.aborted ? undefined : this.#context.note();
    note?.told();
    return note?.text;
  }

  async send(message: OutgoingMessage): Promise<SendResult> {
    const { activity } = this.#link;
    if (!activity) return { outcome: "blocked", reason: "Waiting for the agent to start" };
    const run = await prepareMessage(this.#scopeOf(activity), message);
    message.commit();
    try {
      if (message.as === "text") activity.expectWork(true);
      await run();
      return { outcome: "accepted" };
    } catch (error) {
      activity.expectWork(false);
      if (error instanceof Refusal) return { outcome: "refused", reason: error.message };
      throw error;
    } finally {
      this.#link.reportChange();
    }
  }

  async hasMissed(_: MessageContent, sentAt: number): Promise<boolean> {
    return !this.#hasFoundLost && hasNoMessageSince(this.#server, this.#joined().id, sentAt);
  }

  async interrupt(): Promise<void> {
    await this.#link.activity?.interrupt();
  }

  async configure(settings: Settings): Promise<void> {
    const activity = this.#joined();
    this.#offers = await readOffers(this.#server);
    await this.#desk.configure(settings, this.#offers);
    await activity.applyMode();
    this.refresh();
  }

  async choices(): Promise<Choices> {
    this.#joined();
    const [offers, commands] = await Promise.all([readOffers(this.#server), listCommands(this.#server)]);
    const models = offers.models.map(({ id, label, efforts }) => ({
      id,
      label,
      efforts: efforts.length > 0 ? [...efforts, DEFAULT_EFFORT] : [],
    }));
    return { models, modes: MODES, commands };
  }

  async unfinished(): Promise<Unfinished> {
    return { commands: [], hasDraft: this.#desk.state?.hasDraft ?? false };
  }

  release(): void {
    this.#link.release();
    this.#desk.release();
    this.#startUp.end();
  }

  #tellStarting(requests: AgentRequest[]): void {
    const trouble = this.#link.fault ?? this.#startUp.trouble;
    this.#context.emit({ type: "state", activity: "starting", requests, trouble });
  }

  #joined(): Activity {
    if (this.#link.activity && this.#isReady) return this.#link.activity;
    throw new CodeTapError("conflict", "OpenCode is still starting. Try again in a moment.");
  }

  #scopeOf(activity: Activity): Scope {
    const { emit } = this.#context;
    return {
      server: this.#server,
      folder: this.#context.launch.folder,
      sessionId: activity.id,
      messageID: (this.#sentId = newId("msg")),
      choice: this.#desk.choice,
      begin: (call) => {
        activity.expectWork(true);
        const failed = (error: unknown): void =>
          emit({ type: "turn-ended", end: { outcome: "failed", reason: messageOf(error), at: Date.now() } });
        void call.catch(failed).finally(() => {
          activity.expectWork(false);
          this.refresh();
        });
      },
      switchTo: (session) => this.#link.run(async () => this.#switchTo(await session)),
      quit: () => emit({ type: "ended" }),
    };
  }

  async #setUp(): Promise<void> {
    const { launch } = this.#context;
    this.#offers = await readOffers(this.#server);
    if (!readExchange(launch.folder, "loaded")) throw new Error(NO_PLUGIN);
    const session = (await this.#knownSession()) ?? (await createSession(this.#server));
    // Only a prompt that this driver did not send can have been lost.
    const lost = this.#sentId ? undefined : await takeLostPrompt(this.#server, launch.folder, session.id);
    this.#hasFoundLost ||= lost !== undefined;
    await this.#link.join(session);
    if (!this.#terminal.ui) await this.#desk.open(session.id, this.#offers);
    if (!lost) return;
    this.#sentId = lost.body.messageID;
    await sendPrompt(this.#server, launch.folder, lost);
  }

  /** While no daemon ran, the desk may have gone to another conversation, or have deleted its own. */
  async #knownSession(): Promise<Session | undefined> {
    for (const id of [this.#desk.state?.sessionId, this.#context.conversationId()]) {
      if (!id) continue;
      const session = await readSession(this.#server, id).catch((error: unknown) => {
        if (this.#terminal.ui && isNotFound(error)) return undefined;
        throw error;
      });
      if (session && !session.parentID) return session;
    }
    return undefined;
  }

  async #switchTo(session: Session): Promise<void> {
    await this.#link.join(session);
    await this.#server.post("/tui/select-session", { sessionID: session.id });
  }

  #tellSettings(activity: Activity): void {
    const settings = this.#desk.settings(this.#offers);
    const text = JSON.stringify(settings);
    if (this.#told?.activity === activity && this.#told.settings === text) return;
    this.#told = { activity, settings: text };
    const contextWindow = this.#offers.models.find(({ id }) => id === settings.model)?.contextWindow || undefined;
    this.#context.emit({ type: "settings", settings });
    this.#context.emit({ type: "usage", usage: { contextWindow } });
  }

  /** Follows the desk to another conversation, and acts on the end of the UI. True if that ends the session. */
  #watchDesk(id: string, isBusy: boolean): boolean {
    const { exitCode, state } = this.#desk;
    // Quitting at the desk ends the session, as with any agent; but never in the middle of a turn.
    if (exitCode === 0 && !isBusy) return this.#end();
    if (exitCode !== undefined && !this.#isReady) {
      const words = this.#terminal.screen.lines.filter((line) => line.trim() && !line.startsWith("Pane is dead"));
      return this.#end(`OpenCode's terminal UI ended as it started. ${words.slice(-8).join("\n")}`);
    }
    if (exitCode !== undefined && this.#desk.mayReopen()) this.#desk.open(id, this.#offers).catch(() => undefined);
    const shown = state?.isAtHome ? "home" : state?.sessionId;
    if (shown && shown !== this.#deskSeen) this.#link.step(() => this.#followDesk());
    this.#deskSeen = shown;
    return false;
  }

  /** After `/new` the UI has no conversation until its next prompt, and the phone needs one now. */
  async #followDesk(): Promise<void> {
    const { isAtHome, sessionId } = this.#desk.state ?? {};
    if (isAtHome) return this.#switchTo(await createSession(this.#server));
    if (!sessionId || sessionId === this.#link.activity?.id) return;
    const session = await readSession(this.#server, sessionId);
    if (!session.parentID) await this.#link.join(session);
  }

  #end(failure?: string): true {
    this.#context.emit({ type: "ended", failure });
    return true;
  }
}
