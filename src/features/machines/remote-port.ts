import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { WebSocket } from "ws";
import { randomHex } from "../../platform/secrets.ts";
import { carry } from "../previews/connect.ts";

/**
 * Gives connections to a port of another machine, each carried by a WebSocket from `open`. They pass through a socket
 * in our private `folder`, since Node's HTTP client wants a real one.
 */
export async function reachRemotePort(
  folder: string,
  open: () => WebSocket,
  closed: AbortSignal,
): Promise<() => Promise<Socket>> {
  const path = join(folder, `${randomHex(6)}.port`);
  const server = createServer((socket) => {
    try {
      carry(open(), socket);
    } catch {
      socket.destroy();
    }
  });
  await once(server.listen({ path, signal: closed }), "listening");
  return async () => {
    const socket = connect(path);
    await once(socket, "connect");
    return socket;
  };
}
