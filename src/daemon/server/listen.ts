import type { AddressInfo } from "node:net";
import { errnoOf } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import { LocalSocket } from "./local-socket.ts";
import type { App } from "./services.ts";
import { acceptTls } from "./tls.ts";

export interface Listening {
  port: number;
  /** Cuts every connection and takes no more. */
  stopServing(): Promise<void>;
  /** Makes the private socket again if it was deleted. */
  restoreSocket(): Promise<void>;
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
  const local = await LocalSocket.open(app, home);
  return {
    port: (app.server.address() as AddressInfo).port,
    async stopServing() {
      local.stopServing();
      for (const client of app.websocketServer.clients) client.terminate();
      cutTls?.();
      await app.close();
    },
    restoreSocket: () => local.restore(),
    removeSocket: () => local.remove(),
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
