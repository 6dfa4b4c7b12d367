import type { Server } from "node:http";
import type { Socket } from "node:net";
import { createServer } from "node:tls";
import type { ServedCertificate } from "../access/served-certificate.ts";

const TLS_HANDSHAKE = 0x16;
const FIRST_BYTE_MS = 30_000;

/**
 * Lets a plain server take HTTPS on the same port, told apart by the first byte. A phone needs plain HTTP to fetch the
 * certificate and to hear of the new address, and so does a proxy in front. Gives a function that cuts every connection.
 */
export function acceptTls(server: Server, certificate: ServedCertificate): () => void {
  const listeners = server.listeners("connection");
  const speakHttp = (socket: Socket): void => listeners.forEach((listener) => listener.call(server, socket));
  const tls = createServer({ ALPNProtocols: ["http/1.1"], handshakeTimeout: FIRST_BYTE_MS }, speakHttp);
  tls.on("tlsClientError", (_, socket) => socket.destroy());
  const sockets = new Set<Socket>();
  let served: string | undefined;

  async function speakTls(socket: Socket): Promise<void> {
    await certificate.renew();
    const { cert, key } = certificate.current ?? {};
    if (cert !== served) tls.setSecureContext({ cert, key });
    served = cert;
    if (!socket.destroyed) tls.emit("connection", socket);
  }

  server.removeAllListeners("connection").on("connection", (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    const silence = setTimeout(drop, FIRST_BYTE_MS).unref();
    sockets.add(socket);
    socket.on("error", drop).once("close", () => sockets.delete(socket));
    socket.once("readable", () => {
      clearTimeout(silence);
      const bytes = socket.read() as Buffer | null;
      if (!bytes) return drop();
      socket.unshift(bytes);
      if (bytes[0] === TLS_HANDSHAKE) void speakTls(socket);
      else speakHttp(socket);
    });
  });
  return () => sockets.forEach((socket) => socket.destroy());
}
