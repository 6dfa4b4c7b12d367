import { Agent } from "node:http";
import { globalAgent } from "node:https";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import httpProxy from "@fastify/http-proxy";
import Fastify, { type FastifyReply, type FastifyRequest } from "fastify";
import { messageOf } from "../../protocol/errors.ts";
import type { Addresses } from "../access/addresses.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import { LIMITS } from "../server/limits.ts";
import { acceptTls } from "../server/tls.ts";
import { freshStart } from "./fresh-start.ts";
import { COOKIE_PREFIX, cookiesOf, toBrowser, toServer } from "./headers.ts";
import { type Holder, Passes } from "./passes.ts";

export interface Target {
  /** The server's own. */
  port: number;
  connect(): Promise<Socket>;
}

export interface GateSetting {
  /** Tells this preview from others that have had its port. */
  id: string;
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
const AS_TEXT = { ...OWN_HEADERS, "content-type": "text/plain; charset=utf-8" };
/** A first compilation can take minutes, and so can a long poll. */
const SILENCE_MS = 3600_000;
/** The longest that browsers keep a cookie. */
const MARK_SECONDS = 400 * 86_400;
const AGAIN = "Open the preview again from CodeTap, on a paired device.";

/** One preview: a server on a port of its own, which has none of the app's routes and leads to one dev server. */
export class Gate {
  readonly port: number;
  usedAt = Date.now();
  readonly #id: string;
  readonly #target: Target;
  readonly #addresses: Addresses;
  readonly #passes = new Passes();
  /** The origins that this gate's links have named. */
  readonly #origins = new Set<string>();
  /** The app's origins, from which its links were asked for. */
  readonly #apps = new Set<string>();
  /** The connections of each holder. A proxy in front may carry several holders on one. */
  readonly #sockets = new Map<Socket, Set<Holder>>();
  readonly #agent = new Agent({ keepAlive: true });
  readonly #app = Fastify({
    forceCloseConnections: true,
    http: { maxHeaderSize: LIMITS.headerBytes },
    routerOptions: { maxParamLength: 10_000 },
  });
  #cutTls: (() => void) | undefined;
  #problem: string | undefined;

  /** It throws as `listen` does. */
  static async open(target: Target, setting: GateSetting): Promise<Gate> {
    const gate = new Gate(target, setting);
    await gate.#listen(setting);
    return gate;
  }

  private constructor(target: Target, { id, port, addresses }: GateSetting) {
    this.#id = id;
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

  link(origin: string, { appOrigin, holder, path }: { appOrigin: string; holder: Holder; path: string }): string {
    this.#apps.add(appOrigin);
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
    // The browser would put these in place of the ones that it has stored, which hold the server's own part too.
    app.addHook("onSend", async (_, reply) => {
      if (reply.statusCode === 304) reply.removeHeader("content-security-policy").removeHeader("vary");
    });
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
        rewriteHeaders: (headers) => toBrowser(headers, own, this.#apps),
        onError: (reply) => {
          const cause = this.#problem ?? `The server on port ${own} gave no HTTP answer.`;
          void reply.code(502).headers(AS_TEXT).send(`${cause} Reload once it runs.`);
        },
      },
    });
    this.#cutTls = certificate.current && acceptTls(app.server, certificate);
    await app.listen({ host, port });
  }

  #admit(request: FastifyRequest, reply: FastifyReply): FastifyReply | undefined {
    const { socket, headers } = request;
    if (!(socket instanceof TLSSocket) && !this.#addresses.takesPlainHttp(socket))
      return refuse(reply, 403, `CodeTap takes no plain HTTP from the network. ${AGAIN}`);
    if (request.url.startsWith(`${ENTRANCE}?`)) return this.#enter(request, reply);
    const holder = valuesOf(request, this.#passName)
      .map((pass) => this.#passes.holderOf(pass))
      .find(Boolean);
    if (!holder && headers["sec-fetch-dest"] === "iframe")
      return refuse(reply, 401, "This frame may not see the preview. Tap Reload, or New tab if that does not help.");
    if (!holder) return refuse(reply, 401, `This browser may not see the preview. ${AGAIN}`);
    // Another preview is on the same site, so its requests come with our cookie.
    const isForeign =
      headers.origin === undefined
        ? /^(same|cross)-site$/.test(String(headers["sec-fetch-site"])) && headers["sec-fetch-mode"] !== "navigate"
        : !this.#origins.has(headers.origin) && headers["sec-fetch-site"] !== "same-origin";
    if (isForeign) return refuse(reply, 403, "Pages of other origins cannot call this preview.");
    // It would catch the next link, outlast a revoked pass, and control the next preview on this origin.
    if (headers["service-worker"]) return refuse(reply, 403, "A preview cannot install a service worker.");
    this.#note(socket, holder);
    return undefined;
  }

  /** Exchanges a link for a pass. */
  #enter(request: FastifyRequest, reply: FastifyReply): FastifyReply {
    const { headers, method, url } = request;
    const query = new URLSearchParams(url.slice(ENTRANCE.length));
    const pass = method === "GET" && this.#passes.spend(query.get("ticket") ?? "", valuesOf(request, this.#passName));
    if (!pass) return refuse(reply, 401, `This link has been used, or is too old. ${AGAIN}`);
    // Two addresses of a tunnel are often different sites, and a frame then gets no other kind of cookie.
    const scope =
      headers["sec-fetch-site"] === "cross-site" && headers["sec-fetch-dest"] === "iframe"
        ? "SameSite=None; Secure; Partitioned"
        : `SameSite=Lax${query.has("secure") ? "; Secure" : ""}`;
    const markName = `${this.#passName}-of`;
    reply
      .headers(OWN_HEADERS)
      .header("set-cookie", [
        `${this.#passName}=${pass.cookie}; Path=/; HttpOnly; ${scope}`,
        `${markName}=${this.#id}; Path=${ENTRANCE}; Max-Age=${MARK_SECONDS}; HttpOnly; ${scope}`,
      ]);
    const location = pass.path.replace(/[^\x21-\x7e]+/g, (text) => encodeURI(text.toWellFormed()));
    const hadAnother = valuesOf(request, markName).some((id) => id !== this.#id);
    return hadAnother
      ? reply.type("text/html; charset=utf-8").send(freshStart(location))
      : reply.redirect(location, 303);
  }

  get #passName(): string {
    return `${COOKIE_PREFIX}${this.port}`;
  }

  #note(socket: Socket, holder: Holder): void {
    this.usedAt = Date.now();
    if (!this.#sockets.has(socket)) socket.once("close", () => this.#sockets.delete(socket));
    this.#sockets.set(socket, (this.#sockets.get(socket) ?? new Set()).add(holder));
  }
}

function valuesOf({ headers }: FastifyRequest, cookie: string): string[] {
  return cookiesOf(headers).flatMap((one) => (one.startsWith(`${cookie}=`) ? one.slice(cookie.length + 1) : []));
}

function refuse(reply: FastifyReply, status: number, text: string): FastifyReply {
  return reply.code(status).headers(AS_TEXT).send(text);
}
