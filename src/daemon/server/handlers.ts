// Serves the route table: each row becomes a Fastify route, checked by its schemas.
import type { FastifyReply, FastifyRequest, RouteOptions } from "fastify";
import type { WebSocket } from "ws";
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Params, Parsed, Route } from "../../protocol/routes/route.ts";
import { ROUTES } from "../../protocol/routes/table.ts";
import type { RouteKey, Routes } from "../../protocol/routes/table.ts";
import { checkStreams, LIMITS } from "./limits.ts";
import type { App } from "./services.ts";

export type RequestTo<Key extends RouteKey> = FastifyRequest<{
  Params: Params<Key, Routes[Key]>;
  Querystring: Parsed<Routes[Key], "query">;
  Headers: Parsed<Routes[Key], "headers">;
  Body: Parsed<Routes[Key], "body">;
}>;

type Handler<Key extends RouteKey, Reply = Parsed<Routes[Key], "reply">> = Routes[Key] extends { websocket: true }
  ? (socket: WebSocket, request: RequestTo<Key>) => void
  : (request: RequestTo<Key>, reply: FastifyReply) => Reply | Promise<Reply>;

/** One handler for each row of a part of the table. A missing one, or one too many, does not compile. */
export type Handlers<Rows> = { [Key in keyof Rows & RouteKey]: Handler<Key> };

export const OK = { ok: true } as const;
const BODY_BYTES = { small: LIMITS.smallBodyBytes, large: LIMITS.largeBodyBytes, stream: undefined };
const Failure = z
  .object({ error: z.string().describe("The cause and the fix"), code: z.string() })
  .meta({ id: "Error" });

export function serveRoutes(app: App, handlers: Handlers<Routes>): void {
  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    const [method = "", url = ""] = key.split(" ");
    // Fastify checks each request by the row that typed its handler, which a loop cannot tell the compiler.
    const handler = handlers[key as RouteKey] as RouteOptions["handler"] & RouteOptions["wsHandler"];
    const options: RouteOptions = {
      method,
      url,
      config: { takes: route.takes, onlyReports: route.onlyReports },
      schema: schemaOf(url, route),
      bodyLimit: route.bodySize && BODY_BYTES[route.bodySize],
      handler,
    };
    if (route.websocket) {
      const onRequest = async (): Promise<void> => checkStreams(app.websocketServer.clients.size);
      app.route({ ...options, onRequest, wsHandler: handler, handler: askForUpgrade });
    } else if (route.bodySize === "stream") {
      withoutBodyParsing(app, (scope) => scope.route(options));
    } else {
      app.route(options);
    }
  }
}

/** For routes that pass the body on as it comes. */
export function withoutBodyParsing(app: App, addRoutes: (scope: App) => void): void {
  void app.register(async (scope: App) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", (_request, _body, done) => done(null));
    addRoutes(scope);
  });
}

/** Fastify warns of a part that is named but undefined. */
function schemaOf(url: string, { summary, params, query, headers, body, reply }: Route): RouteOptions["schema"] {
  const names = url.match(/(?<=:)\w+/g);
  const strings = names && Object.fromEntries(names.map((name) => [name, z.string()]));
  return {
    summary,
    ...(strings && { params: z.object({ ...strings, ...params?.shape }) }),
    ...(query && { querystring: query }),
    ...(headers && { headers }),
    ...(body && { body }),
    ...(reply && { response: { 200: reply, default: Failure } }),
  };
}

function askForUpgrade(): never {
  throw new CodeTapError("bad_request", "This is a WebSocket. Connect with an upgrade.");
}
