import type { TRIM_ROUTES } from "../../../protocol/routes/trim.ts";
import { credentialOf, reachable } from "../guard.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function trimHandlers(services: Services): Handlers<typeof TRIM_ROUTES> {
  const { trims } = services;

  return {
    "GET /api/sessions/:id/trim": (request) =>
      trims.list(reachable(services, request, request.params.id), request.query.limit),
    "POST /api/sessions/:id/trim": (request) =>
      trims.trim(
        reachable(services, request, request.params.id),
        request.body,
        credentialOf(request).kind === "launch",
      ),
    "POST /api/sessions/:id/trim/undo": ({ params, body }) => trims.undo(params.id, body ?? {}),
    "GET /api/sessions/:id/trim/job": (request) => ({
      job: trims.job(reachable(services, request, request.params.id)),
    }),
    "POST /api/sessions/:id/trim/job/allow": ({ params }) => trims.allow(params.id),
    "DELETE /api/sessions/:id/trim/job": ({ params }) => trims.cancel(params.id),
  };
}
