import { once } from "node:events";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { WebSocket } from "ws";
import { proxiedPath } from "../../../features/machines/address.ts";
import { requestTag, tagOn } from "../../../features/notify/notices.ts";
import { onBeat } from "../../../platform/async.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { CLOSE_OFFLINE, CLOSE_REVOKED, HEARTBEAT_MS } from "../../../protocol/events.ts";
import type { JOINED_MACHINE_ROUTES } from "../../../protocol/routes/joined-machines.ts";
import { USER } from "../../../protocol/routes/route.ts";
import { credentialOf } from "../guard.ts";
import { withoutBodyParsing } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import { checkStreams, LIMITS } from "../limits.ts";
import type { App, Services } from "../services.ts";

type Proxied = FastifyRequest<{ Params: { id: string; "*": string } }>;

export function joinedMachineHandlers(services: Services): Handlers<typeof JOINED_MACHINE_ROUTES> {
  const { machines, notifier } = services;

  return {
    "GET /api/machines": () => machines.list(),
    "POST /api/machines": ({ body, credential }) => {
      if (credential?.kind === "owner" || (body.ssh === undefined && !body.insecure)) return machines.add(body);
      throw new CodeTapError("forbidden", "Do this on the machine itself, with `codetap machines add`.");
    },
    "POST /api/machines/:id/retry": ({ params }) => machines.retry(params.id),
    "DELETE /api/machines/:id": ({ params }) => machines.remove(params.id),
    "GET /api/notices": (socket, request) => {
      const send = (frame: object): void =>
        socket.bufferedAmount > LIMITS.backlogBytes ? socket.terminate() : socket.send(JSON.stringify(frame));
      const stopHeartbeat = onBeat(HEARTBEAT_MS, () => send({}));
      socket.on("close", notifier.feed.follow(request.query.after, send)).on("close", stopHeartbeat);
      closeWhenRevoked(services, request, socket);
    },
  };
}

/** Passes any route on to a joined machine. It has no row in the table, since that machine checks the call. */
export function proxyRoutes(app: App, services: Services): void {
  const route = {
    url: "/api/machines/:id/api/*",
    config: { takes: USER },
    handler: (request: Proxied, reply: FastifyReply) => forward(services, request, reply),
  };
  withoutBodyParsing(app, (scope) => {
    scope.route({ ...route, schema: { hide: true }, method: ["POST", "PUT", "PATCH", "DELETE"] });
    scope.route({
      ...route,
      schema: { hide: true },
      method: "GET",
      async onRequest({ ws }) {
        if (ws) checkStreams(app.websocketServer.clients.size);
      },
      wsHandler: (socket, request) => bridge(services, request, socket),
    });
  });
}

async function forward(services: Services, request: Proxied, reply: FastifyReply): Promise<void> {
  const { raw: response } = reply;
  const path = proxiedPath(request.url);
  const remote = services.machines.online(request.params.id);
  response.once(
    "close",
    whenRevoked(services, request, () => response.destroy()),
  );

  const answered = /^requests\/([^/]+)\/answer$/.exec(request.params["*"])?.[1];
  if (answered !== undefined && request.credential?.kind === "device") {
    const taken = async (): Promise<void> => {
      await once(response, "close");
      if (!response.writableFinished || response.statusCode !== 200) throw new Error("The answer was not taken");
    };
    const tag = tagOn(remote.stored.id, requestTag(answered));
    services.notifier.answerOn(request.credential.deviceId, tag, taken).catch(() => undefined);
  }
  request.raw.url = path;
  await remote.forward(request.raw, response);
  reply.hijack();
}

/**
 * A refusal comes after the upgrade, since browsers answer a failed upgrade by delaying every WebSocket to this host.
 */
function bridge(services: Services, request: Proxied, socket: WebSocket): void {
  try {
    services.machines.online(request.params.id).bridge(socket, proxiedPath(request.url), LIMITS.backlogBytes);
    closeWhenRevoked(services, request, socket);
  } catch (error) {
    if (!(error instanceof CodeTapError)) throw error;
    socket.close(CLOSE_OFFLINE, error.code);
  }
}

/** `atOnce` is for a socket that would go on carrying bytes until the other end agrees to close. */
export function closeWhenRevoked(services: Services, request: FastifyRequest, socket: WebSocket, atOnce = false): void {
  socket.on(
    "close",
    whenRevoked(services, request, () => (atOnce ? socket.terminate() : socket.close(CLOSE_REVOKED, "revoked"))),
  );
}

function whenRevoked({ access }: Services, request: FastifyRequest, action: () => void): () => void {
  const credential = credentialOf(request);
  return access.onRevoke((deviceId) => credential.kind === "device" && credential.deviceId === deviceId && action());
}
