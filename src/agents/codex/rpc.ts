import fs from "node:fs";
import { connect } from "node:net";
import { WebSocket } from "ws";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { VERSION } from "../../protocol/build.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { SendResult } from "../adapter.ts";

export type RequestId = number | string;

const Frame = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

export interface RpcListener {
  /**
   * A message with an id is a request. Leave one unanswered if it is not understood, since an error reply would fail it
   * for the desk too.
   */
  message(method: string, params: unknown, id: RequestId | undefined): void;
  closed(): void;
}

/** The app-server refused a call, so the call had no effect. After any other failure, that is unknown. */
class Refused extends CodeTapError {
  constructor(message: string) {
    super("agent_failed", `Codex refused: ${message}`);
  }
}

/** Runs the calls that carry a message, and turns a refusal into a result. */
export async function outcomeOf(send: () => Promise<unknown>): Promise<SendResult> {
  try {
    await send();
    return { outcome: "accepted" };
  } catch (error) {
    if (error instanceof Refused || (error instanceof CodeTapError && error.code === "bad_request"))
      return { outcome: "refused", reason: error.message };
    throw error;
  }
}

const CALL_TIMEOUT_MS = 60_000;

/** JSON-RPC over a WebSocket on the app-server's Unix socket. */
export class Rpc {
  readonly #socket: WebSocket;
  readonly #pending = new Map<RequestId, (error: Error | undefined, result?: unknown) => void>();
  #listener: RpcListener | undefined;
  #nextId = 1;

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("message", (data: Buffer) => this.#receive(data.toString()));
    socket.on("close", () => {
      for (const settle of this.#pending.values()) settle(lost());
      this.#listener?.closed();
    });
  }

  static async open(path: string, listener: RpcListener): Promise<Rpc> {
    // The path is a link to the real socket, and may be too long to connect to.
    const real = fs.realpathSync(path);
    const socket = new WebSocket("ws://localhost/", {
      createConnection: () => connect(real),
      perMessageDeflate: false,
      // A reply must be acted on before the event behind it.
      allowSynchronousEvents: false,
    });
    await new Promise((resolve, reject) => socket.once("open", resolve).on("error", reject));
    const rpc = new Rpc(socket);
    const clientInfo = { name: "codetap", version: VERSION };
    await rpc.call("initialize", { clientInfo, capabilities: { experimentalApi: true } });
    rpc.#listener = listener;
    rpc.#write({ method: "initialized" });
    return rpc;
  }

  call(method: string, params: object): Promise<unknown> {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.reject(lost());
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.#pending.get(id)?.(lost()), CALL_TIMEOUT_MS);
      this.#pending.set(id, (error, result) => {
        clearTimeout(timer);
        this.#pending.delete(id);
        if (error) reject(error);
        else resolve(result);
      });
      this.#write({ id, method, params });
    });
  }

  reply(id: RequestId, result: object): void {
    this.#write({ id, result });
  }

  /** Cuts the connection as a fault would, so that the listener hears of it. */
  drop(): void {
    this.#socket.terminate();
  }

  close(): void {
    this.#listener = undefined;
    this.drop();
  }

  #write(frame: object): void {
    this.#socket.send(JSON.stringify(frame));
  }

  #receive(text: string): void {
    const frame = Frame.safeParse(parseJson(text)).data;
    if (frame?.method) this.#listener?.message(frame.method, frame.params, frame.id);
    else if (frame?.id !== undefined)
      this.#pending.get(frame.id)?.(frame.error && new Refused(frame.error.message), frame.result);
  }
}

function lost(): CodeTapError {
  return new CodeTapError("agent_failed", "Codex's app-server did not answer. Look at the session's terminal.");
}
