import type { Adapter, HookCall } from "../../agents/adapter.ts";
import type { Guest } from "../../agents/facets.ts";
import { writeHookScript } from "../../agents/shared/hook-script.ts";
import { readText } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import type { HookSetup } from "../../protocol/machine.ts";
import type { ToolCallBody } from "../../protocol/tools.ts";
import type { Parts } from "../parts.ts";
import type { Creation } from "../sessions/creation.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import type { LiveSession } from "../live/live-session.ts";
import { newRecord } from "../sessions/records.ts";
import { OptIns } from "./opt-ins.ts";

/** Agents started by hand. They are left alone unless the user has opted in. */
export class Guests {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;
  readonly #creation: Creation;
  readonly #optIns: OptIns<"byHand">;
  readonly #watches = new Map<string, () => void>();
  /** The agents that were followed before. One that the user has closed in CodeTap is not followed again. */
  readonly #seen = new Set<string>();

  constructor(parts: Parts, lifecycle: Lifecycle, creation: Creation) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
    this.#creation = creation;
    this.#optIns = new OptIns(parts, "guests", "byHand");
  }

  async install(id: string | undefined, callerEnv: Env | undefined): Promise<HookSetup[]> {
    const { agents, environments } = this.#parts;
    const { env } = await environments.forLaunch(undefined, callerEnv);
    return this.#optIns.add(id, env, async (adapter, home) => {
      // An agent may not run because its settings are broken, which the install then says better.
      const version = (await agents.find(adapter.id, env).catch(() => undefined))?.version ?? null;
      const message = adapter.byHand.install({ env: home, folder: this.#optIns.folder(adapter), version });
      this.#listen(adapter, home);
      return message;
    });
  }

  uninstall(id: string | undefined): Promise<HookSetup[]> {
    return this.#optIns
      .remove(id, async (adapter, home) => {
        adapter.byHand.uninstall({ env: home, folder: this.#optIns.folder(adapter) });
        this.#watches.get(adapter.id)?.();
        return "Removed. Sessions started by hand are left alone.";
      })
      .finally(() => this.#letGo());
  }

  /** Starts to watch the agents that the user has opted in for. */
  listen(): void {
    const { agents } = this.#parts;
    for (const adapter of agents.adapters) {
      const env = this.#optIns.home(adapter);
      if (env) this.#listen(adapter, env);
    }
  }

  /** `pid` is the process that ran the hook. */
  async hook(adapterId: string, pid: number, call: HookCall): Promise<string | undefined> {
    const adapter = this.#parts.agents.adapter(adapterId);
    const find = (): LiveSession | undefined => this.#live().find((live) => live.pid === pid);
    const guest = !find() && adapter.byHand?.identify?.(call.body);
    if (guest) await this.#take(adapter, { ...guest, pid });
    return find()?.driver.hook?.(call);
  }

  /** Whose tool call it is. One process may hold several conversations, and then the call says which. */
  sessionOf({ adapter, pid, meta = {} }: NonNullable<ToolCallBody["byHand"]>): string | undefined {
    const conversationId = this.#parts.agents.adapter(adapter).mcpInstall?.conversationOf?.(meta);
    const isCaller = (live: LiveSession): boolean =>
      conversationId ? live.record.conversationId === conversationId : live.pid === pid;
    return this.#live().find(isCaller)?.record.id;
  }

  release(): void {
    for (const stop of this.#watches.values()) stop();
  }

  /** The script is written anew by each daemon, so that it keeps up with upgrades. */
  #listen(adapter: Adapter, env: Env): void {
    const { curl, home, log } = this.#parts;
    const token = readText(home.ownerToken)?.trim() ?? "";
    writeHookScript(this.#optIns.folder(adapter), {
      curl,
      socket: home.socket,
      token,
      route: `/api/guests/${adapter.id}/hooks`,
    });
    this.#watches.get(adapter.id)?.();
    const failed = (error: unknown): void => log.error({ err: error }, "Could not follow an agent started by hand");
    const stop = adapter.byHand?.watch?.(env, (guest) => void this.#take(adapter, guest).catch(failed));
    if (stop) this.#watches.set(adapter.id, stop);
  }

  #take(adapter: Adapter, guest: Guest): Promise<void> {
    const { records, accounts, locks, clock } = this.#parts;
    const { conversationId, cwd, pid, path } = guest;
    const optedIn = this.#optIns.home(adapter);
    // An account shares the user's settings, and with them our hooks.
    const own = accounts.homes().find((one) => one.adapter === adapter.id && path && isInside(one.home, path));
    const homeVariables = optedIn && { ...optedIn, ...own?.variables };
    const name = `${pid} ${conversationId}`;
    // Its first hooks can come at once, before it has a session whose lock they could share.
    return locks.withLock(`guest ${conversationId}`, async () => {
      if (!homeVariables) return;
      if (!records.table.find(conversationId))
        this.#creation.create(
          newRecord({
            adapter: adapter.id,
            account: own?.name,
            cwd,
            conversationId,
            homeVariables,
            modifiedAt: clock.now(),
          }),
        );
      const { id } = records.get(conversationId);
      await locks.withLock(id, async () => {
        const record = records.get(id);
        const stoppedByUser = this.#seen.has(name) && !record.exit;
        if (stoppedByUser || this.#lifecycle.isLaunched(id)) return;
        this.#seen.add(name);
        await this.#lifecycle.follow(record, adapter, guest);
      });
    });
  }

  /** Lets go of the sessions whose agent the user no longer wants followed. */
  async #letGo(): Promise<void> {
    const unwanted = this.#live().filter(({ adapter }) => !this.#optIns.home(adapter));
    await Promise.all(unwanted.map((live) => this.#lifecycle.end(live)));
    this.#seen.clear();
  }

  #live(): LiveSession[] {
    return this.#lifecycle.all().filter(({ isByHand }) => isByHand);
  }
}
