import fs from "node:fs";
import { join } from "node:path";
import type { Adapter } from "../../agents/adapter.ts";
import { adapterConfig, configError } from "../../platform/config.ts";
import type { Config } from "../../platform/config-file.ts";
import { isFolder } from "../../platform/files.ts";
import { expandTilde } from "../../platform/home.ts";
import type { Env, Home } from "../../platform/home.ts";
import { editJsonc, removeJsonc } from "../../platform/jsonc.ts";
import { findExecutable } from "../../platform/programs.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { type AdapterBody, AdapterId, type AdapterInfo } from "../../protocol/machine.ts";
import type { Environments } from "../environment/environment.ts";
import { isOlder, upgradeCommand } from "./releases.ts";

export interface FoundAgent {
  adapter: Adapter;
  binary: string;
  version: string | null;
}

type ProfileState = Pick<Environments, "profileProblem">;

/** Makes the adapter of an agent that is known only by its command. */
export type AdapterForCommand = (id: string, command: readonly string[]) => Adapter;

/** Which agents this machine has. One that is missing or broken is reported, and costs the others nothing. */
export class Agents {
  #adapters: readonly Adapter[];
  readonly #config: Config;
  readonly #home: Home;
  readonly #environments: ProfileState;
  readonly #forCommand: AdapterForCommand | undefined;
  /** The key has the executable's path and its time of change, so that an upgrade is noticed. */
  readonly #versions = new Map<string, Promise<string | null>>();
  /** The optional agents that have been found. */
  readonly #seen = new Set<string>();
  readonly #listeners: (() => void)[] = [];

  constructor(
    builtIn: readonly Adapter[],
    config: Config,
    home: Home,
    environments: ProfileState,
    forCommand?: AdapterForCommand,
  ) {
    this.#adapters = builtIn;
    this.#config = config;
    this.#home = home;
    this.#environments = environments;
    this.#forCommand = forCommand;
    for (const [id, { acp }] of Object.entries(config.adapters)) {
      const fault = acp && this.#faultOfName(id);
      if (fault) throw configError(home, `adapters.${id}.acp: ${fault}`);
      if (acp && forCommand) this.#adapters = [...this.#adapters, forCommand(id, acp)];
    }
    const byAdapter = [config.adapters, config.accounts, ...Object.values(config.projects).map((one) => one.accounts)];
    const unknown = [...byAdapter.flatMap((table) => Object.keys(table)), config.defaultAdapter].find(
      (id) => id && !this.#byId(id),
    );
    if (unknown) throw configError(home, `there is no adapter "${unknown}"; there are ${this.ids().join(", ")}`);
  }

  get adapters(): readonly Adapter[] {
    return this.#adapters;
  }

  /**
   * Also gives the adapter of an agent that was removed, since its sessions can still be read. `find` refuses that
   * one.
   */
  adapter(id: string): Adapter {
    const wasRemoved = (): boolean => AdapterId.safeParse(id).success && isFolder(join(this.#home.journal, id));
    const adapter = this.#byId(id) ?? (wasRemoved() ? this.#forCommand?.(id, []) : undefined);
    if (adapter) return adapter;
    throw new CodeTapError("unknown_adapter", `There is no adapter "${id}". Choose one of: ${this.ids().join(", ")}.`);
  }

  /** The agents to show the user. An optional one is left out until it has been found or is in the config. */
  offered(env?: Env): Adapter[] {
    const { adapters, defaultAdapter } = this.#config;
    const isWanted = (id: string): boolean => id === defaultAdapter || Object.hasOwn(adapters, id);
    const isThere = (adapter: Adapter): boolean => (env ? this.isInstalled(adapter, env) : this.#seen.has(adapter.id));
    return this.adapters.filter((adapter) => !adapter.isOptional || isThere(adapter) || isWanted(adapter.id));
  }

  ids(): string[] {
    return this.offered().map(({ id }) => id);
  }

  /** Hears whenever `ids` changes. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Saves it in the config. It does not run the command. */
  async add({ id, command }: AdapterBody, env: Env): Promise<AdapterInfo> {
    if (!this.#forCommand) throw new CodeTapError("unsupported", "No agent can be added here.");
    const fault = this.#faultOfName(id);
    if (fault) throw new CodeTapError("conflict", `The agent was not added: ${fault}.`);
    const adapter = this.#forCommand(id, command);
    if (!findExecutable(expandTilde(adapter.command), env.PATH))
      throw new CodeTapError(
        "bad_request",
        `The agent was not added: \`${adapter.command}\` is not a program on your PATH. Install it, or give its whole path.`,
      );
    editJsonc(this.#home.config, ["adapters", id, "acp"], command);
    this.#config.adapters[id] = { ...adapterConfig(this.#config, id), acp: command };
    this.#change([...this.adapters, adapter]);
    return { ...(await this.#describe(adapter, env)), isDefault: this.byDefault(env) === adapter };
  }

  /** Its running sessions go on, and its saved ones can be read. */
  remove(id: string): void {
    if (!this.#byId(id))
      throw new CodeTapError("not_found", `There is no agent "${id}". \`codetap agents\` lists them.`);
    const { displayName } = this.adapter(id);
    const { config, journal } = this.#home;
    if (!adapterConfig(this.#config, id).acp)
      throw new CodeTapError(
        "bad_request",
        `${displayName} is built in. To turn it off, set adapters.${id}.enabled to false in ${config}.`,
      );
    // The next daemon would refuse such a config.
    if (id === this.#config.defaultAdapter)
      throw new CodeTapError("conflict", `It is the defaultAdapter in ${config}. Change that, and restart CodeTap.`);
    fs.mkdirSync(join(journal, id), { recursive: true, mode: 0o700 });
    removeJsonc(config, ["adapters", id]);
    delete this.#config.adapters[id];
    this.#change(this.adapters.filter((adapter) => adapter.id !== id));
  }

  async list(env: Env): Promise<AdapterInfo[]> {
    const infos = await Promise.all(this.offered(env).map((adapter) => this.#describe(adapter, env)));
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

  /** Whether the agent is turned on and its executable exists. It may still fail to run. */
  isInstalled({ id, command, isOptional }: Adapter, env: Env): boolean {
    const { enabled, binary = command } = adapterConfig(this.#config, id);
    const isThere = enabled && findExecutable(expandTilde(binary), env.PATH) !== undefined;
    if (isThere && isOptional && !this.#seen.has(id)) {
      this.#seen.add(id);
      this.#change(this.adapters);
    }
    return isThere;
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
    // The most useful error is that of an agent that is installed, but too old or broken.
    let installed: CodeTapError | undefined;
    for (const adapter of this.adapters) {
      try {
        return await this.#find(adapter, env);
      } catch (error) {
        if (error instanceof CodeTapError && this.isInstalled(adapter, env)) installed ??= error;
      }
    }
    const fixes = this.offered(env).flatMap(({ releases }) => (releases ? `\`${releases.installCommand}\`` : []));
    const install = this.#environments.profileProblem ?? `Install one: ${fixes.join(", or ")}.`;
    throw installed ?? new CodeTapError("unavailable", `No agent is available. ${install}`);
  }

  async #describe(adapter: Adapter, env: Env): Promise<Omit<AdapterInfo, "isDefault">> {
    const { id, displayName, look, capabilities, caution } = adapter;
    const status = await this.#find(adapter, env).then(
      ({ binary, version }) => ({ available: true, path: binary, version }),
      (error: unknown) => ({ available: false, path: null, version: null, problem: messageOf(error) }),
    );
    const offers = {
      canTrim: adapter.trim !== undefined,
      canFork: adapter.fork !== undefined,
      canReview: adapter.readOnly === true,
    };
    const { acp } = adapterConfig(this.#config, id);
    return { id, displayName, look, capabilities, caution, command: acp, ...offers, ...status };
  }

  async #find(adapter: Adapter, env: Env): Promise<FoundAgent> {
    const { enabled, binary: configured, acp } = adapterConfig(this.#config, adapter.id);
    const setting = (key: string): string => `adapters.${adapter.id}.${key} in ${this.#home.config}`;
    const fail = (problem: string): CodeTapError =>
      new CodeTapError("unavailable", `${adapter.displayName} ${problem}`);
    if (!this.#byId(adapter.id))
      throw fail(`was removed. Add it again: \`codetap agents add ${adapter.id} -- COMMAND\`.`);
    if (!enabled) throw fail(`is turned off. Set ${setting("enabled")} to true, and restart CodeTap.`);
    const binary = findExecutable(expandTilde(configured ?? adapter.command), env.PATH);
    if (!binary && configured)
      throw fail(`was not found: ${configured} is not a program. Fix ${setting("binary")}, and restart CodeTap.`);
    const { releases } = adapter;
    const fix = `Install it${releases ? ` with \`${releases.installCommand}\`` : ""}, or set ${setting(acp ? "acp" : "binary")} and restart CodeTap.`;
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
    const key = `${adapter.id} ${fs.realpathSync(binary)} ${fs.statSync(binary).ctimeMs}`;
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

  #faultOfName(id: string): string | undefined {
    if (this.#byId(id)) return `there is already an agent "${id}", so choose another name`;
    const [issue] = AdapterId.safeParse(id).error?.issues ?? [];
    return issue && `the name ${issue.message}`;
  }

  #change(adapters: readonly Adapter[]): void {
    this.#adapters = adapters;
    for (const listener of this.#listeners) listener();
  }
}
