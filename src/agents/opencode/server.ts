import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { Alarm } from "../../platform/async.ts";
import { parseJson } from "../../platform/files.ts";
import { onLines } from "../../platform/stream-lines.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import { isRecord, parse, stringField } from "../conversation/lenient.ts";
import { HOST, USER } from "./launch.ts";

/** The first call waits for OpenCode's npm install, or for that of another OpenCode. */
const ANSWER_MS = 180_000;
const Envelope = z.object({ payload: z.object({ type: z.string(), properties: z.record(z.string(), z.unknown()) }) });
export type ServerEvent = z.infer<typeof Envelope>["payload"];

/** The server has answered a call with an error, so the call had no effect. */
export class Refusal extends CodeTapError {
  readonly httpStatus: number;
  readonly isBadConfig: boolean;

  constructor(status: number, body: unknown) {
    const data = isRecord(body) ? (body.data ?? body) : body;
    // The message about a broken config quotes the whole file, keys included.
    const config = stringField(body, "name")?.startsWith("Config") ? stringField(data, "path") : undefined;
    const cause = config
      ? `${config} is not valid. Fix it, and start or resume the session.`
      : (stringField(data, "message") ?? JSON.stringify(body));
    super("agent_failed", `OpenCode refused that (${status}): ${oneLine(cause ?? "", 500)}`);
    this.httpStatus = status;
    this.isBadConfig = config !== undefined;
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof Refusal && error.httpStatus === 404;
}

/** If a client goes while its call loads some of the server's state, later calls get this until the state is dropped. */
export function isCutOff(error: unknown): boolean {
  return error instanceof Refusal && error.httpStatus === 499;
}

/** The HTTP API of one launch's server. `fetch` would give up on a long call, and might take a proxy. */
export class Server {
  /** The server has a separate state for each folder, so each call names one. */
  directory: string;
  readonly #address: { port: number; password: string };
  readonly #answerMs: number;
  readonly #closing = new AbortController();

  constructor(address: { port: number; password: string }, directory: string, answerMs = ANSWER_MS) {
    this.#answerMs = answerMs;
    this.#address = address;
    this.directory = directory;
  }

  get isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  get(path: string): Promise<unknown> {
    return this.call("GET", path);
  }

  post(path: string, body: object = {}): Promise<unknown> {
    return this.call("POST", path, body);
  }

  /** For a call that answers only when the model's work is over, however long that takes. */
  work(path: string, body: object = {}): Promise<unknown> {
    return this.call("POST", path, body, 0);
  }

  async call(method: string, path: string, body?: object, answerMs = this.#answerMs): Promise<unknown> {
    const response = await this.#open(method, path, body, answerMs);
    const reply = parseJson(await text(response));
    if ((response.statusCode ?? 500) >= 300) throw new Refusal(response.statusCode ?? 500, reply);
    return reply;
  }

  /** Resolves once events flow, to a function that ends them. What happened before is not sent again. */
  async listen(heard: (event: ServerEvent) => void, lost: () => void): Promise<() => void> {
    const response = await this.#open("GET", "/global/event", undefined, this.#answerMs);
    if (response.statusCode !== 200) throw new Refusal(response.statusCode ?? 500, await text(response));
    onLines(response, (bytes) => {
      const line = bytes.toString();
      const event = line.startsWith("data:") ? parse(Envelope, parseJson(line.slice(5)))?.payload : undefined;
      if (event) heard(event);
    });
    response.on("error", () => undefined).on("close", lost);
    return () => void response.off("close", lost).destroy();
  }

  close(): void {
    this.#closing.abort();
  }

  async #open(method: string, path: string, body: object | undefined, answerMs: number): Promise<IncomingMessage> {
    const { port, password } = this.#address;
    const call = request({
      host: HOST,
      port,
      method,
      path: `${path}${path.includes("?") ? "&" : "?"}directory=${encodeURIComponent(this.directory)}`,
      auth: `${USER}:${password}`,
      headers: body && { "content-type": "application/json" },
      // A kept connection can be closed under a call, which then may or may not have arrived.
      agent: false,
      signal: this.#closing.signal,
    });
    call.on("error", () => undefined).end(body && JSON.stringify(body));
    const silence = `OpenCode's server did not answer in ${answerMs / 1000} seconds. \`opencode debug paths\` says where its log is.`;
    const limit = new Alarm(() => call.destroy(new CodeTapError("agent_failed", silence)));
    if (answerMs > 0) limit.set(answerMs);
    const [response] = (await once(call, "response").finally(() => limit.stop())) as [IncomingMessage];
    return response;
  }
}
