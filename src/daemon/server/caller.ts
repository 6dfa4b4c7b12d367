import type { FastifyReply, FastifyRequest } from "fastify";
import { credentialOf } from "./guard.ts";

/** The session whose agent calls. Undefined for the user, and `UNFOLLOWED` for an agent that has none. */
export function callingSession(request: FastifyRequest): string | undefined {
  const credential = credentialOf(request);
  return credential.kind === "launch" ? credential.sessionId : undefined;
}

/** Aborts if the caller goes away before it has its reply. */
export function hangUpOf({ raw }: FastifyReply): AbortSignal {
  const gaveUp = new AbortController();
  raw.on("close", () => raw.writableEnded || gaveUp.abort());
  return gaveUp.signal;
}
