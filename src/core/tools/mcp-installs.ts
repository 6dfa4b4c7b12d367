import { join } from "node:path";
import type { Adapter } from "../../agents/adapter.ts";
import type { McpSetup } from "../../agents/facets.ts";
import { readMcpAddress } from "../../agents/shared/mcp-address.ts";
import { writeMcpScript } from "../../agents/shared/mcp-script.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { HookSetup } from "../../protocol/machine.ts";
import { OptIns } from "../by-hand/opt-ins.ts";
import { inHomeOf } from "../environment/home-variables.ts";
import type { Parts } from "../parts.ts";

/** Registers our MCP server in the settings of agents started by hand. */
export class McpInstalls {
  readonly #parts: Parts;
  readonly #optIns: OptIns<"mcpInstall">;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#optIns = new OptIns(parts, "mcp", "mcpInstall");
  }

  async install(id: string | undefined, callerEnv: Env | undefined): Promise<HookSetup[]> {
    const { env } = await this.#parts.environments.forLaunch(undefined, callerEnv);
    return this.#optIns.add(id, env, async (adapter, home) => {
      if (adapter.mcpInstall.clashesWithHttp) this.#refuseWhileLive(adapter);
      this.#writeScript(adapter);
      return `Registered in ${await adapter.mcpInstall.install(await this.#setup(adapter, home, env))}.`;
    });
  }

  async uninstall(id: string | undefined, callerEnv: Env | undefined): Promise<HookSetup[]> {
    const { env } = await this.#parts.environments.forLaunch(undefined, callerEnv);
    return this.#optIns.remove(id, async (adapter, home) => {
      await adapter.mcpInstall.uninstall(await this.#setup(adapter, home, env));
      return "Removed.";
    });
  }

  /** Each daemon writes the scripts anew, so that they keep up with upgrades of CodeTap and of Node. */
  refresh(): void {
    const { agents, log } = this.#parts;
    try {
      for (const adapter of agents.adapters) if (this.#optIns.home(adapter)) this.#writeScript(adapter);
    } catch (error) {
      log.error({ err: error }, "Could not renew the MCP scripts");
    }
  }

  #refuseWhileLive({ id, displayName }: Adapter): void {
    const { home, store } = this.#parts;
    const live = store.launches
      .all()
      .filter(
        (one) => store.sessions.find(one.sessionId)?.adapter === id && readMcpAddress(join(home.launches, one.id)),
      )
      .map(({ sessionId }) => sessionId.slice(0, 8));
    if (live.length === 0) return;
    throw new CodeTapError(
      "conflict",
      `The ${displayName} sessions that CodeTap runs could no longer read their settings. Close them (${live.join(", ")}), run this again, and then resume them.`,
    );
  }

  async #setup(adapter: Adapter, homeVariables: Env, env: Env): Promise<McpSetup> {
    const { agents, toolbox } = this.#parts;
    return {
      // An agent may not run because its settings are broken, or may be gone by the time of an uninstall.
      binary: (await agents.find(adapter.id, env).catch(() => undefined))?.binary,
      env: inHomeOf(adapter, { homeVariables }, env),
      folder: this.#optIns.folder(adapter),
      unaskedTools: toolbox.unasked(),
    };
  }

  #writeScript(adapter: Adapter): void {
    // An agent that cannot be followed is served as any other client, without the tools that need a session.
    const byHand = adapter.byHand && adapter.id;
    writeMcpScript(this.#optIns.folder(adapter), { CODETAP_HOME: this.#parts.home.root }, byHand);
  }
}
