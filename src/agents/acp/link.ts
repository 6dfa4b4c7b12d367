import { connect, type Socket } from "node:net";
import { Alarm } from "../../platform/async.ts";
import { parseJson, readText } from "../../platform/files.ts";
import { onLines } from "../../platform/stream-lines.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";
import { type CAUGHT_UP, type Entry, logPath, type Order, toLine } from "./relay/wire.ts";

const RETRY_MS = { first: 10, most: 1000 };

export interface LinkListener {
  /** Each entry once, in order. */
  entry(entry: Entry): void;
  /** The listener now has every entry so far, and the relay takes orders. */
  connected(): void;
  lost(): void;
}

/** The daemon's end of a relay. It connects again for as long as it is not released. */
export class RelayLink {
  /** The number of the last entry that the listener has. */
  last = 0;
  isConnected = false;
  readonly #launch: Launch;
  readonly #listener: LinkListener;
  readonly #retry = new Alarm(() => this.connect());
  readonly #waiters = new Set<{ check(entry?: Entry): void; fail(error: Error): void }>();
  #retryMs = RETRY_MS.first;
  #socket: Socket | undefined;
  #isReleased = false;

  constructor(launch: Launch, listener: LinkListener) {
    this.#launch = launch;
    this.#listener = listener;
  }

  /** Works also when the relay has gone. */
  readLog(): void {
    for (const line of readText(logPath(this.#launch.folder))?.split("\n") ?? []) this.#take(line);
  }

  connect(): void {
    const socket = (this.#socket = connect(this.#launch.socket));
    socket.write(toLine({ type: "follow", after: this.last } satisfies Order));
    onLines(socket, (line) => this.#take(line.toString()));
    socket.on("error", () => undefined);
    socket.on("close", () => {
      const wasConnected = this.isConnected;
      this.isConnected = false;
      this.#retry.set((this.#retryMs = Math.min(this.#retryMs * 1.2, RETRY_MS.most)));
      if (!wasConnected || this.#isReleased) return;
      this.#failWaiters();
      this.#listener.lost();
    });
  }

  order(order: Order): void {
    if (!this.isConnected) throw gone();
    this.#socket?.write(toLine(order));
  }

  /** Asks `find` now, and after each entry, until it gives something. Undefined at the time limit. */
  until<T>(find: (entry?: Entry) => T | undefined | false, timeoutMs: number): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const settle = (how: () => void): void => {
        limit.stop();
        this.#waiters.delete(waiter);
        how();
      };
      const limit = new Alarm(() => settle(() => resolve(undefined)));
      const waiter = {
        check(entry?: Entry): void {
          const found = find(entry);
          if (found) settle(() => resolve(found));
        },
        fail: (error: Error) => settle(() => reject(error)),
      };
      limit.set(timeoutMs);
      this.#waiters.add(waiter);
      if (this.#isReleased) waiter.fail(gone());
      else waiter.check();
    });
  }

  release(): void {
    this.#isReleased = true;
    this.isConnected = false;
    this.#retry.stop();
    this.#socket?.destroySoon();
    this.#failWaiters();
  }

  #take(line: string): void {
    // Our own relay wrote it, and the SDK has checked the agent's part.
    const entry = parseJson(line) as Entry | typeof CAUGHT_UP | undefined;
    if (!entry || this.#isReleased) return;
    if (entry.type === "caught-up") {
      this.isConnected = true;
      this.#retryMs = RETRY_MS.first;
      for (const waiter of this.#waiters) waiter.check();
      return this.#listener.connected();
    }
    if (entry.n <= this.last) return;
    this.last = entry.n;
    this.#listener.entry(entry);
    for (const waiter of this.#waiters) waiter.check(entry);
  }

  #failWaiters(): void {
    for (const waiter of this.#waiters) waiter.fail(gone());
  }
}

export function gone(): CodeTapError {
  return new CodeTapError("not_live", "The agent has ended, or cannot be reached.");
}
