import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { poll, Serial } from "../../platform/async.ts";
import { parseJson } from "../../platform/files.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type { AgentTerminal, Driver, DriverContext, HookCall, MessageContent, OutgoingMessage } from "../adapter.ts";
import type { AgentRequest, SendResult, Unfinished } from "../adapter.ts";
import { maybeString, stringField } from "../conversation/lenient.ts";
import { notOurTerminal } from "../shared/requests.ts";
import { Activity } from "./activity.ts";
import { updateCopy } from "./copies.ts";
import { newId } from "./database.ts";
import { DEFAULT_EFFORT, Desk } from "./desk.ts";
import { MODES, readExchange } from "./exchange.ts";
import { storeOf } from "./launch.ts";
import { listCommands, prepareMessage, type Scope } from "./messages.ts";
import { type Offers, readOffers } from "./offers.ts";
import { hasNoMessageSince, sendPrompt, takeLostPrompt } from "./sending.ts";
import { Refusal, Server, type ServerEvent } from "./server.ts";
import { StartUp } from "./start-up.ts";

const Session = z.object({ id: z.string(), directory: z.string(), parentID: maybeString });
type Session = z.infer<typeof Session>;
const CONNECT_MS = 120_000;
const RECONNECT_MS = { first: 200, again: 2000 };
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
  /** Connecting and changing conversations must not overlap. */
  readonly #steps = new Serial();
  /** The conversations, its subagents' among them, that have changed since they were copied. */
  readonly #stale = new Set<string>();
  #offers: Offers = { models: [], agents: [] };
  #activity: Activity | undefined;
  /** The events that come while the server's state is read. */
  #heldBack: ServerEvent[] | undefined;
  #hangUp: (() => void) | undefined;
  #deskSeen: string | undefined;
  #sentId: string | undefined;
  /** Why the server cannot be joined again. */
  #fault: string | undefined;
  #told = "";
  #isReady = false;
  #isDue = false;
  #willReconnect = false;
  #isReleased = false;

  constructor(context: DriverContext) {
    const { terminal, launch } = context;
    if (!terminal) throw notOurTerminal();
    this.#context = context;
    this.#terminal = terminal;
    this.#server = new Server(readExchange(launch.folder, "server") ?? { port: 0, password: "" }, launch.cwd);
    this.#desk = new Desk(launch, terminal, () => this.refresh());
    this.#startUp = new StartUp(launch.env, () => this.refresh());
    this.#step(() => this.#connect());
  }

  refresh(): void {
    const activity = this.#activity;
    if (this.#isReleased) return;
    if (!activity) return this.#tellStarting([]);
    this.#copy();
    const { state } = activity;
    if (this.#watchDesk(activity.id, state.activity === "busy")) return;
    this.#isReady ||= this.#desk.hasStarted;
    if (!this.#isReady) return this.#tellStarting(state.requests);
    this.#startUp.end();
    this.#tellSettings();
    // During a turn, trouble means that the model keeps it waiting.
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
    const activity = this.#activity;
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
      this.#refreshSoon();
    }
  }

  async hasMissed(_: MessageContent, sentAt: number): Promise<boolean> {
    return hasNoMessageSince(this.#server, this.#joined().id, sentAt);
  }

  async interrupt(): Promise<void> {
    await this.#activity?.interrupt();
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
    this.#isReleased = true;
    this.#hangUp?.();
    this.#server.close();
    this.#desk.release();
    this.#startUp.end();
  }

  #tellStarting(requests: AgentRequest[]): void {
    const trouble = this.#fault ?? this.#startUp.trouble;
    this.#context.emit({ type: "state", activity: "starting", requests, trouble });
  }

  #joined(): Activity {
    if (this.#activity && this.#isReady) return this.#activity;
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
      switchTo: (session) => this.#steps.run(async () => this.#switchTo(await session)),
      quit: () => emit({ type: "ended" }),
    };
  }

  async #connect(): Promise<void> {
    const { launch } = this.#context;
    // Another program may have taken the port first, and must not be sent the password.
    const isUp = (): boolean =>
      this.#isReleased ||
      this.#terminal.ui !== undefined ||
      this.#terminal.screen.lines.join("").includes("listening on");
    if (!(await poll(isUp, CONNECT_MS, 20))) throw new Error("its server did not start.");
    this.#hangUp?.();
    this.#hangUp = await this.#server.listen(
      (event) => this.#hear(event),
      () => this.#reconnect(),
    );
    this.#offers = await readOffers(this.#server);
    if (!readExchange(launch.folder, "loaded")) throw new Error(NO_PLUGIN);
    const session = (await this.#knownSession()) ?? Session.parse(await this.#server.post("/session"));
    // Only a prompt that this driver did not send can have been lost.
    const lost = this.#sentId ? undefined : await takeLostPrompt(this.#server, launch.folder, session.id);
    await this.#join(session);
    if (!this.#terminal.ui) await this.#desk.open(session.id, this.#offers);
    if (!lost) return;
    this.#sentId = lost.body.messageID;
    await sendPrompt(this.#server, launch.folder, lost);
  }

  /** While no daemon ran, the desk may have gone to another conversation, or have deleted its own. */
  async #knownSession(): Promise<Session | undefined> {
    for (const id of [this.#desk.state?.sessionId, this.#context.conversationId()]) {
      if (!id) continue;
      const found = await this.#server.get(`/session/${id}`).catch((error: unknown) => {
        if (!(this.#terminal.ui && error instanceof Refusal && error.httpStatus === 404)) throw error;
      });
      const session = found === undefined ? undefined : Session.parse(found);
      if (session && !session.parentID) return session;
    }
    return undefined;
  }

  #reconnect(error?: unknown): void {
    // One failure says little: if the server died, its pane ends the session meanwhile.
    const isAgain = error !== undefined && !this.#activity;
    this.#activity = undefined;
    if (isAgain) {
      this.#fault = `CodeTap has lost touch with OpenCode, and keeps trying. ${messageOf(error)}`;
      this.refresh();
    }
    if (this.#willReconnect) return;
    this.#willReconnect = true;
    this.#step(async () => {
      await sleep(RECONNECT_MS[isAgain ? "again" : "first"]);
      this.#willReconnect = false;
      await this.#connect();
    });
  }

  async #join({ id, directory }: Session): Promise<void> {
    const { emit, launch } = this.#context;
    if (directory !== this.#server.directory) emit({ type: "folder", cwd: (this.#server.directory = directory) });
    const [activity, heldBack] = [new Activity(this.#server, this.#context, id), (this.#heldBack = [])];
    await activity.load().finally(() => (this.#heldBack = undefined));
    const store = storeOf(launch);
    const path = updateCopy(store, id);
    if (!path && !this.#terminal.ui)
      throw new Error(`it does not save its conversations in ${store.database}. Name its database in OPENCODE_DB.`);
    emit({ type: "conversation", id, path });
    this.#activity = activity;
    this.#fault = undefined;
    this.#told = "";
    for (const event of heldBack) this.#hear(event);
    activity.tellMissedFault();
  }

  async #switchTo(created: unknown): Promise<void> {
    const session = Session.parse(created);
    await this.#join(session);
    await this.#server.post("/tui/select-session", { sessionID: session.id });
  }

  #hear(event: ServerEvent): void {
    if (this.#heldBack) return void this.#heldBack.push(event);
    try {
      // It has dropped its state, as after a new sign-in at the desk.
      if (event.type === "server.instance.disposed") return this.#step(() => this.#connect());
      if (!this.#activity?.receive(event)) return;
      this.#stale.add(stringField(event.properties, "sessionID") ?? this.#activity.id);
      this.#refreshSoon();
    } catch {
      this.#reconnect();
    }
  }

  /** Events come in bursts. */
  #refreshSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => {
      this.#isDue = false;
      this.#step(async () => undefined);
    });
  }

  #copy(): void {
    if (this.#stale.size === 0) return;
    for (const id of this.#stale) {
      try {
        updateCopy(storeOf(this.#context.launch), id);
        this.#stale.delete(id);
      } catch {
        // The database is busy, or the disk is full. The next look tries again.
      }
    }
    this.#context.conversation();
  }

  #tellSettings(): void {
    const settings = this.#desk.settings(this.#offers);
    if (this.#told === (this.#told = JSON.stringify(settings))) return;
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
    if (shown && shown !== this.#deskSeen) this.#step(() => this.#followDesk());
    this.#deskSeen = shown;
    return false;
  }

  /** After `/new` the UI has no conversation until its next prompt, and the phone needs one now. */
  async #followDesk(): Promise<void> {
    const { isAtHome, sessionId } = this.#desk.state ?? {};
    if (isAtHome) return this.#switchTo(await this.#server.post("/session"));
    if (!sessionId || sessionId === this.#activity?.id) return;
    const session = Session.parse(await this.#server.get(`/session/${sessionId}`));
    if (!session.parentID) await this.#join(session);
  }

  #end(failure?: string): true {
    this.#context.emit({ type: "ended", failure });
    return true;
  }

  #step(step: () => Promise<void>): void {
    this.#steps
      .run(step)
      .then(() => this.refresh())
      .catch((error: unknown) => {
        if (this.#isReleased) return;
        // The server never reads that config again, so only a new launch can go on.
        if (error instanceof Refusal && error.isBadConfig) this.#end(error.message);
        // An agent that once ran is never ended for a fault of ours.
        else if (this.#isReady || this.#desk.state) this.#reconnect(error);
        else this.#end(`OpenCode could not start: ${messageOf(error)}`);
      });
  }
}
