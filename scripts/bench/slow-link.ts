import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** A relay on loopback that delays every byte, so that TLS handshakes and WebSockets pay for their round trips too. */
export class SlowLink {
  readonly #server = createServer((client) => this.#accept(client));
  readonly #sockets = new Set<Socket>();
  readonly #target: number;
  readonly #roundTripMs: number;

  private constructor(target: number, roundTripMs: number) {
    this.#target = target;
    this.#roundTripMs = roundTripMs;
  }

  static async to(port: number, roundTripMs: number): Promise<SlowLink> {
    const link = new SlowLink(port, roundTripMs);
    await once(link.#server.listen(0, "127.0.0.1"), "listening");
    return link;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  dropConnections(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  close(): void {
    this.dropConnections();
    this.#server.close();
  }

  #accept(client: Socket): void {
    const server = connect(this.#target, "127.0.0.1");
    // Loopback completes TCP's handshake at once. On a real link, the first byte would leave a round trip later.
    const connectedAt = performance.now() + this.#roundTripMs;
    this.#forward(client, server, connectedAt);
    this.#forward(server, client, connectedAt);
  }

  #forward(from: Socket, to: Socket, connectedAt: number): void {
    let last: Promise<unknown> = Promise.resolve();
    const later = (deliver: () => void): void => {
      const arrival = sleep(Math.max(0, connectedAt - performance.now()) + this.#roundTripMs / 2);
      last = last.then(() => arrival).then(deliver);
    };
    this.#sockets.add(from);
    from.setNoDelay().on("error", () => undefined);
    from.on("data", (chunk: Buffer) => later(() => to.write(chunk)));
    from.on("close", () => {
      this.#sockets.delete(from);
      later(() => to.end());
    });
  }
}
