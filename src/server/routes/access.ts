import { normalizeIP } from "@fastify/rate-limit";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import { Device, Pairing, SignIn } from "../../protocol/machine.ts";
import { ANYONE, credentialOf, USER } from "../guard.ts";
import { IdParams, OK, Ok, replies } from "../services.ts";
import type { App, Services } from "../services.ts";

const GUESSES_A_MINUTE = 10;
/** These routes read a body from anyone. */
const SIGN_IN_BYTES = 8192;
const Named = z.object({ name: z.string().max(200).optional().describe("Shown by `codetap devices`") });

export function accessRoutes(app: App, { access, addresses, certificate, daemon }: Services): void {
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

  app.get("/api/auth/login", {
    config: ANYONE,
    schema: { summary: "Whether a password is taken", response: replies(z.object({ password: z.boolean() })) },
    handler: () => ({ password: access.takesPassword }),
  });

  app.post("/api/auth/login", {
    config: ANYONE,
    bodyLimit: SIGN_IN_BYTES,
    schema: {
      summary: "Sign in by password",
      body: Named.extend({ password: z.string().max(1000) }),
      response: replies(SignIn),
    },
    handler: (request) => attempt(request, () => access.login(request.body.password, request.body.name)),
  });

  app.post("/api/auth/pair", {
    config: ANYONE,
    bodyLimit: SIGN_IN_BYTES,
    schema: {
      summary: "Sign in by pairing code",
      body: Named.extend({ code: z.string().max(100) }),
      response: replies(SignIn),
    },
    handler: (request) => attempt(request, () => access.pair(request.body.code, request.body.name)),
  });

  app.post("/api/pairings", {
    config: USER,
    schema: { summary: "Make a pairing code that works once", response: replies(Pairing) },
    async handler(request) {
      await certificate.ensure();
      const pairing = access.createPairingCode(credentialOf(request));
      // In the fragment, which a browser sends to no server.
      const linkAt = (origin: string): string => `${origin}/pair#${pairing.code}`;
      const { url } = daemon.info();
      const trust = addresses.trustAt(url);
      return { ...pairing, url: linkAt(url), trust: trust && { ...trust, url: linkAt(trust.url) } };
    },
  });

  app.get("/api/devices", {
    config: USER,
    schema: { summary: "The paired devices", response: replies(z.array(Device)) },
    handler: ({ credential }) =>
      access
        .devices()
        .map((device) =>
          credential?.kind === "device" && credential.deviceId === device.id
            ? { ...device, isCaller: true as const }
            : device,
        ),
  });

  app.delete("/api/devices/:id", {
    config: USER,
    schema: { summary: "Revoke a device and close its connections", params: IdParams, response: replies(Ok) },
    handler({ params }) {
      access.revoke(params.id);
      return OK;
    },
  });
}
