import type { Adapter, Guest, HookCall } from "../adapters/adapter.ts";
import { writeHookScript } from "../adapters/shared/hook-script.ts";
import type { HookSetup } from "../protocol/machine.ts";
import type { ToolCallBody } from "../protocol/tools.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { Alarm } from "../system/async.ts";
import { readText } from "../system/files.ts";
import type { Env } from "../system/home.ts";
import { isAlive, startTickOf } from "../system/processes.ts";
import { newToken, randomHex, sha256 } from "../system/secrets.ts";
import type { Core } from "./core.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { LiveSession } from "./live-session.ts";
import { OptIns } from "./opt-ins.ts";
import { newRecord } from "./records.ts";

const QUIT = { code: 0, reason: "It ended at its own terminal." };
const CHECK_EVERY_MS = 1000;

/** Agents started by hand. They are left alone unless the user has opted in. */
export class Guests {
  readonly #core: Core;
  readonly #lifecycle: Lifecycle;
  readonly #optIns: OptIns;
  readonly #watches = new Map<string, () => void>();
  /** Each is taken up once, so that one the user has stopped following stays that way. */
  readonly #seen = new Set<string>();
  /** They are not our children, so nothing tells us when they end. */
  readonly #check = new Alarm(() => this.#dropEnded());

  constructor(core: Core, lifecycle: Lifecycle) {
    this.#core = core;
    this.#lifecycle = lifecycle;
    this.#optIns = new OptIns(core, "guests");
  }

  async install(id: string | undefined, callerEnv: Env | undefined): Promise<HookSetup[]> {
    const { agents, environments } = this.#core;
    const { env } = await environments.forLaunch(undefined, callerEnv);
    return this.#optIns.add(id, env, async (adapter, home) => {
      // An agent may not run because its settings are broken, which the install then says better.
      const version = (await agents.find(adapter.id, env).catch(() => undefined))?.version ?? null;
      const message = adapter.guests.install({ env: home, folder: this.#optIns.folder(adapter), version });
      this.#listen(adapter, home);
      return message;
    });
  }

  uninstall(id: string | undefined): Promise<HookSetup[]> {
    return this.#optIns
      .remove(id, async (adapter, home) => {
        adapter.guests.uninstall({ env: home, folder: this.#optIns.folder(adapter) });
        this.#watches.get(adapter.id)?.();
        return "Removed. Sessions started by hand are left alone.";
      })
      .finally(() => this.#letGo());
  }

  /** Finds those that an earlier daemon followed, and starts listening. */
  recover(): void {
    const { store, records, agents } = this.#core;
    for (const stored of store.launches.all()) {
      if (!stored.guest) continue;
      const record = records.get(stored.sessionId);
      const { pid, startTick } = stored.guest;
      if (isAlive(pid) && startTickOf(pid) === startTick) this.#follow(record, stored, stored.guest);
      else this.#lifecycle.finish(record, stored.id, QUIT);
    }
    for (const adapter of agents.adapters) {
      const env = this.#optIns.home(adapter);
      if (env) this.#listen(adapter, env);
    }
  }

  /** `pid` is the process that ran the hook. */
  async hook(adapterId: string, pid: number, call: HookCall): Promise<string | undefined> {
    const adapter = this.#core.agents.adapter(adapterId);
    const find = (): LiveSession | undefined => this.#live().find(({ running }) => running.pid === pid);
    const guest = !find() && adapter.guests.identify?.(call.body);
    if (guest) await this.#take(adapter, { ...guest, pid });
    return find()?.driver.hook?.(call);
  }

  /** Whose tool call it is. One process may hold several conversations, and then the call says which. */
  sessionOf({ adapter, pid, meta = {} }: NonNullable<ToolCallBody["byHand"]>): string | undefined {
    const conversationId = this.#core.agents.adapter(adapter).mcp.conversationOf?.(meta);
    const isCaller = ({ record, running }: LiveSession): boolean =>
      conversationId ? record.conversationId === conversationId : running.pid === pid;
    return this.#live().find(isCaller)?.record.id;
  }

  release(): void {
    this.#check.stop();
    for (const stop of this.#watches.values()) stop();
  }

  /** The script is written anew by each daemon, so that it keeps up with upgrades. */
  #listen(adapter: Adapter, env: Env): void {
    const { curl, home, log } = this.#core;
    const token = readText(home.ownerToken)?.trim() ?? "";
    writeHookScript(this.#optIns.folder(adapter), {
      curl,
      socket: home.socket,
      token,
      route: `/api/guests/${adapter.id}/hooks`,
    });
    this.#watches.get(adapter.id)?.();
    const failed = (error: unknown): void => log.error({ err: error }, "Could not follow an agent started by hand");
    const stop = adapter.guests.watch?.(env, (guest) => void this.#take(adapter, guest).catch(failed));
    if (stop) this.#watches.set(adapter.id, stop);
  }

  #take(adapter: Adapter, { conversationId, cwd, pid, socket }: Guest): Promise<void> {
    const { records, store } = this.#core;
    const homeVariables = this.#optIns.home(adapter);
    const record =
      records.table.find(conversationId) ?? newRecord({ adapter: adapter.id, cwd, conversationId, homeVariables });
    const name = `${pid} ${conversationId}`;
    return this.#lifecycle.inTurn(record.id, async () => {
      const stoppedByUser = this.#seen.has(name) && !record.exit;
      if (!homeVariables || stoppedByUser || this.#lifecycle.get(record.id)) return;
      // It gets no token. The hash of one that nobody has keeps its row like any other.
      const stored = {
        id: randomHex(8),
        sessionId: record.id,
        tokenHash: sha256(newToken()),
        binary: adapter.command,
        version: null,
        guest: { pid, startTick: startTickOf(pid), socket },
      };
      store.db.transaction(() => {
        records.table.save(Object.assign(record, { exit: undefined, modifiedAt: Date.now() }));
        store.launches.add(stored);
      });
      this.#seen.add(name);
      this.#follow(record, stored, stored.guest);
    });
  }

  #follow(record: SessionRecord, stored: LaunchRecord, { pid, socket = "" }: Pick<Guest, "pid" | "socket">): void {
    const launch = { ...this.#lifecycle.launcher.describe(record, stored, {}), socket };
    this.#lifecycle.adopt(record, { adapter: this.#core.agents.adapter(record.adapter), launch, stored, pid });
    this.#check.set(CHECK_EVERY_MS);
  }

  /** Of those whose agent the user no longer has followed. */
  async #letGo(): Promise<void> {
    const unwanted = this.#live().filter(({ running }) => !this.#optIns.home(running.adapter));
    await Promise.all(unwanted.map((live) => this.#lifecycle.end(live)));
    this.#seen.clear();
  }

  #dropEnded(): void {
    for (const live of this.#live()) if (!isAlive(live.running.pid)) this.#lifecycle.endSoon(live, QUIT);
    if (this.#live().length > 0) this.#check.set(CHECK_EVERY_MS);
  }

  #live(): LiveSession[] {
    return this.#lifecycle.all().filter(({ running }) => running.stored.guest);
  }
}
