import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { createWebSocketStream, type WebSocket } from "ws";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Servers } from "./servers.ts";

export interface ServerAddress {
  sessionId: string;
  port: number;
  /** The user has named the port, so it need not be the session's. */
  named?: boolean;
}

export async function connectTo(servers: Servers, { sessionId, port, named = false }: ServerAddress): Promise<Socket> {
  const socket = connect({ host: await servers.hostOf(sessionId, port, named), port, autoSelectFamily: true });
  await once(socket, "connect").catch(() => {
    throw new CodeTapError("not_found", `Nothing answers on port ${port} of the machine.`);
  });
  return socket;
}

/** Lets a WebSocket carry a connection, until either ends. */
export function carry(carrier: WebSocket, socket: Socket): void {
  const stream = createWebSocketStream(carrier);
  pipeline(socket, stream, () => undefined);
  pipeline(stream, socket, () => undefined);
}
