import { normalizeIP } from "@fastify/rate-limit";
import type { FastifyRequest } from "fastify";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { SignIn } from "../../../protocol/machine.ts";
import type { ACCESS_ROUTES } from "../../../protocol/routes/access.ts";
import { credentialOf } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { App, Services } from "../services.ts";

const GUESSES_A_MINUTE = 10;

export function accessHandlers(
  app: App,
  { access, addresses, certificate, daemon }: Services,
): Handlers<typeof ACCESS_ROUTES> {
  const limit = app.createRateLimit({
    max: GUESSES_A_MINUTE,
    timeWindow: 60_000,
    // A connection on the Unix socket has no address.
    keyGenerator: ({ socket }) => (socket.remoteAddress ? normalizeIP(socket.remoteAddress, 64) : "local"),
  });

  /** Only wrong guesses count, by the address that the connection really comes from. */
  async function attempt(request: FastifyRequest, signIn: () => SignIn): Promise<SignIn> {
    const used = await limit(request);
    if (!used.isAllowed && used.isExceeded) {
      throw new CodeTapError("rate_limited", `Too many wrong tries. Wait ${used.ttlInSeconds} seconds.`);
    }
    const result = signIn();
    await limit(request, { refund: true });
    return result;
  }

  return {
    "GET /api/auth/login": () => ({ password: access.takesPassword }),
    "POST /api/auth/login": (request) => attempt(request, () => access.login(request.body.password, request.body.name)),
    "POST /api/auth/pair": (request) => attempt(request, () => access.pair(request.body.code, request.body.name)),
    "POST /api/pairings": async (request) => {
      await certificate.ensure();
      const pairing = access.createPairingCode(credentialOf(request));
      const { url } = daemon.info();
      // The code is in the fragment, which a browser sends to no server.
      return { ...pairing, url: `${url}/pair#${pairing.code}`, trust: addresses.trustAt(url) };
    },
    "GET /api/devices": ({ credential }) =>
      access
        .devices()
        .map((device) =>
          credential?.kind === "device" && credential.deviceId === device.id
            ? { ...device, isCaller: true as const }
            : device,
        ),
    "PATCH /api/devices/:id": ({ params, body }) => {
      access.rename(params.id, body.name);
      return OK;
    },
    "DELETE /api/devices/:id": ({ params }) => {
      access.revoke(params.id);
      return OK;
    },
  };
}
