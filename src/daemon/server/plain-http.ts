import { TLSSocket } from "node:tls";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import { tokenOf } from "./guard.ts";
import type { App, Services } from "./services.ts";
import { trustPage } from "./trust-page.ts";

const PAIRING = "/api/auth/pair";
const FOR_A_PROXY = "For a VPN, or a proxy on another host, run `codetap --insecure` on the machine.";
const Offered = z.object({ code: z.string() });

/** Plain HTTP from the local network gets the page that leads to HTTPS, and the certificate. Add it before the guard. */
export function closePlainHttp(app: App, { access, addresses, daemon }: Services): void {
  const isOpen = ({ socket }: FastifyRequest): boolean =>
    !(socket instanceof TLSSocket) && !addresses.takesPlainHttp(socket);

  function secureUrl({ hostname }: FastifyRequest): string {
    const { url, port } = daemon.info();
    return (addresses.isOurHost(hostname) && addresses.secureUrl(hostname, port)) || url;
  }

  /** The app forgets its token at a 401, and so stops sending it. Behind a proxy it should keep it for when that is fixed. */
  function refusal(request: FastifyRequest): CodeTapError {
    const { origin, "sec-fetch-site": site } = request.headers;
    // A browser sends that header only over HTTPS.
    const isViaProxy = site !== undefined || origin?.startsWith("https:");
    return new CodeTapError(
      tokenOf(request) && !isViaProxy ? "unauthorized" : "forbidden",
      `CodeTap takes no plain HTTP from the network. Use ${secureUrl(request)}. ${FOR_A_PROXY}`,
    );
  }

  app.addHook("onRequest", async (request, reply) => {
    if (!isOpen(request) || request.routeOptions.url === "/ca.crt") return undefined;
    if (isOldPage(request)) {
      // Anyone on the network could read the token that the page has just sent, so it is revoked.
      const credential = access.identify(tokenOf(request) ?? "");
      if (credential?.kind === "device") access.revoke(credential.deviceId);
      if (request.routeOptions.url === PAIRING) return undefined;
    }
    if (request.method !== "GET" || request.headers.upgrade || /^\/(api|health|assets)\b/.test(request.url))
      throw refusal(request);
    const { html, headers } = trustPage(secureUrl(request), addresses.certificate?.authority !== undefined);
    return reply.headers(headers).send(html);
  });

  app.addHook("preValidation", async (request) => {
    if (request.routeOptions.url !== PAIRING || !isOpen(request)) return;
    access.spendPairingCode(Offered.safeParse(request.body).data?.code ?? "");
    throw refusal(request);
  });
}

/** A page of the app that was loaded over plain HTTP while that was allowed, and is still open. */
function isOldPage({ headers, host }: FastifyRequest): boolean {
  return headers.origin === `http://${host}`;
}
