import type { MOVE_ROUTES } from "../../../protocol/routes/moves.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function moveHandlers({ core, moves }: Services): Handlers<typeof MOVE_ROUTES> {
  return {
    "GET /api/sessions/:id/move": ({ params, query }) => moves.plan(core.records.get(params.id).id, query),
    "POST /api/sessions/:id/move": ({ params, body }) => moves.move(core.records.get(params.id).id, body),
  };
}
