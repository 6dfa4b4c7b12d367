import { TLSSocket } from "node:tls";
import type { FastifyRequest } from "fastify";
import { reachRemotePort } from "../../../features/machines/remote-port.ts";
import { carry, connectTo, type ServerAddress } from "../../../features/previews/connect.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { PREVIEW_ROUTES } from "../../../protocol/routes/previews.ts";
import type { Wish } from "../../previews/previews.ts";
import { credentialOf, reachable } from "../guard.ts";
import { type Handlers, OK } from "../handlers.ts";
import type { Services } from "../services.ts";
import { closeWhenRevoked } from "./joined-machines.ts";

export function previewHandlers(services: Services): Handlers<typeof PREVIEW_ROUTES> {
  const { core, servers, devServers, previews, machines } = services;
  const keyOf = ({ sessionId, port }: ServerAddress, machine = ""): string => `${machine} ${sessionId} ${port}`;
  /** The previews whose port a user has named. */
  const named = new Set<string>();
  const asNamed = (key: string, server: ServerAddress): ServerAddress => ({ ...server, named: named.has(key) });

  async function check(server: ServerAddress): Promise<void> {
    const { sessionId, port } = server;
    if (!server.named && !(await servers.of(sessionId)).some((one) => one.port === port))
      throw new CodeTapError(
        "needs_consent",
        `None of this session's processes listens on port ${port}. To open another program's port, name it.`,
      );
    (await connectTo(servers, server)).destroy();
  }

  return {
    "GET /api/sessions/:id/servers": async (request) => ({
      servers: await servers.of(reachable(services, request, request.params.id)),
    }),
    "POST /api/sessions/:id/servers/:port/open": async (request) => {
      const { params, body } = request;
      const server = { sessionId: core.records.get(params.id).id, port: params.port, named: body?.named };
      const key = keyOf(server);
      await check(server);
      if (server.named) named.add(key);
      const target: Wish["target"] = async () => ({
        port: server.port,
        connect: () => connectTo(servers, asNamed(key, server)),
      });
      return { url: await previews.link({ key, target, path: body?.path ?? "/", ...askerOf(services, request) }) };
    },
    "POST /api/machines/:machine/api/sessions/:id/servers/:port/open": async (request) => {
      const { params, body } = request;
      const server = { sessionId: params.id, port: params.port, named: body?.named };
      const { id: machine } = machines.get(params.machine).stored;
      const key = keyOf(server, machine);
      await machines.online(machine).checkServer(server);
      if (server.named) named.add(key);
      const target: Wish["target"] = async (closed) => ({
        port: server.port,
        connect: await reachRemotePort(
          core.home.run,
          () => machines.online(machine).carryServer(asNamed(key, server)),
          closed,
        ),
      });
      return { url: await previews.link({ key, target, path: body?.path ?? "/", ...askerOf(services, request) }) };
    },
    "DELETE /api/sessions/:id/servers/:port": async ({ params: { id, port } }) => {
      const { sessionId, group } = await servers.get(id, port);
      await ((await devServers.isGroupOf(sessionId, group)) ? devServers.stop(sessionId) : servers.stop(id, port));
      return OK;
    },
    "GET /api/sessions/:id/servers/:port/check": ({ params: { id, port }, query }) =>
      check({ sessionId: id, port, ...query }).then(() => OK),
    "GET /api/sessions/:id/servers/:port/bytes": (socket, request) => {
      const { params, query } = request;
      socket.pause();
      closeWhenRevoked(services, request, socket, true);
      connectTo(servers, { sessionId: params.id, port: params.port, ...query }).then(
        (server) => {
          if (socket.readyState !== socket.OPEN) return void server.destroy();
          carry(socket, server);
          socket.resume();
        },
        () => socket.terminate(),
      );
    },
    "GET /api/tasks/:id/dev": ({ params }) => devServers.get(params.id),
    "POST /api/tasks/:id/dev": ({ params }) => devServers.start(params.id),
    "DELETE /api/tasks/:id/dev": ({ params }) => devServers.stop(params.id),
  };
}

/** The guard has checked that `Origin` and `Host` are ours. A command on the private socket gets the phone's address. */
function askerOf(
  { daemon, addresses }: Services,
  request: FastifyRequest,
): Pick<Wish, "appOrigin" | "isProxied" | "holder"> {
  const { socket, headers, host } = request;
  const info = daemon.info();
  const direct = `${socket instanceof TLSSocket ? "https" : "http"}://${host}`;
  const appOrigin =
    socket.localPort === undefined ? info.url : (headers.origin ?? addresses.publicOriginAt(host) ?? direct);
  const { port, protocol } = new URL(appOrigin);
  const isOurPort = Number(port || (protocol === "https:" ? 443 : 80)) === info.port;
  const credential = credentialOf(request);
  return {
    appOrigin,
    isProxied: !isOurPort || (socket.localPort !== undefined && appOrigin !== direct),
    holder: credential.kind === "device" ? credential.deviceId : "owner",
  };
}
