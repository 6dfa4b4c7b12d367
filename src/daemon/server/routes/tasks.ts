import type { FastifyRequest } from "fastify";
import type { Actor } from "../../../features/tasks/operations.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { TASK_ROUTES } from "../../../protocol/routes/tasks.ts";
import { callingSession } from "../caller.ts";
import { credentialOf, reachable } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function taskHandlers(services: Services): Handlers<typeof TASK_ROUTES> {
  const { core, tasks, access } = services;
  const actorOf = (request: FastifyRequest): Actor => (callingSession(request) === undefined ? "user" : "lead");
  /** A worker can read its own task, but only the user and its lead steer it. */
  const steered = (request: FastifyRequest, id: string): string => {
    const { taskId, leadId } = tasks.get(id);
    const startedBy = leadId ?? core.records.table.find(taskId)?.parentId;
    if ([undefined, startedBy].includes(callingSession(request))) return taskId;
    throw new CodeTapError("forbidden", "An agent can do this only to the tasks that it started. Ask the user to.");
  };

  return {
    "POST /api/tasks": (request) => {
      const { body } = request;
      const { targets } = services.moves;
      // A mistake in the list must show now, and not in the night.
      for (const entry of body.fallback ?? []) targets.parse(entry, body.cwd);
      return tasks.create(targets.resolve(body), callingSession(request));
    },
    "GET /api/tasks": async (request) => {
      await tasks.measureAll();
      return tasks.list(request.query.cwd).filter(({ sessionId }) => access.mayReach(credentialOf(request), sessionId));
    },
    "GET /api/task-choices": ({ query }) => tasks.choices(query.cwd),
    "GET /api/task-commands": ({ query }) => tasks.allowed(query.cwd),
    "DELETE /api/task-commands": ({ query }) => tasks.allowed(query.cwd, true),
    "GET /api/tasks/:id": (request) => {
      const task = tasks.get(request.params.id);
      reachable(services, request, task.sessionId);
      return tasks.wait(task.taskId, request.query.wait);
    },
    "POST /api/tasks/:id/retry": (request) => tasks.retry(steered(request, request.params.id)),
    "POST /api/tasks/:id/stop": (request) => tasks.stop(steered(request, request.params.id), actorOf(request)),
    "POST /api/tasks/:id/check": (request) => tasks.check(request.params.id),
    "POST /api/tasks/:id/land": (request) => tasks.land(request.params.id, request.body ?? {}),
    "POST /api/tasks/:id/resolve": (request) => tasks.resolve(request.params.id),
    "GET /api/tasks/:id/unsaved": (request) => tasks.unsaved(request.params.id),
    "DELETE /api/tasks/:id": async (request) => {
      await tasks.remove(steered(request, request.params.id), actorOf(request), request.query);
      return OK;
    },
  };
}
