import fs from "node:fs";
import { join } from "node:path";
import type { Adapter, Launch, LaunchPlan } from "../../agents/adapter.ts";
import type { Guest } from "../../agents/facets.ts";
import { CLI_VARIABLE, cliScriptPath, writeCliScript } from "../../agents/shared/guard-hook.ts";
import { writeHookScript } from "../../agents/shared/hook-script.ts";
import { MCP_VARIABLE, mcpScriptPath, writeMcpScript } from "../../agents/shared/mcp-script.ts";
import { adapterConfig } from "../../platform/config.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { listFolder, makePrivateFolder } from "../../platform/files.ts";
import { type Env, SESSION_VARIABLE, uploadsFolder } from "../../platform/home.ts";
import { identify } from "../../platform/process-tree.ts";
import { newToken, sha256 } from "../../platform/secrets.ts";
import { keepSocket } from "../../platform/sockets.ts";
import { inHomeOf } from "../environment/home-variables.ts";
import type { Host, Place } from "../hosts/host.ts";
import type { Parts } from "../parts.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { Planned } from "./creation.ts";
import { newLaunchId, notePid, offerHttp, tokenPath } from "./launch-files.ts";
import { settingsFor } from "./modes.ts";

export interface Launched {
  adapter: Adapter;
  launch: Launch;
  stored: LaunchRecord;
  announcement?: string;
  problem?: string;
}

/** One turn in a process of its own. `memory` is what its driver needs, also under a later daemon. */
export interface HeadlessStart {
  plan(launch: Launch): Promise<LaunchPlan>;
  input: string;
  memory: unknown;
}

/** Has a host start an agent, and owns each launch's files, token and row. */
export class Launcher {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Saves the record too. After a failure, nothing of the launch is left. The agent starts once `prepared` is done. */
  async start(
    { record, found, env, resume, problem }: Planned,
    headless?: HeadlessStart,
    prepared?: Promise<void>,
  ): Promise<Launched> {
    const { curl, home, toolbox } = this.#parts;
    const { adapter, binary, version } = found;
    const token = newToken();
    const stored: LaunchRecord = {
      id: newLaunchId(),
      sessionId: record.id,
      tokenHash: sha256(token),
      binary,
      version,
      startedAt: this.#parts.clock.now(),
    };
    const launch = { ...this.describe(record, stored, env), resume, resumePath: resume && record.conversationPath };
    try {
      makePrivateFolder(launch.folder);
      fs.writeFileSync(tokenPath(launch.folder), token, { mode: 0o600 });
      writeMcpScript(launch.folder, { CODETAP_HOME: home.root, CODETAP_LAUNCH: tokenPath(launch.folder) });
      const origin = await toolbox.httpOrigin();
      if (origin) offerHttp(launch.folder, origin, toolbox.list(true, record.id));
      writeCliScript(launch.folder);
      if (!headless) writeHookScript(launch.folder, { curl, socket: home.socket, token, route: "/api/hooks" });
      const plan = await (headless ?? adapter).plan(launch);
      await prepared;
      if (headless || plan.hasNoTerminal) stored.host = "process";
      if (headless) Object.assign(stored, { headless: true, memory: headless.memory });
      if (!resume) Object.assign(record, { conversationId: plan.conversationId ?? null, conversationPath: undefined });
      Object.assign(record, { current: {}, chosenModelShown: undefined, closedIdle: undefined });
      // The row comes first: a daemon that dies now must leave no agent that its successor does not know.
      this.#store(record, stored);
      if (!resume) this.#parts.store.notes.renew(record.id);
      const program = {
        argv: [...(plan.wrapper ?? []), binary, ...plan.args],
        cwd: launch.cwd,
        env: { ...launch.env, ...plan.env },
      };
      const extras = { input: headless?.input, placeholder: plan.placeholder };
      const process = await this.hostOf(stored).start?.(this.placeOf(stored), program, extras);
      if (process) ignoreDiskFull(() => this.#parts.store.launches.note(stored, { process }));
      if (process) ignoreDiskFull(() => notePid(launch.folder, process.pid));
      return { adapter, launch, stored, announcement: plan.announcement, problem };
    } catch (error) {
      this.discard(stored.id);
      throw error;
    }
  }

  /**
   * Stores the launch of an agent that the user started. Its row needs a token's hash, so it gets one of a token that
   * nobody has.
   */
  register(record: SessionRecord, adapter: Adapter, { pid, socket }: Guest): Launched {
    const stored: LaunchRecord = {
      id: newLaunchId(),
      sessionId: record.id,
      tokenHash: sha256(newToken()),
      startedAt: this.#parts.clock.now(),
      binary: adapter.command,
      version: null,
      host: "byHand",
      process: { ...identify(pid), socket },
    };
    this.#store(record, stored);
    return { adapter, launch: this.describe(record, stored, {}), stored };
  }

  hostOf({ host }: LaunchRecord): Host {
    return this.#parts.hosts[host ?? "terminal"];
  }

  placeOf(stored: LaunchRecord): Place {
    return { stored, folder: join(this.#parts.home.launches, stored.id) };
  }

  /** What an adapter is told about a launch, also one that an earlier daemon made. */
  describe(record: SessionRecord, stored: LaunchRecord, env: Env): Launch {
    const { home, config, agents, toolbox } = this.#parts;
    const { folder } = this.placeOf(stored);
    const adapter = agents.adapter(record.adapter);
    const readOnly = record.reviewOf !== undefined;
    return {
      binary: stored.binary,
      version: stored.version,
      folder,
      cwd: record.cwd,
      trust: record.trust,
      socket: stored.process?.socket ?? this.#socketPath(stored.id),
      env: {
        ...inHomeOf(adapter, record, env),
        ...record.variables,
        CODETAP_HOME: home.root,
        CODETAP_LAUNCH: tokenPath(folder),
        [SESSION_VARIABLE]: record.id,
        [MCP_VARIABLE]: mcpScriptPath(folder),
        [CLI_VARIABLE]: cliScriptPath(folder),
      },
      readOnly,
      unaskedTools: readOnly ? [] : toolbox.unasked(record.id),
      uploads: uploadsFolder(home, record.id),
      settings: settingsFor(adapter, readOnly ? { ...record.chosen, permissionMode: undefined } : record.chosen),
      extraArgs: [...adapterConfig(config, record.adapter).extraArgs, ...record.agentArgs],
    };
  }

  /** Removes a launch's files and row. Its token stops working at once. */
  discard(id: string): void {
    fs.rmSync(join(this.#parts.home.launches, id), { recursive: true, force: true });
    fs.rmSync(this.#socketPath(id), { force: true });
    this.#parts.store.launches.remove(id);
  }

  /** Removes the folders of launches that never got as far as a row. */
  sweep(): void {
    const known = this.#parts.store.launches.all().map(({ id }) => id);
    for (const id of listFolder(this.#parts.home.launches)) if (!known.includes(id)) this.discard(id);
  }

  /** An agent cannot be told to make its socket again. */
  keepSockets(): void {
    const { launches } = this.#parts.home;
    for (const id of listFolder(launches)) keepSocket(this.#socketPath(id), join(launches, id, "socket"));
  }

  #store(record: SessionRecord, stored: LaunchRecord): void {
    const { db, store, clock } = this.#parts;
    Object.assign(record, { exit: undefined, openedAt: clock.now() });
    db.transaction(() => {
      store.sessions.save(record);
      // Going on with a session takes it out of the archive.
      if (record.labels.archived)
        store.sessions.label(record.id, (record.labels = { ...record.labels, archived: false }));
      store.launches.save(stored);
    });
  }

  #socketPath(id: string): string {
    return join(this.#parts.home.run, `${id}.sock`);
  }
}
