import fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ServedCertificate } from "../access/served-certificate.ts";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import { errnoOf } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import type { App } from "./services.ts";
import { acceptTls } from "./tls.ts";

export interface Listening {
  port: number;
  /** Cuts every connection and takes no more. */
  stopServing(): Promise<void>;
  /** The last step of a stop: clients take the socket's going to mean that another daemon can start. */
  removeSocket(): void;
}

/** The same routes on TCP and on the private socket. Call it while holding the home's lock. */
export async function listen(
  app: App,
  home: Home,
  host: string,
  port: number,
  certificate: ServedCertificate,
): Promise<Listening> {
  const cutTls = certificate.current && acceptTls(app.server, certificate);
  await app.listen({ host, port }).catch((error: unknown) => {
    throw explainListenError(error, home, host, port);
  });
  const local = createServer((request, response) => app.routing(request, response));
  local.on("upgrade", (...args) => app.server.emit("upgrade", ...args));
  fs.rmSync(home.socket, { force: true });
  await new Promise<void>((resolve, reject) => local.once("error", reject).listen(home.socket, resolve));
  fs.chmodSync(home.socket, 0o600);
  return {
    port: (app.server.address() as AddressInfo).port,
    async stopServing() {
      local.on("connection", (socket) => socket.destroy());
      local.closeAllConnections();
      for (const client of app.websocketServer.clients) client.terminate();
      cutTls?.();
      await app.close();
    },
    removeSocket: () => void local.close(),
  };
}

export function explainListenError(error: unknown, home: Home, host: string, port: number): CodeTapError {
  const otherPort = `choose another with CODETAP_PORT, or with "port" in ${home.config}`;
  const reasons: Record<string, string> = {
    EADDRINUSE: `Port ${port} is already in use. Stop the program that has it, or ${otherPort}.`,
    EACCES: `This user may not listen on port ${port}: ${otherPort}.`,
    EADDRNOTAVAIL: `${host} is not an address of this machine. Choose another with \`codetap --host\`.`,
  };
  return new CodeTapError(
    "bad_config",
    reasons[errnoOf(error) ?? ""] ?? `Cannot listen on ${host}:${port}: ${messageOf(error)}`,
  );
}
