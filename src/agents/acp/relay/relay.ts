import type { Socket } from "node:net";
import { client, type ClientConnection, methods, RequestError } from "@agentclientprotocol/sdk";
import { parseJson } from "../../../platform/files.ts";
import { onLines } from "../../../platform/stream-lines.ts";
import { type AgentProcess, startAgent } from "./agent-process.ts";
import type { RelayLog } from "./log.ts";
import { type Ask, CAUGHT_UP, type Entry, type Happening, type Order, toLine } from "./wire.ts";

const MOST_NOISE_LINES = 5;

/**
 * The agent's one ACP client, for as long as it lives. An agent ends with its input, and never repeats a request or a
 * reply, so this logs all that it says, and lets daemons come and go. It knows nothing of any particular agent.
 */
export class Relay {
  readonly #argv: string[];
  readonly #log: RelayLog;
  readonly #quit: (code: number) => void;
  /** The agent's open requests, by their numbers in the log. */
  readonly #open = new Map<number, { ask: Ask; respond: (result: unknown) => void }>();
  #agent: { process: AgentProcess; connection: ClientConnection } | undefined;
  #daemon: Socket | undefined;
  #calls = 0;
  /** Until the cancelled call has its reply, the agent's requests are cancelled too. */
  #isCancelling = false;
  #isStopping = false;
  #noiseLines = 0;
  #exitCode: number | undefined;

  constructor(argv: string[], log: RelayLog, quit: (code: number) => void) {
    this.#argv = argv;
    this.#log = log;
    this.#quit = quit;
  }

  serve(socket: Socket): void {
    socket.on("error", () => undefined);
    socket.on("close", () => {
      if (this.#daemon === socket) this.#daemon = undefined;
      this.#quitIfDone();
    });
    onLines(socket, (line) => {
      // A daemon that was killed may leave half a line.
      const order = parseJson(line.toString()) as Order | undefined;
      if (order) this.#obey(order, socket);
    });
  }

  /** The signal went to the whole group, so the agent has it too. */
  stop(): void {
    this.#isStopping = true;
    if (this.#agent) this.#agent.process.closeInput();
    else this.#exitCode = 0;
    this.#quitIfDone();
  }

  #obey(order: Order, socket: Socket): void {
    switch (order.type) {
      case "follow":
        this.#daemon?.destroy();
        this.#daemon = socket;
        return void socket.write([...this.#log.after(order.after), CAUGHT_UP].map(toLine).join(""));
      case "call":
        return void this.#call(order);
      case "answer":
        return this.#answer(order.asked, order.result, order.note);
      case "cancel":
        this.#tell({ type: "cancelled" });
        this.#isCancelling = this.#calls > 0;
        this.#agent?.connection.agent
          .notify(methods.agent.session.cancel, { sessionId: order.sessionId })
          .catch(() => undefined);
        // Some agents stay in the turn until these are answered.
        for (const asked of this.#open.keys()) this.#answer(asked);
        return;
      case "keep":
        return this.#log.keep(order.upTo, order.memory);
    }
  }

  /** The agent starts with the first call, so that the user can first be asked about its folder. */
  async #call({ key, method, params, note }: Extract<Order, { type: "call" }>): Promise<void> {
    const { connection } = (this.#agent ??= this.#start());
    this.#tell({ type: "called", key, note });
    this.#calls++;
    try {
      this.#tell({ type: "replied", key, result: await connection.agent.request(method, params) });
    } catch (error) {
      // After any other error, the agent's exit follows.
      if (error instanceof RequestError) this.#tell({ type: "replied", key, error: error.toErrorResponse() });
    } finally {
      this.#calls--;
      this.#isCancelling = false;
    }
  }

  #start(): { process: AgentProcess; connection: ClientConnection } {
    const process = startAgent(this.#argv, (text) => {
      if (this.#noiseLines++ < MOST_NOISE_LINES) this.#tell({ type: "noise", text });
    });
    const { session, elicitation } = methods.client;
    const connection = client({ name: "codetap" })
      .onNotification(session.update, ({ params: { sessionId, update } }) => {
        this.#tell({ type: "update", sessionId, update });
      })
      .onRequest(session.requestPermission, ({ params, signal }) => this.#ask({ permission: params }, signal))
      .onRequest(elicitation.create, ({ params, signal }) => this.#ask({ form: params }, signal))
      .onNotification("*", ({ method, params }) => void this.#tell({ type: "extension", method, params }))
      .onRequest("*", ({ method, params }) => {
        this.#tell({ type: "extension", method, params });
        throw RequestError.methodNotFound(method);
      })
      .connect(process.stream);
    void Promise.all([process.exited, connection.closed]).then(([exit]) => {
      this.#tell({ type: "exited", ...exit });
      this.#exitCode = exit.code ?? 1;
      this.#quitIfDone();
    });
    return { process, connection };
  }

  #ask<Result>(ask: Ask, withdrawn: AbortSignal): Promise<Result> {
    const { n } = this.#tell({ type: "asked", ask });
    return new Promise((resolve) => {
      this.#open.set(n, { ask, respond: (result) => resolve(result as Result) });
      withdrawn.addEventListener("abort", () => this.#answer(n));
      if (this.#isCancelling) this.#answer(n);
    });
  }

  /** With no result, the request is cancelled. */
  #answer(asked: number, result?: unknown, note?: unknown): void {
    const open = this.#open.get(asked);
    if (!open) return;
    this.#open.delete(asked);
    this.#tell({ type: "answered", asked, note });
    open.respond(result ?? ("form" in open.ask ? { action: "cancel" } : { outcome: { outcome: "cancelled" } }));
  }

  #tell(happening: Happening): Entry {
    const entry = this.#log.add(happening);
    this.#daemon?.write(toLine(entry));
    return entry;
  }

  /** A daemon that listens hears of the agent's exit before it sees ours. */
  #quitIfDone(): void {
    if (this.#exitCode !== undefined && (!this.#daemon || this.#isStopping)) this.#quit(this.#exitCode);
  }
}
