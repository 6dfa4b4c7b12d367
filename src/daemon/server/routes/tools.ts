import { needFacet } from "../../../agents/facets.ts";
import { callTool } from "../../../core/tools/tool-calls.ts";
import { guardEdit } from "../../../features/project-init/guard.ts";
import type { TOOL_ROUTES } from "../../../protocol/routes/tools.ts";
import { callingSession, hangUpOf } from "../caller.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function toolHandlers({ core, guests, mcpInstalls, specs }: Services): Handlers<typeof TOOL_ROUTES> {
  return {
    "GET /api/tools": (request) => {
      const sessionId = callingSession(request);
      return core.toolbox.list(sessionId !== undefined || request.query.byHand, sessionId);
    },
    "POST /api/tools/:name": (request, reply) => {
      const { params, body } = request;
      const sessionId = callingSession(request) ?? (body.byHand && guests.sessionOf(body.byHand));
      return callTool(core, params.name, body, { sessionId, signal: hangUpOf(reply) });
    },
    "PUT /api/mcp": ({ body }) =>
      body.install ? mcpInstalls.install(body.adapter, body.env) : mcpInstalls.uninstall(body.adapter, body.env),
    "POST /api/guard": async ({ body: { adapter, moment, payload } }) => {
      const { hooks } = needFacet(core.agents.adapter(adapter), "projectInit").projectInit;
      return { output: await guardEdit(hooks, moment, payload, (path) => specs.inspect(path)) };
    },
  };
}
