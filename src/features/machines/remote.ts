import type { IncomingMessage, ServerResponse } from "node:http";
import type { WebSocket } from "ws";
import { Alarm } from "../../platform/async.ts";
import { parseJson } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { CLOSE_REVOKED, SILENCE_MS } from "../../protocol/events.ts";
import type { JoinedMachine } from "../../protocol/joined-machine.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Notifier } from "../notify/notifier.ts";
import type { ServerAddress } from "../previews/connect.ts";
import { bridge } from "./bridge.ts";
import { recognise, Refusal, revoke } from "./calls.ts";
import { Feed, NoticeRelay } from "./notices.ts";
import { notCodeTap, revoked, timedOut } from "./problems.ts";
import { createProxy } from "./proxy.ts";
import type { Forward } from "./proxy.ts";
import type { SshSetting } from "./ssh.ts";
import type { StoredMachine } from "./table.ts";
import { Way } from "./way.ts";

export interface Front {
  setting: SshSetting;
  notifier: Notifier;
  save(machine: StoredMachine): void;
  changed(remote: Remote): void;
}

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;
/** For an ssh that does not get through, and a token that is refused. */
const SLOW_RETRY_MS = 30_000;
/** Servers ban an address whose logins keep failing. */
const REFUSED_LOGIN_MS = 10 * 60_000;

/** One joined machine. The socket that brings its notices also tells whether it is there; this owns reconnecting. */
export class Remote {
  readonly stored: StoredMachine;
  readonly notices: NoticeRelay;
  readonly #front: Front;
  readonly #way: Way;
  readonly #retry = new Alarm(() => void this.#connect());
  #proxy: Promise<Forward> | undefined;
  #status: Pick<JoinedMachine, "state" | "problem"> = { state: "connecting" };
  #attempt = Promise.resolve();
  #failures = 0;
  #stopped = false;

  constructor(stored: StoredMachine, front: Front) {
    this.stored = stored;
    this.notices = new NoticeRelay(stored, front.notifier);
    this.#front = front;
    this.#way = new Way(stored, front.setting);
    void this.#connect();
  }

  get isOnline(): boolean {
    return this.#status.state === "online";
  }

  describe(): JoinedMachine {
    const { id, name, url, ssh, insecure, lastSeen } = this.stored;
    return { id, name, url, ssh, insecure, ...this.#status, lastSeen: this.isOnline ? undefined : lastSeen };
  }

  /** Tries now if it is not online, and settles with that try. */
  wake(): Promise<void> {
    return this.#retry.isSet ? this.#connect() : this.#attempt;
  }

  async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    (await (this.#proxy ??= createProxy(this.#way, this.stored)))(request, response);
  }

  bridge(client: WebSocket, path: string, backlogBytes: number): void {
    bridge(client, this.#way.openSocket(path, this.stored.token), backlogBytes);
  }

  /** Throws the machine's own refusal, if no connection to that server could be made. */
  async checkServer(server: ServerAddress): Promise<void> {
    const { status, body } = await this.#way.call("GET", serverPath(server, "check"), this.stored.token);
    if (status === 200) return;
    const { code, error } = Refusal.safeParse(parseJson(body.toString())).data ?? {};
    const passed = code === "needs_consent" || code === "not_found" ? code : "offline";
    throw new CodeTapError(passed, `${this.stored.name}: ${oneLine(error ?? `HTTP ${status}`, 300)}`);
  }

  carryServer(server: ServerAddress): WebSocket {
    return this.#way.openSocket(serverPath(server, "bytes"), this.stored.token);
  }

  /** Stops, and has the machine revoke our token. Gives whether that token is dead. */
  async leave(): Promise<boolean> {
    const { state } = this.#status;
    this.#stopped = true;
    this.#retry.stop();
    // Use a new connection: revoking the token closes the sockets of the old one.
    const way = new Way(this.stored, this.#front.setting);
    this.#way.close();
    this.notices.withdrawAll();
    const isRevoked = state === "online" ? await revoke(way, this.stored.token, this.stored.deviceId) : false;
    way.close();
    return isRevoked || state === "revoked";
  }

  stop(): void {
    if (this.isOnline && !this.#stopped) this.#front.save(this.stored);
    this.#stopped = true;
    this.#retry.stop();
    this.#way.close();
  }

  #connect(): Promise<void> {
    this.#retry.clear();
    return (this.#attempt = new Promise((settle) => {
      void this.#follow(settle)
        .catch(async (error: unknown) => this.#lose(await this.#way.explain(error)))
        .finally(settle);
    }));
  }

  /** It follows the machine's notices, and ends only by throwing. */
  async #follow(onOnline: () => void): Promise<never> {
    const { stored } = this;
    await recognise(this.#way, stored);
    const socket = this.#way.openSocket(`/api/notices${stored.heard ? `?after=${stored.heard}` : ""}`, stored.token);
    const silence = new Alarm(() => socket.emit("error", timedOut()));
    silence.set(SILENCE_MS);
    return new Promise<never>((_, fail) => {
      socket.on("error", fail).on("close", (code) => fail(code === CLOSE_REVOKED ? revoked() : new Error("Closed")));
      socket.on("unexpected-response", (_request, { statusCode }) =>
        fail(statusCode === 401 ? revoked() : notCodeTap(stored, `HTTP ${statusCode}`)),
      );
      socket.on("message", (data: Buffer) => {
        silence.set(SILENCE_MS);
        this.#hear(parseJson(data.toString()));
        onOnline();
      });
    }).finally(() => {
      silence.stop();
      socket.terminate();
    });
  }

  #hear(frame: unknown): void {
    if (this.#stopped) return;
    const feed = Feed.safeParse(frame).data;
    this.stored.lastSeen = Date.now();
    this.#failures = 0;
    if (feed) this.notices.take(feed);
    if (feed && feed.cursor !== this.stored.heard) this.#front.save(Object.assign(this.stored, { heard: feed.cursor }));
    this.#report({ state: "online" });
  }

  #lose({ code, message }: CodeTapError): void {
    if (this.#stopped) return;
    const state = code === "unauthorized" ? "revoked" : code === "unsupported" ? "incompatible" : "offline";
    if (this.isOnline) this.#front.save(this.stored);
    this.#way.cut();
    if (state !== "offline") this.notices.withdrawAll();
    this.#report({ state, problem: message });
    if (code === "not_signed_in") return this.#retry.set(REFUSED_LOGIN_MS);
    const longest = state === "revoked" || this.#way.tunnel?.isUp === false ? SLOW_RETRY_MS : LONGEST_RETRY_MS;
    this.#retry.set(Math.min(longest, FIRST_RETRY_MS * 2 ** this.#failures++));
  }

  #report(status: Pick<JoinedMachine, "state" | "problem">): void {
    if (status.state === this.#status.state && status.problem === this.#status.problem) return;
    this.#status = status;
    this.#front.changed(this);
  }
}

function serverPath({ sessionId, port, named }: ServerAddress, route: "check" | "bytes"): string {
  return `/api/sessions/${encodeURIComponent(sessionId)}/servers/${port}/${route}${named ? "?named=true" : ""}`;
}
