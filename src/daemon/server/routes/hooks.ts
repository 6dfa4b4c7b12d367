import type { FastifyReply } from "fastify";
import type { HookCall } from "../../../agents/adapter.ts";
import { HOOK_HEADERS } from "../../../agents/shared/hook-script.ts";
import type { HOOK_ROUTES } from "../../../protocol/routes/hooks.ts";
import { callingSession, hangUpOf } from "../caller.ts";
import type { Handlers, RequestTo } from "../handlers.ts";
import type { Services } from "../services.ts";

export function hookHandlers({ lifecycle, guests }: Services): Handlers<typeof HOOK_ROUTES> {
  return {
    "POST /api/hooks/:name": async (request, reply) => {
      const sessionId = callingSession(request);
      return (sessionId && (await lifecycle.hook(sessionId, toCall(request, reply)))) || "";
    },
    "POST /api/guests/:adapter/hooks/:name": async (request, reply) => {
      const pid = request.headers[HOOK_HEADERS.parent];
      return (pid && (await guests.hook(request.params.adapter, Number(pid), toCall(request, reply)))) || "";
    },
    "PUT /api/guests": ({ body }) =>
      body.follow ? guests.install(body.adapter, body.env) : guests.uninstall(body.adapter),
  };
}

function toCall({ params, headers, body }: RequestTo<"POST /api/hooks/:name">, reply: FastifyReply): HookCall {
  return {
    name: params.name,
    body,
    id: headers[HOOK_HEADERS.id],
    isRetry: headers[HOOK_HEADERS.retry] === "1",
    signal: hangUpOf(reply),
  };
}
