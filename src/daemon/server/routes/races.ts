import type { RACE_ROUTES } from "../../../protocol/routes/races.ts";
import { callingSession } from "../caller.ts";
import { reachable } from "../guard.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function raceHandlers(services: Services): Handlers<typeof RACE_ROUTES> {
  const { races, moves, usage } = services;
  return {
    "POST /api/races": (request) => {
      const { body } = request;
      for (const entry of body.fallback ?? []) moves.targets.parse(entry, body.cwd);
      return races.start(body, callingSession(request));
    },
    // The agent that started it may compare, but no entrant sees its rivals.
    "GET /api/races/:id": (request) =>
      races.get(
        request.params.id,
        (...where) => usage.tokensIn(...where),
        (taskId) => callingSession(request) !== undefined && reachable(services, request, taskId),
      ),
    "POST /api/tasks/:id/keep": ({ params, body }) => races.keeps.keep(params.id, body ?? {}),
    "GET /api/race-wins": ({ query }) => races.winsIn(query.cwd),
  };
}
