import { z } from "zod";
import { VERSION } from "../../protocol/build.ts";
import { PROTOCOL } from "../../protocol/events.ts";
import { ID_HEADER, PROOF_HEADER, PROTOCOL_HEADER } from "../../protocol/joined-machine.ts";
import { AdapterInfo, Check, DaemonInfo, FolderListing, RecentProject } from "../../protocol/machine.ts";
import { checkAgent, checkProfile } from "../../sessions/agent-checks.ts";
import { listSubfolders } from "../../system/folders.ts";
import { ANYONE, OWNER, USER, USER_OR_AGENT } from "../guard.ts";
import { IdParams, OK, Ok, replies, Text } from "../services.ts";
import type { App, Services } from "../services.ts";

export function machineRoutes(app: App, { core, catalog, daemon, access, machines }: Services): void {
  app.get("/health", {
    config: ANYONE,
    schema: {
      summary: "Whether the daemon is up",
      querystring: z.object({ device: Text, nonce: Text }),
      response: replies(Ok.extend({ version: z.string() })),
    },
    handler({ query: { device, nonce } }, reply) {
      if (device && nonce) reply.header(PROOF_HEADER, access.prove(device, nonce));
      reply.headers({ [ID_HEADER]: machines.ownId, [PROTOCOL_HEADER]: PROTOCOL });
      return { ...OK, version: VERSION };
    },
  });

  app.get("/api/openapi.json", {
    config: USER_OR_AGENT,
    schema: { summary: "This document" },
    handler: () => app.swagger(),
  });

  app.get("/api/daemon", {
    config: USER_OR_AGENT,
    schema: { summary: "The daemon's process and address", response: replies(DaemonInfo) },
    handler: () => daemon.info(),
  });

  app.post("/api/daemon/stop", {
    config: OWNER,
    schema: {
      summary: "Stop the daemon; with `all`, the agents too",
      body: z.object({ all: z.boolean() }),
      response: replies(Ok),
    },
    handler: ({ body }) => daemon.stop(body.all).then(() => OK),
  });

  app.get("/api/adapters", {
    config: USER_OR_AGENT,
    schema: { summary: "The agents, and whether each is available", response: replies(z.array(AdapterInfo)) },
    handler: async () => core.agents.list(await core.environments.recent()),
  });

  app.get("/api/adapters/looks", {
    config: USER_OR_AGENT,
    schema: {
      summary: "Each agent's mark and colour, without the wait for finding it",
      response: replies(z.array(AdapterInfo.pick({ id: true, look: true }))),
    },
    handler: () => core.agents.adapters.map(({ id, look }) => ({ id, look })),
  });

  app.get("/api/adapters/:id/checks", {
    config: USER,
    schema: {
      summary: "What `codetap doctor` finds of one agent: its version and its sign-in",
      params: IdParams,
      response: replies(z.array(Check)),
    },
    handler: async ({ params }) => [
      ...(await checkAgent(core.agents, core.agents.adapter(params.id), await core.environments.recent())),
      ...checkProfile(core.environments),
    ],
  });

  app.get("/api/projects", {
    config: USER,
    schema: {
      summary: "Recent projects, newest first; with `all`, every one that has a session",
      querystring: z.object({ all: z.stringbool().optional() }),
      response: replies(z.array(RecentProject)),
    },
    handler: ({ query }) => catalog.projects(query.all),
  });

  app.get("/api/folders", {
    config: USER,
    schema: {
      summary: "The folders in a folder",
      querystring: z.object({ path: z.string().default("~") }),
      response: replies(FolderListing),
    },
    handler: ({ query }) => listSubfolders(query.path),
  });
}
