import type { FastifyRequest } from "fastify";
import { guestAbove } from "../../core/by-hand/guest-shell.ts";
import { agentOfVariables, UNFOLLOWED } from "../../core/tools/calling-agent.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { CALLER_HEADER, TOKEN_SUBPROTOCOL_PREFIX, VARIABLES_HEADER } from "../../protocol/events.ts";
import type { Takes } from "../../protocol/routes/route.ts";
import type { Credential } from "../access/access.ts";
import type { Addresses } from "../access/addresses.ts";
import type { App, Services } from "./services.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** The credentials that the route takes. A route that does not say cannot be registered. */
    takes?: Takes;
    onlyReports?: true;
  }
  interface FastifyRequest {
    credential: Credential | undefined;
  }
}

const CONTENT_POLICY = [
  "default-src 'self'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "connect-src 'self'",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join("; ");

/** Checks Host, Origin and credential on every request, on the Unix socket too. Where it comes from proves nothing. */
export function guard(app: App, services: Services): void {
  const { access, addresses, core, recovered } = services;
  app.decorateRequest("credential");

  app.addHook("onRoute", (route) => {
    const takes = route.config?.takes;
    if (!takes) throw new Error(`${route.url} must declare which credentials it takes`);
    const security = takes === "anyone" ? [] : takes.map((kind) => ({ [kind]: [] }));
    route.schema = { ...route.schema, security };
  });

  app.addHook("onRequest", async (request, reply) => {
    reply.headers({
      "content-security-policy": `${CONTENT_POLICY}; frame-src ${addresses.previewSources(request.hostname)}`,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
      "cache-control": "no-store",
    });
    checkOrigin(request, addresses, core.home.config);
    await recovered;
    const { takes, onlyReports } = request.routeOptions.config;
    if (request.is404 || takes === "anyone") return;
    const token = tokenOf(request);
    request.credential = token ? access.identify(token) : undefined;
    if (!request.credential) {
      throw new CodeTapError(
        "unauthorized",
        "This needs a valid token. Pair this device (`codetap pair`), or sign in.",
      );
    }
    // The MCP bridge names its agent itself, and more exactly. Every tool takes its caller for an agent.
    const mayBeAgent = request.credential.kind === "owner" && !request.url.startsWith("/api/tools");
    const agent = mayBeAgent ? await agentBehind(services, request) : undefined;
    if (agent) request.credential = { kind: "launch", sessionId: agent.sessionId };
    if (!takes?.includes(request.credential.kind)) throw forbidden(request.credential, takes, agent?.variable);
    const isChange = request.method !== "GET" && !onlyReports;
    if (
      isChange &&
      request.credential.kind === "launch" &&
      core.records.table.find(request.credential.sessionId)?.reviewOf
    )
      throw new CodeTapError("forbidden", "A reviewer can change nothing. Say it in your findings.");
  });
}

export function credentialOf(request: FastifyRequest): Credential {
  if (!request.credential) throw new Error("The route takes anyone, so it has no credential");
  return request.credential;
}

/** An agent that was started by hand reads the owner's token. Its process or its variables tell it from the user. */
async function agentBehind(
  { core }: Services,
  { headers }: FastifyRequest,
): Promise<{ sessionId: string; variable?: string } | undefined> {
  const pid = Number(headers[CALLER_HEADER]);
  const followed = pid ? await guestAbove(core, pid) : undefined;
  if (followed) return { sessionId: followed };
  const agent = agentOfVariables(core.agents.adapters, String(headers[VARIABLES_HEADER] ?? "").split(" "));
  return agent?.variables && { sessionId: UNFOLLOWED, variable: agent.variables.signature.variable };
}

/** The id of the session that a request names, if its credential may reach that one. */
export function reachable(services: Services, request: FastifyRequest, id: string, prefix = false): string {
  const { id: sessionId } = services.core.records.get(id, prefix);
  if (services.access.mayReach(credentialOf(request), sessionId)) return sessionId;
  throw new CodeTapError("forbidden", "An agent can reach only its own session and those that it started.");
}

function checkOrigin({ hostname, host, headers }: FastifyRequest, addresses: Addresses, configPath: string): void {
  if (!addresses.isOurHost(hostname)) {
    throw new CodeTapError(
      "forbidden",
      `"${hostname}" is not a name of this machine. If it is, add it to allowedHosts in ${configPath} and restart CodeTap.`,
    );
  }
  const { origin } = headers;
  if (origin !== undefined && !addresses.isOurOrigin(origin, host)) {
    throw new CodeTapError("forbidden", "Pages of other sites cannot call CodeTap. Open CodeTap's own address.");
  }
}

export function tokenOf({ headers }: FastifyRequest): string | undefined {
  const offered = headers["sec-websocket-protocol"]?.split(",").map((name) => name.trim());
  const inSubprotocol = offered
    ?.find((name) => name.startsWith(TOKEN_SUBPROTOCOL_PREFIX))
    ?.slice(TOKEN_SUBPROTOCOL_PREFIX.length);
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? inSubprotocol;
}

function forbidden({ kind }: Credential, takes: Takes | undefined, variable?: string): CodeTapError {
  const who = {
    launch: `An agent cannot do this. Ask the user to${variable ? `, in a terminal where ${variable} is not set` : ""}.`,
    device: "Do this on the machine itself, with the `codetap` command.",
    owner: `Only ${takes?.includes("device") ? "a paired device" : "an agent's own hooks"} can do this.`,
  };
  return new CodeTapError("forbidden", who[kind]);
}
