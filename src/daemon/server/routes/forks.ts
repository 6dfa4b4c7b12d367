import type { FORK_ROUTES } from "../../../protocol/routes/forks.ts";
import { callingSession } from "../caller.ts";
import { reachable } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function forkHandlers(services: Services): Handlers<typeof FORK_ROUTES> {
  const { forks } = services;

  return {
    "POST /api/sessions/:id/fork": (request) =>
      forks.fork(reachable(services, request, request.params.id), request.body ?? {}, callingSession(request)),
    "GET /api/worktrees": () => forks.worktrees.list(),
    "GET /api/worktrees/:id/unsaved": ({ params }) => forks.worktrees.unsaved(params.id),
    "DELETE /api/worktrees/:id": ({ params, query }) => forks.worktrees.remove(params.id, query).then(() => OK),
  };
}
