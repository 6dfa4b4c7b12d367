import fs from "node:fs/promises";
import type { FastifyRequest } from "fastify";
import { UNFOLLOWED } from "../../../core/tools/calling-agent.ts";
import { decodeBase64 } from "../../../features/specs/attachments.ts";
import type { ProjectSpecs } from "../../../features/specs/project-specs.ts";
import { workTreeOf } from "../../../features/specs/work-tree.ts";
import { realFolder } from "../../../platform/folders.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { SPEC_ROUTES } from "../../../protocol/routes/specs.ts";
import { callingSession, hangUpOf } from "../caller.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function specHandlers(services: Services): Handlers<typeof SPEC_ROUTES> {
  const { core, specs } = services;
  async function specsFor(request: FastifyRequest, cwd: string): Promise<ProjectSpecs> {
    const sessionId = callingSession(request);
    const own = sessionId && sessionId !== UNFOLLOWED ? core.records.get(sessionId).cwd : undefined;
    if (own !== undefined && workTreeOf(cwd).root !== workTreeOf(own).root)
      throw new CodeTapError("forbidden", "An agent can reach only the specs of the work tree that it runs in.");
    return specs.in(cwd);
  }

  const isAgent = (request: FastifyRequest): boolean => callingSession(request) !== undefined;

  return {
    "GET /api/specs": async (request) => (await specsFor(request, request.query.cwd)).list(),
    "POST /api/specs": async (request) => {
      const { cwd, attachments, ...fields } = request.body;
      return (await specsFor(request, cwd)).create({ ...fields, files: attachments?.map(decodeBase64) });
    },
    "GET /api/specs/:id": async (request) => (await specsFor(request, request.query.cwd)).get(request.params.id),
    "GET /api/specs/:id/attachments/:name": async ({ params: { id, name }, query }) => {
      const found = (await specs.in(query.cwd)).get(id).attachments.find((file) => file.name === name);
      if (!found)
        throw new CodeTapError("not_found", `The spec has no attachment "${name}". It may have been removed.`);
      return { mediaType: found.mediaType, base64: await fs.readFile(found.path, "base64") };
    },
    "PATCH /api/specs/:id": async (request) => {
      const { cwd, attachments, ...fields } = request.body;
      const change = { ...fields, files: attachments?.map(decodeBase64) };
      return (await specsFor(request, cwd)).update(request.params.id, change, isAgent(request));
    },
    "GET /api/specs/:id/files": async ({ params, query }) => (await specs.in(query.cwd)).files(params.id),
    "DELETE /api/specs/:id": async ({ params, query }) => (await specs.in(query.cwd)).delete(params.id, query.hash),
    "POST /api/specs/:id/approve": async (request) => {
      return (await specs.in(request.body.cwd)).approve(request.params.id, request.body.hash);
    },
    "POST /api/specs/:id/check": async (request, reply) => {
      const { cwd, wait, timeoutSeconds } = request.body;
      const signal = wait ? hangUpOf(reply) : undefined;
      // An agent's own variables could make an approved command do anything.
      const project = await specsFor(request, cwd);
      const { env } = await core.environments.forLaunch(
        realFolder(cwd),
        isAgent(request) ? undefined : request.body.env,
      );
      return project.check(request.params.id, { env, timeoutSeconds, signal });
    },
    "DELETE /api/specs/:id/check": async ({ params: { id }, query }) => (await specs.in(query.cwd)).cancelCheck(id),
    "POST /api/specs/:id/describe": async (request, reply) => {
      const { cwd, wait, ...launch } = request.body;
      if (launch.adapter) core.agents.adapter(launch.adapter);
      const byAgent = isAgent(request);
      if (byAgent && launch.trust)
        throw new CodeTapError("forbidden", "An agent cannot trust a folder. Ask the user to.");
      const env = byAgent ? undefined : launch.env;
      const describer = {
        ...launch,
        env,
        parentId: callingSession(request),
        signal: wait ? hangUpOf(reply) : undefined,
      };
      return (await specsFor(request, cwd)).describe(request.params.id, describer);
    },
  };
}
