import { lookup } from "node:dns";
import { once } from "node:events";
import { Agent, request } from "node:http";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { connect, isIP } from "node:net";
import type { LookupFunction, Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { WebSocket } from "ws";
import { isEnclosed } from "../../platform/network.ts";
import type { CodeTapError } from "../../protocol/errors.ts";
import { explain, notCodeTap, notEnclosed, timedOut } from "./problems.ts";
import { Tunnel } from "./ssh.ts";
import type { SshSetting } from "./ssh.ts";
import type { MachineAddress } from "./table.ts";

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** For callers of `agent`, which decides by itself where a connection leads and whether it is TLS. */
export const ANY_ORIGIN = "http://machine";
const ANSWER_MS = 8000;
const LONGEST_REPLY = 64 * 1024;

/** The way to one machine: TCP or ssh, with TLS on top for an HTTPS address. It knows every connection that it made. */
export class Way {
  readonly address: MachineAddress;
  readonly agent = new Agent({ keepAlive: true, maxFreeSockets: 4 });
  readonly tunnel: Tunnel | undefined;
  readonly #url: URL;
  readonly #port: number;
  readonly #sockets = new Set<Socket>();
  #closed = false;

  constructor(address: MachineAddress, setting: SshSetting) {
    this.address = address;
    this.#url = new URL(address.url);
    this.#port = Number(this.#url.port) || (this.#url.protocol === "https:" ? 443 : 80);
    if (address.ssh !== undefined)
      this.tunnel = new Tunnel(setting, address.ssh, `${this.#url.hostname}:${this.#port}`);
    Object.assign(this.agent, {
      createConnection: (_: unknown, done: (error: unknown, socket?: Socket) => void) =>
        void this.#dial().then((socket) => done(null, socket), done),
    });
  }

  headers(token?: string): Record<string, string> {
    return { host: this.#url.host, ...(token && { authorization: `Bearer ${token}` }) };
  }

  /** A short call of our own. It throws why there was no reply. */
  async call(method: string, path: string, token?: string, json?: object): Promise<Reply> {
    try {
      await this.tunnel?.open();
      const headers = { ...this.headers(token), ...(json && { "content-type": "application/json" }) };
      const options = { method, headers, agent: this.agent, signal: AbortSignal.timeout(ANSWER_MS) };
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(ANY_ORIGIN + path, options, resolve)
          .on("error", reject)
          .end(json && JSON.stringify(json));
      });
      let body = Buffer.alloc(0);
      for await (const chunk of response as AsyncIterable<Buffer>) {
        body = Buffer.concat([body, chunk]);
        if (body.length > LONGEST_REPLY) throw notCodeTap(this.address, "a long reply");
      }
      return { status: response.statusCode ?? 0, headers: response.headers, body };
    } catch (error) {
      throw await this.explain(error);
    }
  }

  openSocket(path: string, token: string): WebSocket {
    return new WebSocket(ANY_ORIGIN + path, {
      agent: this.agent,
      headers: this.headers(token),
      handshakeTimeout: ANSWER_MS,
      perMessageDeflate: false,
    });
  }

  async explain(error: unknown): Promise<CodeTapError> {
    // ssh writes its reason before it closes the connection, but the two can be read in either order.
    if (this.tunnel) await new Promise(setImmediate);
    return this.tunnel?.refusal() ?? explain(error, this.address);
  }

  /** Fails whatever is under way, so that nothing waits on a link that is dead. */
  cut(): void {
    for (const socket of this.#sockets) socket.destroy(timedOut());
  }

  close(): void {
    this.#closed = true;
    this.cut();
    this.tunnel?.close();
  }

  async #dial(): Promise<Socket> {
    const path = await this.tunnel?.open();
    if (this.#closed) throw new Error("The way is closed");
    const host = this.#url.hostname.replace(/^\[|\]$/g, "");
    const isSecure = this.#url.protocol === "https:";
    const mustBeEnclosed = !isSecure && path === undefined && !this.address.insecure;
    if (mustBeEnclosed && isIP(host) && !isEnclosed(host)) throw notEnclosed(this.address);
    const tcp = { host, port: this.#port, noDelay: true, lookup: mustBeEnclosed ? this.#lookUpEnclosed : undefined };
    const socket = await this.#established(connect(path === undefined ? tcp : { path }), "connect");
    // Carriers use a tailnet's range too. With the tailnet down, our own end gives that away.
    if (mustBeEnclosed && !isEnclosed(socket.localAddress ?? "")) {
      socket.destroy();
      throw notEnclosed(this.address);
    }
    if (!isSecure) return socket;
    const tls = { socket, host, servername: isIP(host) ? undefined : host, ca: this.address.authority };
    return this.#established(connectTls({ ...tls, rejectUnauthorized: true }), "secureConnect");
  }

  /** It looks the name up for each connection, since a name in a tailnet may lead elsewhere while that is down. */
  readonly #lookUpEnclosed: LookupFunction = (name, options, done) => {
    lookup(name, { ...options, all: true }, (error, found) => {
      const enclosed = error ? [] : found.filter(({ address }) => isEnclosed(address));
      if (!enclosed[0]) done(error ?? notEnclosed(this.address), []);
      else done(null, options.all ? enclosed : enclosed[0].address, enclosed[0].family);
    });
  };

  async #established(socket: Socket, event: string): Promise<Socket> {
    const late = setTimeout(() => socket.destroy(timedOut()), ANSWER_MS);
    this.#sockets.add(socket);
    socket.on("error", () => undefined).once("close", () => this.#sockets.delete(socket));
    await once(socket, event).finally(() => clearTimeout(late));
    return socket;
  }
}
