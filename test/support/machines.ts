import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { type WebSocket, WebSocketServer } from "ws";
import { proofOf, randomHex, sha256 } from "../../src/platform/secrets.ts";
import { PROTOCOL } from "../../src/protocol/events.ts";
import { ID_HEADER, type JoinedMachine, PROOF_HEADER, PROTOCOL_HEADER } from "../../src/protocol/joined-machine.ts";
import { waitFor, type World } from "./world.ts";

/** A new pairing link of that world. `origin` is another way to it, such as a relay. */
export async function linkTo(world: World, origin = world.url): Promise<string> {
  return `${origin}/pair#${(await world.api.createPairing()).code}`;
}

export async function joinWorld(front: World, far: World, name: string, origin?: string): Promise<JoinedMachine> {
  return front.api.machines.add({ link: await linkTo(far, origin), name });
}

export async function leaveAll(front: World): Promise<void> {
  for (const { id } of await front.api.machines.list()) await front.api.machines.remove(id);
}

export function machineIn(front: World, name: string, state: JoinedMachine["state"]): Promise<JoinedMachine> {
  return waitFor(`${name} to be ${state}`, async () =>
    (await front.api.machines.list()).find((machine) => machine.name === name && machine.state === state),
  );
}

/** What no real daemon does: it can be joined, notes what it is sent, and answers as the test likes. */
export class OddMachine {
  readonly token = randomHex(32);
  readonly seen: IncomingMessage[] = [];
  /** The WebSockets that were opened to it, by path. */
  readonly sockets = new Map<string, WebSocket>();
  id = randomHex(6);
  protocol = PROTOCOL;
  knowsToken = true;
  answer = (_request: IncomingMessage, response: ServerResponse): void => void response.end("{}");
  readonly #server = createServer((request, response) => this.#serve(request, response));

  /** Lasts for the running test. */
  static async start(): Promise<OddMachine> {
    const machine = new OddMachine();
    const server = machine.#server;
    const sockets = new WebSocketServer({ server }).on("connection", (socket, request) => {
      machine.seen.push(request);
      machine.sockets.set(request.url?.split("?")[0] ?? "", socket);
      const beat = (): void => socket.send(request.url?.startsWith("/api/notices") ? "{}" : '{"type":"heartbeat"}');
      const heartbeat = setInterval(beat, 5000);
      socket.on("close", () => clearInterval(heartbeat));
      beat();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    });
    return machine;
  }

  get link(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/pair#CODE`;
  }

  #serve(request: IncomingMessage, response: ServerResponse): void {
    this.seen.push(request);
    if (request.url === "/api/auth/pair")
      return void response.end(JSON.stringify({ token: this.token, deviceId: "d" }));
    const { pathname, searchParams } = new URL(request.url ?? "", this.link);
    if (pathname !== "/health") return this.answer(request, response);
    if (this.knowsToken) response.setHeader(PROOF_HEADER, proofOf(sha256(this.token), searchParams.get("nonce") ?? ""));
    response.writeHead(200, { [ID_HEADER]: this.id, [PROTOCOL_HEADER]: this.protocol });
    response.end(JSON.stringify({ ok: true, version: "9.0.0" }));
  }
}
