import { setTimeout as sleep } from "node:timers/promises";
import { poll, Serial } from "../../platform/async.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { AgentTerminal, DriverContext } from "../adapter.ts";
import { stringField } from "../conversation/lenient.ts";
import { Activity } from "./activity.ts";
import { updateCopy } from "./copies.ts";
import { readExchange } from "./exchange.ts";
import { storeOf } from "./launch.ts";
import { isCutOff, Refusal, Server, type ServerEvent } from "./server.ts";
import type { Session } from "./sessions.ts";

const CONNECT_MS = 120_000;
const RECONNECT_MS = { first: 200, again: 2000 };

export interface LinkListener {
  /** Events flow, for the first time or again. The listener must now join a conversation. */
  connected(): Promise<void>;
  changed(): void;
  /** Whether the agent has got past its start. From then on, a fault of ours never ends it. */
  hasRun(): boolean;
  failed(failure: string): void;
}

/** Keeps a connection to a launch's server, and follows one of its conversations. */
export class ServerLink {
  readonly server: Server;
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #listener: LinkListener;
  /** Connecting and changing conversations must not overlap. */
  readonly #steps = new Serial();
  /** The conversations that have changed since they were copied. Those of subagents count too. */
  readonly #stale = new Set<string>();
  #activity: Activity | undefined;
  /** The events that come while the server's state is read. */
  #heldBack: ServerEvent[] | undefined;
  #hangUp: (() => void) | undefined;
  #fault: string | undefined;
  #isChangeDue = false;
  #willReconnect = false;

  constructor(context: DriverContext, terminal: AgentTerminal, listener: LinkListener) {
    const { folder, cwd } = context.launch;
    this.server = new Server(readExchange(folder, "server") ?? { port: 0, password: "" }, cwd);
    this.#context = context;
    this.#terminal = terminal;
    this.#listener = listener;
    this.step(() => this.#connect());
  }

  /** Undefined while no conversation is joined. */
  get activity(): Activity | undefined {
    return this.#activity;
  }

  /** Why the server cannot be joined again. */
  get fault(): string | undefined {
    return this.#fault;
  }

  /** Call it only inside a step. */
  async join({ id, directory }: Session): Promise<void> {
    const { emit, launch } = this.#context;
    if (directory !== this.server.directory) {
      this.server.directory = directory;
      emit({ type: "folder", cwd: directory });
    }
    const activity = new Activity(this.server, this.#context, id);
    const heldBack: ServerEvent[] = [];
    this.#heldBack = heldBack;
    await activity.load().finally(() => (this.#heldBack = undefined));
    const store = storeOf(launch);
    const path = updateCopy(store, id);
    if (!path && !this.#terminal.ui)
      throw new Error(`it does not save its conversations in ${store.database}. Name its database in OPENCODE_DB.`);
    emit({ type: "conversation", id, path });
    this.#activity = activity;
    this.#fault = undefined;
    for (const event of heldBack) this.#hear(event);
    activity.tellMissedFault();
  }

  /** Runs a step after the earlier ones. The caller hears of its failure. */
  run(step: () => Promise<void>): Promise<void> {
    return this.#steps.run(step);
  }

  /** Runs a step that nobody waits for. If it fails, the link connects again or gives up. */
  step(step: () => Promise<void>): void {
    this.run(step)
      .then(() => this.#listener.changed())
      .catch((error: unknown) => {
        if (this.server.isClosed) return;
        // The server never reads that config again, so only a new launch can go on.
        if (error instanceof Refusal && error.isBadConfig) this.#listener.failed(error.message);
        else if (this.#listener.hasRun()) this.#reconnect(error);
        else if (isCutOff(error)) this.step(() => this.#dropState());
        else this.#listener.failed(`OpenCode could not start: ${messageOf(error)}`);
      });
  }

  /** Events come in bursts, so the listener hears of them together. */
  reportChange(): void {
    if (this.#isChangeDue) return;
    this.#isChangeDue = true;
    setImmediate(() => {
      this.#isChangeDue = false;
      this.step(async () => undefined);
    });
  }

  /** Brings the copies of the changed conversations up to date, and has the core read its own. */
  updateCopies(): void {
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

  release(): void {
    this.#hangUp?.();
    this.server.close();
  }

  async #connect(): Promise<void> {
    // Another program may have taken the port first, and must not be sent the password.
    const isUp = (): boolean =>
      this.server.isClosed ||
      this.#terminal.ui !== undefined ||
      this.#terminal.screen.lines.join("").includes("listening on");
    if (!(await poll(isUp, CONNECT_MS, 20))) throw new Error("its server did not start.");
    this.#hangUp?.();
    this.#hangUp = await this.server.listen(
      (event) => this.#hear(event),
      () => this.#reconnect(),
    );
    await this.#listener.connected();
  }

  /** It would stop a turn, so it is only for a start. The server says when it is done, and the link connects again. */
  async #dropState(): Promise<void> {
    await this.server.post("/instance/dispose");
  }

  #reconnect(error?: unknown): void {
    // The first failure is not reported: if the server has died, its pane ends the session meanwhile.
    const isAgain = error !== undefined && !this.#activity;
    this.#activity = undefined;
    if (isAgain) {
      this.#fault = `CodeTap has lost touch with OpenCode, and keeps trying. ${messageOf(error)}`;
      this.#listener.changed();
    }
    if (this.#willReconnect) return;
    this.#willReconnect = true;
    this.step(async () => {
      await sleep(RECONNECT_MS[isAgain ? "again" : "first"]);
      this.#willReconnect = false;
      await this.#connect();
    });
  }

  #hear(event: ServerEvent): void {
    if (this.#heldBack) return void this.#heldBack.push(event);
    try {
      // The server has dropped its state, as it does after a new sign-in at the desk.
      if (event.type === "server.instance.disposed") return this.step(() => this.#connect());
      if (!this.#activity?.receive(event)) return;
      this.#stale.add(stringField(event.properties, "sessionID") ?? this.#activity.id);
      this.reportChange();
    } catch {
      this.#reconnect();
    }
  }
}
