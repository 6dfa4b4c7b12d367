import { Agent } from "node:http";
import { globalAgent } from "node:https";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import httpProxy from "@fastify/http-proxy";
import Fastify, { type FastifyReply, type FastifyRequest } from "fastify";
import { messageOf } from "../../protocol/errors.ts";
import type { Addresses } from "../access/addresses.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import { acceptTls } from "../server/tls.ts";
import { COOKIE_PREFIX, cookiesOf, toBrowser, toServer } from "./headers.ts";
import { type Holder, Passes } from "./passes.ts";

export interface Target {
  /** The server's own. */
  port: number;
  connect(): Promise<Socket>;
}

export interface GateSetting {
  host: string;
  port: number;
  addresses: Addresses;
  certificate: ServedCertificate;
}

const ENTRANCE = "/.codetap/open";
const OWN_HEADERS = {
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};
/** A first compilation can take minutes, and so can a long poll. */
const SILENCE_MS = 3600_000;
const AGAIN = "Open the preview again from CodeTap, on a paired device.";

/** One preview: a server on a port of its own, which has none of the app's routes and leads to one dev server. */
export class Gate {
  readonly port: number;
  usedAt = Date.now();
  readonly #target: Target;
  readonly #addresses: Addresses;
  readonly #passes = new Passes();
  /** Those that its links have named. */
  readonly #origins = new Set<string>();
  /** The connections of each holder. A proxy in front may carry several holders on one. */
  readonly #sockets = new Map<Socket, Set<Holder>>();
  readonly #agent = new Agent({ keepAlive: true });
  readonly #app = Fastify({ forceCloseConnections: true, routerOptions: { maxParamLength: 10_000 } });
  #cutTls: (() => void) | undefined;
  #problem: string | undefined;

  /** It throws as `listen` does. */
  static async open(target: Target, setting: GateSetting): Promise<Gate> {
    const gate = new Gate(target, setting);
    await gate.#listen(setting);
    return gate;
  }

  private constructor(target: Target, { port, addresses }: GateSetting) {
    this.port = port;
    this.#target = target;
    this.#addresses = addresses;
    Object.assign(this.#agent, {
      createConnection: (_: unknown, done: (error: unknown, socket?: Socket) => void) =>
        void target.connect().then(
          (socket) => done((this.#problem = undefined), socket),
          (error: unknown) => ((this.#problem = messageOf(error)), done(error)),
        ),
    });
  }

  /** A page that is open holds a connection for its hot reload. */
  get isInUse(): boolean {
    return this.#sockets.size > 0;
  }

  link(origin: string, holder: Holder, path: string): string {
    this.#origins.add(origin);
    this.usedAt = Date.now();
    const query = new URLSearchParams({ ticket: this.#passes.newLink(holder, path) });
    return `${origin}${ENTRANCE}?${query.toString()}${origin.startsWith("https:") ? "&secure" : ""}`;
  }

  revoke(holder: Holder): void {
    this.#passes.revoke(holder);
    for (const [socket, holders] of this.#sockets) if (holders.has(holder)) socket.destroy();
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets.keys()) socket.destroy();
    this.#cutTls?.();
    this.#agent.destroy();
    await this.#app.close();
  }

  async #listen({ host, port, certificate }: GateSetting): Promise<void> {
    const app = this.#app;
    const own = this.#target.port;
    const wsClientOptions = {
      agent: this.#agent,
      rewriteRequestHeaders(_: unknown, { headers: { cookie, origin, "user-agent": browser } }: FastifyRequest) {
        return toServer({ cookie, origin, ...(browser && { "user-agent": browser }) }, own);
      },
    };
    app.removeAllContentTypeParsers();
    app.addHook("onRequest", async (request, reply) => this.#admit(request, reply));
    await app.register(httpProxy, {
      upstream: `http://localhost:${own}`,
      http: { agents: { "http:": this.#agent, "https:": globalAgent }, requestOptions: { timeout: SILENCE_MS } },
      retryMethods: [],
      disableCache: true,
      websocket: true,
      wsClientOptions,
      // The plugin would write the query anew, and Vite tells `?raw` from `?raw=`.
      handler: (request, reply, path, options) =>
        reply.from(path, { ...options, queryString: () => /\?(.*)/s.exec(request.url)?.[1] ?? "" }),
      replyOptions: {
        rewriteRequestHeaders: (_, headers) => toServer(headers, own),
        rewriteHeaders: (headers) => toBrowser(headers, own),
        onError: (reply) => {
          const cause = this.#problem ?? `The server on port ${own} gave no HTTP answer.`;
          void reply
            .code(502)
            .headers(OWN_HEADERS)
            .type("text/plain; charset=utf-8")
            .send(`${cause} Reload once it runs.`);
        },
      },
    });
    this.#cutTls = certificate.current && acceptTls(app.server, certificate);
    await app.listen({ host, port });
  }

  #admit(request: FastifyRequest, reply: FastifyReply): FastifyReply | undefined {
    const { socket, headers, method } = request;
    const refuse = (status: number, text: string): FastifyReply =>
      reply.code(status).headers(OWN_HEADERS).type("text/plain; charset=utf-8").send(text);
    if (!(socket instanceof TLSSocket) && !this.#addresses.takesPlainHttp(socket))
      return refuse(403, `CodeTap takes no plain HTTP from the network. ${AGAIN}`);
    const name = `${COOKIE_PREFIX}${this.port}=`;
    if (request.url.startsWith(`${ENTRANCE}?`)) {
      const query = new URLSearchParams(request.url.slice(ENTRANCE.length));
      const pass = method === "GET" ? this.#passes.spend(query.get("ticket") ?? "") : undefined;
      if (!pass) return refuse(401, `This link has been used, or is too old. ${AGAIN}`);
      const cookie = `${name}${pass.cookie}; Path=/; HttpOnly; SameSite=Lax${query.has("secure") ? "; Secure" : ""}`;
      const location = pass.path.replace(/[^\x21-\x7e]+/g, (text) => encodeURI(text.toWellFormed()));
      return reply
        .code(303)
        .headers({ ...OWN_HEADERS, "set-cookie": cookie, location })
        .send();
    }
    const holder = cookiesOf(headers)
      .map((one) => (one.startsWith(name) ? this.#passes.holderOf(one.slice(name.length)) : undefined))
      .find(Boolean);
    if (!holder) return refuse(401, `This browser may not see the preview. ${AGAIN}`);
    // Another preview is on the same site, so its requests come with our cookie.
    const isForeign =
      headers.origin === undefined
        ? /^(same|cross)-site$/.test(String(headers["sec-fetch-site"])) && headers["sec-fetch-mode"] !== "navigate"
        : !this.#origins.has(headers.origin) && headers["sec-fetch-site"] !== "same-origin";
    if (isForeign) return refuse(403, "Pages of other origins cannot call this preview.");
    this.#note(socket, holder);
    return undefined;
  }

  #note(socket: Socket, holder: Holder): void {
    this.usedAt = Date.now();
    if (!this.#sockets.has(socket)) socket.once("close", () => this.#sockets.delete(socket));
    this.#sockets.set(socket, (this.#sockets.get(socket) ?? new Set()).add(holder));
  }
}
