import fs from "node:fs";
import type { Adapter } from "../../agents/adapter.ts";
import { adapterConfig, configError } from "../../platform/config.ts";
import type { Config } from "../../platform/config.ts";
import { expandTilde } from "../../platform/home.ts";
import type { Env, Home } from "../../platform/home.ts";
import { findExecutable } from "../../platform/programs.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { AdapterInfo } from "../../protocol/machine.ts";
import type { Environments } from "../environment/environment.ts";
import { isOlder, upgradeCommand } from "./releases.ts";

export interface FoundAgent {
  adapter: Adapter;
  binary: string;
  version: string | null;
}

type ProfileState = Pick<Environments, "profileProblem">;

/** Which agents this machine has. One that is missing or broken is reported, and costs the others nothing. */
export class Agents {
  readonly adapters: readonly Adapter[];
  readonly #config: Config;
  readonly #home: Home;
  readonly #environments: ProfileState;
  /** By file and its age, so that an upgrade is noticed. */
  readonly #versions = new Map<string, Promise<string | null>>();

  constructor(adapters: readonly Adapter[], config: Config, home: Home, environments: ProfileState) {
    this.adapters = adapters;
    this.#config = config;
    this.#home = home;
    this.#environments = environments;
    const byAdapter = [config.adapters, config.accounts, ...Object.values(config.projects).map((one) => one.accounts)];
    const unknown = [...byAdapter.flatMap((table) => Object.keys(table)), config.defaultAdapter].find(
      (id) => id && !this.#byId(id),
    );
    if (unknown) throw configError(home, `there is no adapter "${unknown}"; there are ${this.#names()}`);
  }

  adapter(id: string): Adapter {
    const adapter = this.#byId(id);
    if (!adapter)
      throw new CodeTapError("unknown_adapter", `There is no adapter "${id}". Choose one of: ${this.#names()}.`);
    return adapter;
  }

  async list(env: Env): Promise<AdapterInfo[]> {
    const infos = await Promise.all(this.adapters.map((adapter) => this.#describe(adapter, env)));
    const fallback = infos.find((info) => info.available)?.id;
    return infos.map((info) => ({ ...info, isDefault: info.id === (this.#config.defaultAdapter ?? fallback) }));
  }

  namedOrInstalled(id: string | undefined, env: Env): Adapter[] {
    return id === undefined ? this.adapters.filter((adapter) => this.isInstalled(adapter, env)) : [this.adapter(id)];
  }

  /** The config's default, else the first that is installed. */
  byDefault(env: Env): Adapter | undefined {
    return this.namedOrInstalled(this.#config.defaultAdapter, env)[0];
  }

  /** Turned on and present, whether or not it runs. */
  isInstalled({ id, command }: Adapter, env: Env): boolean {
    const { enabled, binary = command } = adapterConfig(this.#config, id);
    return enabled && findExecutable(expandTilde(binary), env.PATH) !== undefined;
  }

  /** Whether `find` would take from this PATH what it would take from a longer one. */
  hasFirstChoice(id: string | undefined, env: Env): boolean {
    const first = this.#byId(id ?? this.#config.defaultAdapter ?? this.adapters[0]?.id ?? "");
    return first !== undefined && this.isInstalled(first, env);
  }

  /** With no id: the config's default, else the first that is available. */
  async find(id: string | undefined, env: Env): Promise<FoundAgent> {
    const wanted = id ?? this.#config.defaultAdapter;
    if (wanted !== undefined) return this.#find(this.adapter(wanted), env);
    // One that is there, but too old or broken, says best what to do.
    let installed: CodeTapError | undefined;
    for (const adapter of this.adapters) {
      try {
        return await this.#find(adapter, env);
      } catch (error) {
        if (error instanceof CodeTapError && this.isInstalled(adapter, env)) installed ??= error;
      }
    }
    const fixes = this.adapters.flatMap(({ releases }) => (releases ? `\`${releases.installCommand}\`` : []));
    const install = this.#environments.profileProblem ?? `Install one: ${fixes.join(", or ")}.`;
    throw installed ?? new CodeTapError("unavailable", `No agent is available. ${install}`);
  }

  async #describe(adapter: Adapter, env: Env): Promise<Omit<AdapterInfo, "isDefault">> {
    const { id, displayName, look, capabilities } = adapter;
    const status = await this.#find(adapter, env).then(
      ({ binary, version }) => ({ available: true, path: binary, version }),
      (error: unknown) => ({ available: false, path: null, version: null, problem: messageOf(error) }),
    );
    const offers = {
      canTrim: adapter.trim !== undefined,
      canFork: adapter.fork !== undefined,
      canReview: adapter.readOnly === true,
    };
    return { id, displayName, look, capabilities, ...offers, ...status };
  }

  async #find(adapter: Adapter, env: Env): Promise<FoundAgent> {
    const { enabled, binary: configured } = adapterConfig(this.#config, adapter.id);
    const setting = (key: string): string => `adapters.${adapter.id}.${key} in ${this.#home.config}`;
    const fail = (problem: string): CodeTapError =>
      new CodeTapError("unavailable", `${adapter.displayName} ${problem}`);
    if (!enabled) throw fail(`is turned off. Set ${setting("enabled")} to true, and restart CodeTap.`);
    const binary = findExecutable(expandTilde(configured ?? adapter.command), env.PATH);
    if (!binary && configured)
      throw fail(`was not found: ${configured} is not a program. Fix ${setting("binary")}, and restart CodeTap.`);
    const { releases } = adapter;
    const fix = `Install it${releases ? ` with \`${releases.installCommand}\`` : ""}, or set ${setting("binary")} and restart CodeTap.`;
    const { profileProblem } = this.#environments;
    if (!binary && profileProblem) throw fail(`was not found: PATH has no \`${adapter.command}\`. ${profileProblem}`);
    if (!binary) throw fail(`was not found: neither PATH nor your login shell has \`${adapter.command}\`. ${fix}`);
    const version = await this.#version(adapter, binary, env).catch((error: unknown) => {
      throw fail(`does not run: ${messageOf(error)}. ${fix}`);
    });
    if (!releases || !isOlder(version, releases.oldest)) return { adapter, binary, version };
    throw fail(
      `is too old: ${binary} is ${version}, and CodeTap needs ${releases.oldest} or later. Upgrade it with \`${upgradeCommand(releases, binary)}\`.`,
    );
  }

  async #version(adapter: Adapter, binary: string, env: Env): Promise<string | null> {
    const key = `${fs.realpathSync(binary)} ${fs.statSync(binary).ctimeMs}`;
    const version = this.#versions.get(key) ?? adapter.detect(binary, env);
    this.#versions.set(key, version);
    // A version manager's shim stays the same file through an upgrade, so a refusal is never remembered.
    const forget = (): boolean => this.#versions.delete(key);
    version.then((found) => isOlder(found, adapter.releases?.oldest ?? "") && forget(), forget);
    return version;
  }

  #byId(id: string): Adapter | undefined {
    return this.adapters.find((adapter) => adapter.id === id);
  }

  #names(): string {
    return this.adapters.map(({ id }) => id).join(", ");
  }
}
