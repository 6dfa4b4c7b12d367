import fs from "node:fs";
import { join } from "node:path";
import type { Adapter, Launch, LaunchPlan } from "../adapters/adapter.ts";
import { CLI_VARIABLE, cliScriptPath, writeCliScript } from "../adapters/shared/guard-hook.ts";
import { writeHookScript } from "../adapters/shared/hook-script.ts";
import { MCP_VARIABLE, mcpScriptPath, writeMcpScript } from "../adapters/shared/mcp-script.ts";
import { CodeTapError } from "../protocol/errors.ts";
import type { Exit } from "../protocol/session.ts";
import { plainText } from "../protocol/text.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { adapterConfig } from "../system/config.ts";
import { listFolder, makePrivateFolder } from "../system/files.ts";
import { uploadsFolder } from "../system/home.ts";
import type { Env } from "../system/home.ts";
import type { Program } from "../system/programs.ts";
import { newToken, randomHex, sha256 } from "../system/secrets.ts";
import { keepSocket } from "../system/spare-socket.ts";
import type { Death } from "../terminal/terminal.ts";
import { paneCommand } from "../terminal/tmux.ts";
import type { FoundAgent } from "./agents.ts";
import type { Core } from "./core.ts";
import { copyRows } from "./launch-rows.ts";
import { settingsFor } from "./modes.ts";

export interface Launched {
  adapter: Adapter;
  launch: Launch;
  stored: LaunchRecord;
  announcement?: string;
}

/** Starts an agent's process another way than in tmux. */
export interface HeadlessStart {
  prepare(launch: Launch): Promise<LaunchPlan>;
  spawn(program: Program, launch: Launch): Promise<void>;
}

/** Starts agents in tmux, and owns each launch's files, token and row. A launch's id names its tmux session. */
export class Launcher {
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  /** Saves the record too. After a failure, nothing of the launch is left. */
  async start(
    record: SessionRecord,
    found: FoundAgent,
    env: Env,
    resume: string | undefined,
    headless?: HeadlessStart,
  ): Promise<Launched> {
    const { store, tmux, curl, home } = this.#core;
    const { adapter, binary, version } = found;
    const token = newToken();
    const stored: LaunchRecord = { id: randomHex(8), sessionId: record.id, tokenHash: sha256(token), binary, version };
    if (headless) stored.headless = true;
    const launch = { ...this.describe(record, stored, env), resume, resumePath: resume && record.conversationPath };
    try {
      makePrivateFolder(launch.folder);
      fs.writeFileSync(tokenPath(launch.folder), token, { mode: 0o600 });
      writeMcpScript(launch.folder, { CODETAP_HOME: home.root, CODETAP_LAUNCH: tokenPath(launch.folder) });
      writeCliScript(launch.folder);
      if (!headless) writeHookScript(launch.folder, { curl, socket: home.socket, token, route: "/api/hooks" });
      const plan = await (headless ?? adapter).prepare(launch);
      if (!resume) Object.assign(record, { conversationId: plan.conversationId ?? null, conversationPath: undefined });
      Object.assign(record, { exit: undefined, current: {}, chosenModelShown: undefined, modifiedAt: Date.now() });
      record.closedIdle = record.awaitsProvider = undefined;
      // The row comes first: a daemon that dies now must leave no agent that its successor does not know.
      store.db.transaction(() => {
        store.sessions.save(record);
        // Going on with a session takes it out of the archive.
        if (record.labels.archived)
          store.sessions.label(record.id, (record.labels = { ...record.labels, archived: false }));
        store.launches.add(stored);
      });
      copyRows(this.#core.home, { record, stored });
      const program = { argv: [binary, ...plan.args], cwd: launch.cwd, env: { ...launch.env, ...plan.env } };
      if (headless) await headless.spawn(program, launch);
      else await tmux.createSession(stored.id, paneCommand(launch.folder, program, plan.placeholder));
      return { adapter, launch, stored, announcement: plan.announcement };
    } catch (error) {
      this.discard(stored.id);
      throw error;
    }
  }

  /** What an adapter is told about a launch, also one that an earlier daemon made. */
  describe(record: SessionRecord, { id, binary, version }: LaunchRecord, env: Env): Launch {
    const { home, config, agents, toolbox } = this.#core;
    const folder = join(home.launches, id);
    const readOnly = record.reviewOf !== undefined;
    const chosen = readOnly ? { ...record.chosen, permissionMode: undefined } : record.chosen;
    return {
      ...{ binary, version, folder, cwd: record.cwd, trust: record.trust, socket: this.#socketPath(id) },
      env: {
        ...inHomeOf(agents.adapter(record.adapter), record, env),
        CODETAP_HOME: home.root,
        CODETAP_LAUNCH: tokenPath(folder),
        [MCP_VARIABLE]: mcpScriptPath(folder),
        [CLI_VARIABLE]: cliScriptPath(folder),
      },
      readOnly,
      unaskedTools: readOnly ? [] : toolbox.unasked(record.id),
      uploads: uploadsFolder(home, record.id),
      settings: settingsFor(agents.adapter(record.adapter), chosen),
      extraArgs: [...adapterConfig(config, record.adapter).extraArgs, ...record.agentArgs],
    };
  }

  /** Its token stops working at once. */
  discard(id: string): void {
    fs.rmSync(join(this.#core.home.launches, id), { recursive: true, force: true });
    fs.rmSync(this.#socketPath(id), { force: true });
    this.#core.store.launches.remove(id);
  }

  /** Removes the folders of launches that never got as far as a row. */
  sweep(): void {
    const known = this.#core.store.launches.all().map(({ id }) => id);
    for (const id of listFolder(this.#core.home.launches)) if (!known.includes(id)) this.discard(id);
  }

  /** An agent cannot be told to make its socket again. */
  keepSockets(): void {
    const { launches } = this.#core.home;
    for (const id of listFolder(launches)) keepSocket(this.#socketPath(id), join(launches, id, "socket"));
  }

  #socketPath(id: string): string {
    return join(this.#core.home.run, `${id}.sock`);
  }
}

/** Where the session's conversation is kept. A variable that was unset then must be unset now too. */
export function inHomeOf(adapter: Adapter, { homeVariables }: Pick<SessionRecord, "homeVariables">, env: Env): Env {
  const kept = Object.entries(env).filter(([name]) => !homeVariables.HOME || !adapter.homeVariables.includes(name));
  return { ...Object.fromEntries(kept), ...homeVariables };
}

export function homeVariablesOf(adapter: Adapter, env: Env): Env {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => name === "HOME" || adapter.homeVariables.includes(name)),
  );
}

export function exitOf(death: Death | undefined, hideScreen: boolean): Exit {
  if (!death) return { code: null, reason: "Its terminal is gone, as after a reboot or the end of tmux." };
  const { code, signal, lastWords } = death;
  if (code === 0) return { code, reason: "It was quit at its terminal." };
  const cause =
    code === null ? `It was killed${signal ? ` by signal ${signal}` : ""}.` : `It exited with status ${code}.`;
  // A killed agent leaves its ordinary screen behind, which explains nothing.
  return { code, reason: hideScreen || code === null ? cause : `${cause}\n${plainText(lastWords)}`.trim() };
}

export function failedAtOnce(adapter: Adapter, exit: Exit | undefined): CodeTapError {
  return new CodeTapError("agent_failed", `${adapter.displayName} ended as it started. ${exit?.reason ?? ""}`.trim());
}

function tokenPath(folder: string): string {
  return join(folder, "token");
}
