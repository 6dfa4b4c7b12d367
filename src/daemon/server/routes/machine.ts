import { checkAgent, checkProfile } from "../../../core/agents/agent-checks.ts";
import { listSubfolders, makeSubfolder } from "../../../platform/folders.ts";
import { randomHex } from "../../../platform/secrets.ts";
import { VERSION } from "../../../protocol/build.ts";
import { PROTOCOL } from "../../../protocol/events.ts";
import { ID_HEADER, PROOF_HEADER, PROTOCOL_HEADER } from "../../../protocol/joined-machine.ts";
import type { MACHINE_ROUTES } from "../../../protocol/routes/machine.ts";
import { EventStream } from "../event-stream.ts";
import { credentialOf } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { App, Services } from "../services.ts";

export function machineHandlers(app: App, services: Services): Handlers<typeof MACHINE_ROUTES> {
  const { core, catalog, daemon, access, machines } = services;
  const epoch = randomHex(8);

  return {
    "GET /health": ({ query: { device, nonce } }, reply) => {
      if (device && nonce) reply.header(PROOF_HEADER, access.prove(device, nonce));
      reply.headers({ [ID_HEADER]: machines.ownId, [PROTOCOL_HEADER]: PROTOCOL });
      return { ...OK, version: VERSION };
    },
    "GET /api/openapi.json": () => app.swagger(),
    "GET /api/daemon": () => daemon.info(),
    "POST /api/daemon/stop": ({ body }) => daemon.stop(body.all).then(() => OK),
    "GET /api/adapters": async () => core.agents.list(await core.environments.recent()),
    "POST /api/adapters": async ({ body }) => core.agents.add(body, await core.environments.recent()),
    "DELETE /api/adapters/:id": ({ params }) => (core.agents.remove(params.id), OK),
    "GET /api/adapters/looks": () => core.agents.adapters.map(({ id, look }) => ({ id, look })),
    "GET /api/adapters/:id/checks": async ({ params }) => [
      ...(await checkAgent(core.agents, core.agents.adapter(params.id), await core.environments.recent())),
      ...checkProfile(core.environments),
    ],
    "GET /api/adapters/:id/models": ({ params }) => services.models.of(core.agents.adapter(params.id)),
    "GET /api/projects": ({ query }) => catalog.projects(query.all),
    "GET /api/folders": ({ query }) => listSubfolders(query.path),
    "POST /api/folders": ({ body }) => makeSubfolder(body.parent, body.name),
    "GET /api/events": (socket, request) => new EventStream(socket, credentialOf(request), services).open(epoch),
  };
}
