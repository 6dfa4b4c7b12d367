import fs from "node:fs/promises";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import { Picture } from "../../protocol/history.ts";
import {
  ApproveBody,
  CheckBody,
  DescribeBody,
  InFolder,
  NewSpecBody,
  Spec,
  SpecSummary,
  SpecUpdateBody,
} from "../../protocol/spec.ts";
import { UNFOLLOWED } from "../../sessions/calling-agent.ts";
import { environmentIn } from "../../sessions/find-agent.ts";
import { decodeBase64 } from "../../specs/attachments.ts";
import type { ProjectSpecs } from "../../specs/project-specs.ts";
import { workTreeOf } from "../../specs/work-tree.ts";
import { realFolder } from "../../system/folders.ts";
import { callingSession, hangUpOf } from "../caller.ts";
import { USER, USER_OR_AGENT } from "../guard.ts";
import { LIMITS } from "../limits.ts";
import { IdParams, replies } from "../services.ts";
import type { App, Services } from "../services.ts";

const [params, querystring, response] = [IdParams, InFolder, replies(Spec)];

export function specRoutes(app: App, services: Services): void {
  const { core, specs } = services;
  async function specsFor(request: FastifyRequest, cwd: string): Promise<ProjectSpecs> {
    const sessionId = callingSession(request);
    const own = sessionId && sessionId !== UNFOLLOWED ? core.records.get(sessionId).cwd : undefined;
    if (own !== undefined && workTreeOf(cwd).root !== workTreeOf(own).root)
      throw new CodeTapError("forbidden", "An agent can reach only the specs of the work tree that it runs in.");
    return specs.in(cwd);
  }

  const isAgent = (request: FastifyRequest): boolean => callingSession(request) !== undefined;

  app.get("/api/specs", {
    config: USER_OR_AGENT,
    schema: { summary: "The specs of a work tree", querystring, response: replies(z.array(SpecSummary)) },
    handler: async (request) => (await specsFor(request, request.query.cwd)).list(),
  });

  app.post("/api/specs", {
    config: USER_OR_AGENT,
    bodyLimit: LIMITS.largeBodyBytes,
    schema: { summary: "Make a draft, with its attachments and their hints", body: NewSpecBody, response },
    async handler(request) {
      const { cwd, attachments, ...fields } = request.body;
      return (await specsFor(request, cwd)).create({ ...fields, files: attachments?.map(decodeBase64) });
    },
  });

  app.get("/api/specs/:id", {
    config: USER_OR_AGENT,
    schema: { summary: "A spec, by its name or number", params, querystring, response },
    handler: async (request) => (await specsFor(request, request.query.cwd)).get(request.params.id),
  });

  app.get("/api/specs/:id/attachments/:name", {
    config: USER,
    schema: {
      summary: "An attachment. It comes inside JSON, so that no browser takes an SVG as a page",
      params: params.extend({ name: z.string() }),
      querystring,
      response: replies(Picture),
    },
    async handler({ params: { id, name }, query }) {
      const found = (await specs.in(query.cwd)).get(id).attachments.find((file) => file.name === name);
      if (!found)
        throw new CodeTapError("not_found", `The spec has no attachment "${name}". It may have been removed.`);
      return { mediaType: found.mediaType, base64: await fs.readFile(found.path, "base64") };
    },
  });

  app.patch("/api/specs/:id", {
    config: USER_OR_AGENT,
    bodyLimit: LIMITS.largeBodyBytes,
    schema: {
      summary: "Edit a spec, or set its status. An agent can edit only a draft",
      params,
      body: SpecUpdateBody,
      response,
    },
    async handler(request) {
      const { cwd, attachments, ...fields } = request.body;
      const change = { ...fields, files: attachments?.map(decodeBase64) };
      return (await specsFor(request, cwd)).update(request.params.id, change, isAgent(request));
    },
  });

  app.post("/api/specs/:id/approve", {
    config: USER,
    schema: {
      summary: "Approve the content that `hash` names; 409 if it has changed",
      params,
      body: ApproveBody,
      response,
    },
    async handler(request) {
      return (await specs.in(request.body.cwd)).approve(request.params.id, request.body.hash);
    },
  });

  app.post("/api/specs/:id/check", {
    config: USER_OR_AGENT,
    schema: { summary: "Run the commands of the approved copy", params, body: CheckBody, response },
    async handler(request, reply) {
      const { cwd, wait, timeoutSeconds } = request.body;
      const signal = wait ? hangUpOf(reply) : undefined;
      // An agent's own variables could make an approved command do anything.
      const project = await specsFor(request, cwd);
      const { env } = await environmentIn(core, realFolder(cwd), isAgent(request) ? undefined : request.body.env);
      return project.check(request.params.id, { env, timeoutSeconds, signal });
    },
  });

  app.delete("/api/specs/:id/check", {
    config: USER,
    schema: { summary: "Stop the check that runs", params, querystring, response },
    handler: async ({ params: { id }, query }) => (await specs.in(query.cwd)).cancelCheck(id),
  });

  app.post("/api/specs/:id/describe", {
    config: USER_OR_AGENT,
    schema: {
      summary: "Have an agent describe a draft's pictures and draft criteria",
      params,
      body: DescribeBody,
      response,
    },
    async handler(request, reply) {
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
  });
}
