import type { RESTORE_ROUTES } from "../../../protocol/routes/restores.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function restoreHandlers({ core, restores }: Services): Handlers<typeof RESTORE_ROUTES> {
  const sessionOf = (id: string): string => core.records.get(id).id;

  return {
    "GET /api/sessions/:id/restore-plan": ({ params, query }) => restores.plan(sessionOf(params.id), query),
    "POST /api/sessions/:id/restore": ({ params, body }) => restores.start(sessionOf(params.id), body ?? {}),
    "POST /api/sessions/:id/restore/undo": ({ params, body }) => restores.undo(sessionOf(params.id), body ?? {}),
    "POST /api/sessions/:id/discard": ({ params, body }) => restores.discard(sessionOf(params.id), body),
    "GET /api/sessions/:id/restores": ({ params }) => ({ restores: restores.list(sessionOf(params.id)) }),
    "DELETE /api/sessions/:id/restores/:restoreId": ({ params }) =>
      restores.cancel(sessionOf(params.id), params.restoreId),
  };
}
