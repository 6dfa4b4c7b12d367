import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import { LandBody, Task, TaskBody, TaskChoices, TaskDetail, Unsaved } from "../../protocol/task.ts";
import type { Actor } from "../../tasks/tasks.ts";
import { callingSession } from "../caller.ts";
import { credentialOf, reachable, USER, USER_OR_AGENT } from "../guard.ts";
import { IdParams, OK, Ok, replies, Text } from "../services.ts";
import type { App, Services } from "../services.ts";

const params = IdParams;
const response = replies(TaskDetail);
const InFolder = z.object({ cwd: z.string().min(1) });

export function taskRoutes(app: App, services: Services): void {
  const { core, tasks, access } = services;
  const actorOf = (request: FastifyRequest): Actor => (callingSession(request) === undefined ? "user" : "lead");
  /** A worker can read its own task, but only the user and its lead steer it. */
  const steered = (request: FastifyRequest, id: string): string => {
    const { taskId, leadId } = tasks.get(id);
    const startedBy = leadId ?? core.records.table.find(taskId)?.parentId;
    if ([undefined, startedBy].includes(callingSession(request))) return taskId;
    throw new CodeTapError("forbidden", "An agent can do this only to the tasks that it started. Ask the user to.");
  };

  app.post("/api/tasks", {
    config: USER_OR_AGENT,
    schema: { summary: "Start a task in a worktree of its own", body: TaskBody, response },
    handler: (request) => tasks.create(request.body, callingSession(request)),
  });

  app.get("/api/tasks", {
    config: USER_OR_AGENT,
    schema: {
      summary: "The tasks, newest first",
      querystring: z.object({ cwd: Text }),
      response: replies(z.array(Task)),
    },
    handler: (request) =>
      tasks.list(request.query.cwd).filter(({ sessionId }) => access.mayReach(credentialOf(request), sessionId)),
  });

  app.get("/api/task-choices", {
    config: USER,
    schema: {
      summary: "What a task in this folder can start from",
      querystring: InFolder,
      response: replies(TaskChoices),
    },
    handler: ({ query }) => tasks.choices(query.cwd),
  });

  app.get("/api/task-commands", {
    config: USER,
    schema: {
      summary: "The commands that are allowed in every task of this folder's project",
      querystring: InFolder,
      response: replies(z.array(z.string())),
    },
    handler: ({ query }) => tasks.allowed(query.cwd),
  });

  app.delete("/api/task-commands", {
    config: USER,
    schema: { summary: "Forget them", querystring: InFolder, response: replies(z.array(z.string())) },
    handler: ({ query }) => tasks.allowed(query.cwd, true),
  });

  app.get("/api/tasks/:id", {
    config: USER_OR_AGENT,
    schema: {
      summary: "One task, with its results and report; `wait` gives it so many seconds to finish or need something",
      params,
      querystring: z.object({ wait: z.coerce.number().int().min(0).max(3600).default(0) }),
      response,
    },
    handler(request) {
      const task = tasks.get(request.params.id);
      reachable(services, request, task.sessionId);
      return tasks.wait(task.taskId, request.query.wait);
    },
  });

  app.post("/api/tasks/:id/retry", {
    config: USER_OR_AGENT,
    schema: { summary: "Go on with a task that failed, was stopped or is wedged", params, response },
    handler: (request) => tasks.retry(steered(request, request.params.id)),
  });

  app.post("/api/tasks/:id/stop", {
    config: USER_OR_AGENT,
    schema: { summary: "End its worker and commands; the worktree stays", params, response },
    handler: (request) => tasks.stop(steered(request, request.params.id), actorOf(request)),
  });

  app.post("/api/tasks/:id/check", {
    config: USER,
    schema: { summary: "Start its checks again", params, response },
    handler: (request) => tasks.check(request.params.id),
  });

  app.post("/api/tasks/:id/land", {
    config: USER,
    schema: {
      summary: "Merge its work into its base, or open a pull request",
      params,
      body: LandBody.nullish(),
      response,
    },
    handler: (request) => tasks.land(request.params.id, request.body ?? {}),
  });

  app.post("/api/tasks/:id/resolve", {
    config: USER,
    schema: { summary: "Hand the conflict of its last landing to the worker", params, response },
    handler: (request) => tasks.resolve(request.params.id),
  });

  app.get("/api/tasks/:id/unsaved", {
    config: USER,
    schema: { summary: "What removing it would lose", params, response: replies(Unsaved) },
    handler: (request) => tasks.unsaved(request.params.id),
  });

  app.delete("/api/tasks/:id", {
    config: USER_OR_AGENT,
    schema: {
      summary: "Remove its worker, worktree and branch; unsaved work needs `discard`",
      params,
      querystring: z.object({ discard: z.stringbool().default(false) }),
      response: replies(Ok),
    },
    async handler(request) {
      await tasks.remove(steered(request, request.params.id), actorOf(request), request.query.discard);
      return OK;
    },
  });
}
