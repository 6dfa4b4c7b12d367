import type { RACE_ROUTES } from "../../../protocol/routes/races.ts";
import { callingSession } from "../caller.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function raceHandlers({ races, moves, usage }: Services): Handlers<typeof RACE_ROUTES> {
  return {
    "POST /api/races": (request) => {
      const { body } = request;
      for (const entry of body.fallback ?? []) moves.targets.parse(entry, body.cwd);
      return races.start(body, callingSession(request));
    },
    "GET /api/races/:id": ({ params }) => races.get(params.id, (...where) => usage.tokensIn(...where)),
    "POST /api/tasks/:id/keep": ({ params, body }) => races.keep(params.id, body ?? {}),
    "GET /api/race-wins": ({ query }) => races.winsIn(query.cwd),
  };
}
