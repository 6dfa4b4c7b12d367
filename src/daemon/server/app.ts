import rateLimit from "@fastify/rate-limit";
import swagger from "@fastify/swagger";
import websocket from "@fastify/websocket";
import Fastify from "fastify";
import type { FastifyReply } from "fastify";
import {
  jsonSchemaTransform,
  jsonSchemaTransformObject,
  serializerCompiler,
  validatorCompiler,
} from "fastify-type-provider-zod";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { VERSION } from "../../protocol/build.ts";
import { SUBPROTOCOL } from "../../protocol/events.ts";
import { handleErrors } from "./errors.ts";
import { guard } from "./guard.ts";
import { serveRoutes } from "./handlers.ts";
import { limitCalls, LIMITS, nestingFault } from "./limits.ts";
import { closePlainHttp } from "./plain-http.ts";
import { accessHandlers } from "./routes/access.ts";
import { accountHandlers } from "./routes/accounts.ts";
import { changeHandlers } from "./routes/changes.ts";
import { forkHandlers } from "./routes/forks.ts";
import { expectSessions, historyHandlers } from "./routes/history.ts";
import { hookHandlers } from "./routes/hooks.ts";
import { joinedMachineHandlers, proxyRoutes } from "./routes/joined-machines.ts";
import { machineHandlers } from "./routes/machine.ts";
import { messageHandlers } from "./routes/messages.ts";
import { moveHandlers } from "./routes/moves.ts";
import { previewHandlers } from "./routes/previews.ts";
import { promptHandlers } from "./routes/prompts.ts";
import { pushHandlers } from "./routes/push.ts";
import { raceHandlers } from "./routes/races.ts";
import { requestHandlers } from "./routes/requests.ts";
import { restoreHandlers } from "./routes/restores.ts";
import { reviewHandlers } from "./routes/reviews.ts";
import { runHandlers } from "./routes/runs.ts";
import { sessionHandlers } from "./routes/sessions.ts";
import { shellHandlers } from "./routes/shells.ts";
import { shippingHandlers } from "./routes/shipping.ts";
import { specHandlers } from "./routes/specs.ts";
import { taskHandlers } from "./routes/tasks.ts";
import { toolHandlers } from "./routes/tools.ts";
import { trimHandlers } from "./routes/trim.ts";
import { uploadHandlers } from "./routes/uploads.ts";
import { usageHandlers } from "./routes/usage.ts";
import { webRoutes } from "./routes/web.ts";
import type { App, Services } from "./services.ts";

export async function createApp(services: Services): Promise<App> {
  const app = Fastify({
    bodyLimit: LIMITS.bodyBytes,
    http: { maxHeaderSize: LIMITS.headerBytes },
    requestTimeout: LIMITS.requestMs,
    routerOptions: { maxParamLength: 1000 },
    // A held hook must see its connection cut, and no reply, to know that it should try again.
    forceCloseConnections: true,
    return503OnClosing: false,
    frameworkErrors: (_error, _request, reply: FastifyReply) => {
      void reply
        .status(400)
        .send({ error: "The URL is malformed. Percent-encode the ids in it.", code: "bad_request" });
    },
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.server.maxConnections = LIMITS.connections;
  acceptJson(app);

  // This comes before the guard, so that a refused upgrade is known as one and has its socket closed.
  await app.register(websocket, {
    options: {
      maxPayload: LIMITS.frameBytes,
      handleProtocols: (offered: Set<string>) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
    },
  });
  closePlainHttp(app, services);
  guard(app, services);
  handleErrors(app, services);
  await app.register(rateLimit, { global: false });
  limitCalls(app);
  const bearer = (description: string) => ({ type: "http", scheme: "bearer", description }) as const;
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "CodeTap", version: VERSION },
      components: {
        securitySchemes: {
          owner: bearer("The token in CODETAP_HOME/owner.token"),
          device: bearer("A token from pairing or from sign-in by password"),
          launch: bearer("The token in the file that an agent's CODETAP_LAUNCH names"),
        },
      },
    },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  });

  expectSessions(app, services);
  serveRoutes(app, {
    ...machineHandlers(app, services),
    ...accessHandlers(app, services),
    ...accountHandlers(services),
    ...pushHandlers(services),
    ...joinedMachineHandlers(services),
    ...sessionHandlers(services),
    ...moveHandlers(services),
    ...historyHandlers(services),
    ...messageHandlers(services),
    ...uploadHandlers(services),
    ...promptHandlers(services),
    ...changeHandlers(services),
    ...restoreHandlers(services),
    ...shippingHandlers(services),
    ...specHandlers(services),
    ...requestHandlers(services),
    ...reviewHandlers(services),
    ...forkHandlers(services),
    ...taskHandlers(services),
    ...raceHandlers(services),
    ...previewHandlers(services),
    ...shellHandlers(services),
    ...trimHandlers(services),
    ...usageHandlers(services),
    ...hookHandlers(services),
    ...toolHandlers(services),
    ...runHandlers(services),
  });
  proxyRoutes(app, services);
  await webRoutes(app, services);
  await app.ready();
  return app;
}

/** Many clients send the JSON content type with every call, also one that has no body. */
function acceptJson(app: App): void {
  const parse = app.getDefaultJsonParser("error", "error");
  app.addContentTypeParser("application/json", { parseAs: "string" }, (request, body: string, done) => {
    const refusal = nestingFault(body);
    if (refusal || body === "") done(refusal ?? null, undefined);
    else void parse(request, body, done);
  });
}
