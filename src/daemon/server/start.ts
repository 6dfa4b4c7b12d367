import { fileURLToPath } from "node:url";
import type { Core } from "../../core/core.ts";
import type { Env } from "../../platform/home.ts";
import { localOrigin } from "../../platform/network.ts";
import { Access } from "../access/access.ts";
import { ensureOwnerToken } from "../access/owner.ts";
import { DeviceTable } from "../access/table.ts";
import { serveTailnet } from "../access/tailnet.ts";
import type { Features } from "../features.ts";
import { McpPorts } from "../mcp/ports.ts";
import { Previews } from "../previews/previews.ts";
import type { Status } from "../status.ts";
import { createApp } from "./app.ts";
import { listen, type Listening } from "./listen.ts";
import type { Services } from "./services.ts";
import { allTools } from "./tools/all.ts";

interface Served extends Pick<Services, "recovered"> {
  core: Core;
  features: Features;
  status: Status;
  /** The daemon's own environment. */
  env: Env;
  stop: Services["daemon"]["stop"];
}

/** Opens every way in: the app's port, the private socket, the address in the tailnet, and the agents' MCP port. */
export async function startServer(served: Served): Promise<Listening> {
  const { core, status } = served;
  const services = createServices(served);
  core.toolbox.add(allTools(services));
  // Some tools list the agents in their schemas.
  core.agents.onChange(() => core.toolbox.add(allTools(services)));
  void core.environments.recent().then((login) => core.agents.offered(login));

  const listening = await listen(await createApp(services), core.home, status.host, status.port, status.certificate);
  status.port = listening.port;
  status.tailnet = serveTailnet(core, localOrigin(status.host, status.port));
  const mcpPorts = new McpPorts(core.home, core.log, fileURLToPath(new URL("mcp-stand-in.js", import.meta.url)));
  mcpPorts.start();
  core.toolbox.httpOrigin = () => mcpPorts.origin();
  return {
    ...listening,
    async stopServing() {
      // Tailscale must stop leading to the port before another program can take it.
      await status.tailnet?.stop();
      await services.previews.stop();
      mcpPorts.stop();
      await listening.stopServing();
    },
  };
}

function createServices({ core, features, status, env, stop, recovered }: Served): Services {
  const { lifecycle, sessions, guests, catalog } = core;
  const { addresses, certificate } = status;
  const access = new Access(
    { ...core.store, devices: new DeviceTable(core.db) },
    { ownerToken: ensureOwnerToken(core.home.ownerToken), password: env.CODETAP_PASSWORD },
  );
  return {
    ...features,
    core,
    lifecycle,
    sessions,
    guests,
    catalog,
    access,
    addresses,
    certificate,
    previews: new Previews(core, access, addresses, certificate),
    daemon: { info: () => status.info(), stop },
    recovered,
    webRoot: fileURLToPath(new URL("web", import.meta.url)),
  };
}
