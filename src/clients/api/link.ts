import { CodeTapError } from "../../protocol/errors.ts";
import { CLOSE_REVOKED, HEARTBEAT_MS, PROTOCOL, SILENCE_MS } from "../../protocol/events.ts";
import type { ClientFrame, ServerFrame, Snapshot, TerminalOutput, TerminalWish } from "../../protocol/events.ts";
import { applyChange, applySnapshot, EMPTY_STATE } from "../../protocol/state.ts";
import type { LiveState } from "../../protocol/state.ts";
import type { Api } from "./api.ts";

export interface Socket {
  send(text: string): void;
  close(): void;
}
export type OpenSocket = (on: { message(text: string): void; close(code: number): void }) => Socket;

export interface LinkView extends LiveState {
  /** `online` means fresh data, not just an open socket. `outdated`: the daemon speaks another protocol. */
  status: "connecting" | "online" | "offline" | "unauthorized" | "outdated";
  /** While offline: when the daemon was last heard, if ever. */
  staleSince?: number;
  /** The daemon's build, once known. */
  build?: string;
}

const RETRY_MS = [100, 500, 1000, 2000, 4000];

/** The one WebSocket: keeps a live copy of the daemon's state, and owns reconnecting. */
export class Link {
  readonly #api: Api;
  readonly #open: OpenSocket;
  readonly #listeners = new Set<() => void>();
  #view: LinkView = { ...EMPTY_STATE, status: "connecting" };
  #socket: Socket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #seq = 0;
  #failures = 0;
  #lastHeard: number | undefined;
  #watched: string[] = [];
  #visible: string | null = null;
  #terminal: { wish: TerminalWish; listener(output: TerminalOutput): void } | undefined;

  constructor(api: Api, open: OpenSocket) {
    this.#api = api;
    this.#open = open;
    this.#connect();
  }

  /** A new object after every change. */
  get view(): LinkView {
    return this.#view;
  }

  /** When the daemon was last heard, if ever. */
  get heardAt(): number | undefined {
    return this.#lastHeard;
  }

  get visible(): string | null {
    return this.#visible;
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Keeps `view.timelines[sessionId]` current until the returned function is called. */
  watch(sessionId: string): () => void {
    this.#setWatched([...this.#watched, sessionId]);
    return () => this.#setWatched(this.#watched.toSpliced(this.#watched.indexOf(sessionId), 1));
  }

  watchTerminal(wish: TerminalWish, listener: (output: TerminalOutput) => void): () => void {
    this.#terminal = { wish, listener };
    this.#send({ type: "terminal", ...wish });
    return () => {
      this.#terminal = undefined;
      this.#send({ type: "terminal", sessionId: null });
    };
  }

  /** Names the session that the user is looking at, so that this device gets no notification of it. */
  setVisible(sessionId: string | null): void {
    this.#visible = sessionId;
    this.#send({ type: "visible", sessionId });
    this.#update({});
  }

  /** For a page that has never heard the daemon: shows what an earlier page heard, as offline since then. */
  fallBackOn(state: LiveState, heardAt: number): void {
    if (this.#lastHeard !== undefined || this.#view.status === "unauthorized") return;
    this.#lastHeard = heardAt;
    this.#update({ ...state, status: "offline", staleSince: heardAt });
  }

  /** Call when the page wakes or the network returns: a socket that slept may be dead without knowing it. */
  wake(): void {
    const quiet = Date.now() - (this.#lastHeard ?? Date.now()) > HEARTBEAT_MS + 1000;
    if (this.#view.status === "offline" || (this.#view.status === "online" && quiet)) this.#lose(0);
  }

  close(): void {
    const socket = this.#socket;
    this.#socket = undefined;
    clearTimeout(this.#timer);
    socket?.close();
  }

  #connect(): void {
    let heard = false;
    const socket: Socket = this.#open({
      message: (text) => {
        heard = true;
        if (this.#socket === socket) this.#receive(JSON.parse(text) as ServerFrame);
      },
      close: (code) => {
        if (this.#socket !== socket) return;
        if (code === CLOSE_REVOKED) return this.#giveUp("unauthorized");
        this.#lose();
        if (!heard) void this.#checkCredential();
      },
    });
    this.#socket = socket;
    this.#after(SILENCE_MS, () => this.#lose());
  }

  #receive(frame: ServerFrame): void {
    this.#lastHeard = Date.now();
    this.#after(SILENCE_MS, () => this.#lose());
    if (frame.type === "snapshot") return this.#begin(frame);
    if (this.#view.status !== "online" || frame.seq !== ++this.#seq) return this.#lose(0);
    if (frame.type === "terminal") {
      const { sessionId, shell } = this.#terminal?.wish ?? {};
      if (frame.sessionId === sessionId && !frame.shell === !shell) this.#terminal?.listener(frame);
    } else if (frame.type === "heartbeat") {
      this.#repeatVisible();
    } else {
      this.#update(applyChange(this.#view, frame));
    }
  }

  #begin(snapshot: Snapshot): void {
    if (snapshot.protocol !== PROTOCOL) return this.#giveUp("outdated");
    this.#seq = snapshot.seq;
    this.#failures = 0;
    this.#view = { ...applySnapshot(this.#view, snapshot), status: "online", build: snapshot.build };
    this.#setWatched(this.#watched);
    if (this.#terminal) this.#send({ type: "terminal", ...this.#terminal.wish });
    this.#repeatVisible();
    this.#update({});
  }

  #lose(delay = RETRY_MS[Math.min(this.#failures++, RETRY_MS.length - 1)] ?? 0): void {
    this.close();
    this.#after(delay, () => this.#connect());
    this.#update({ status: "offline", staleSince: this.#lastHeard });
  }

  /** A browser hides why an upgrade was refused, so ask over HTTP. */
  async #checkCredential(): Promise<void> {
    const error: unknown = await this.#api.requests().catch((cause: unknown) => cause);
    if (error instanceof CodeTapError && error.code === "unauthorized") this.#giveUp("unauthorized");
  }

  #giveUp(status: "unauthorized" | "outdated"): void {
    this.close();
    this.#update({ status });
  }

  #setWatched(sessionIds: string[]): void {
    this.#watched = sessionIds;
    this.#send({ type: "watch", sessionIds: [...new Set(sessionIds)] });
  }

  #repeatVisible(): void {
    if (this.#visible) this.#send({ type: "visible", sessionId: this.#visible });
  }

  #send(frame: ClientFrame): void {
    if (this.#view.status === "online") this.#socket?.send(JSON.stringify(frame));
  }

  #after(delay: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }

  #update(patch: Partial<LinkView>): void {
    this.#view = { ...this.#view, ...patch };
    for (const listener of this.#listeners) listener();
  }
}
