import type { Adapter, McpSetup } from "../adapters/adapter.ts";
import { writeMcpScript } from "../adapters/shared/mcp-script.ts";
import type { HookSetup } from "../protocol/machine.ts";
import type { Env } from "../system/home.ts";
import type { Core } from "./core.ts";
import { inHomeOf } from "./launcher.ts";
import { OptIns } from "./opt-ins.ts";

/** Registers our MCP server in the settings of agents started by hand. */
export class McpInstalls {
  readonly #core: Core;
  readonly #optIns: OptIns;

  constructor(core: Core) {
    this.#core = core;
    this.#optIns = new OptIns(core, "mcp");
  }

  async install(id: string | undefined, callerEnv: Env | undefined): Promise<HookSetup[]> {
    const { env } = await this.#core.environments.forLaunch(undefined, callerEnv);
    return this.#optIns.add(id, env, async (adapter, home) => {
      this.#writeScript(adapter);
      return `Registered in ${await adapter.mcp.install(await this.#setup(adapter, home, env))}.`;
    });
  }

  async uninstall(id: string | undefined, callerEnv: Env | undefined): Promise<HookSetup[]> {
    const { env } = await this.#core.environments.forLaunch(undefined, callerEnv);
    return this.#optIns.remove(id, async (adapter, home) => {
      await adapter.mcp.uninstall(await this.#setup(adapter, home, env));
      return "Removed.";
    });
  }

  /** Each daemon writes the scripts anew, so that they keep up with upgrades of CodeTap and of Node. */
  refresh(): void {
    const { agents, log } = this.#core;
    try {
      for (const adapter of agents.adapters) if (this.#optIns.home(adapter)) this.#writeScript(adapter);
    } catch (error) {
      log.error({ err: error }, "Could not renew the MCP scripts");
    }
  }

  async #setup(adapter: Adapter, homeVariables: Env, env: Env): Promise<McpSetup> {
    const { agents, toolbox } = this.#core;
    return {
      // An agent may not run because its settings are broken, or may be gone by the time of an uninstall.
      binary: (await agents.find(adapter.id, env).catch(() => undefined))?.binary,
      env: inHomeOf(adapter, { homeVariables }, env),
      folder: this.#optIns.folder(adapter),
      unaskedTools: toolbox.unasked(),
    };
  }

  #writeScript(adapter: Adapter): void {
    writeMcpScript(this.#optIns.folder(adapter), { CODETAP_HOME: this.#core.home.root }, adapter.id);
  }
}
