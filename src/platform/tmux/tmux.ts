import fs from "node:fs";
import { join } from "node:path";
import { CodeTapError } from "../../protocol/errors.ts";
import { poll, Serial } from "../async.ts";
import { makePrivateFolder, writeIfChanged } from "../files.ts";
import type { Env, Home } from "../home.ts";
import { listProcesses } from "../processes.ts";
import { findExecutable, installCommand, runProgram, shellQuote, signalProcess } from "../programs.ts";
import type { Finished, Program } from "../programs.ts";
import { randomHex } from "../secrets.ts";
import { CLIENT_FORMAT, parseDesks } from "./desks.ts";
import { GOOD_SIZE } from "./pane-size.ts";
import { type Pane, PANE_FORMAT, parsePane } from "./pane.ts";
import { Reaper } from "./reaper.ts";
import { tmuxConfig } from "./tmux-config.ts";

export const AGENT_WINDOW = "agent";
const NO_SERVER = /no server running|No such file|Connection refused/;
const OLDEST_VERSION = 3.2;
const NEW_SOCKET_MS = 5000;

/** Our own tmux server. It knows nothing of the user's, and holds no environment worth inheriting. */
export class Tmux {
  readonly reaper = new Reaper();
  /** Its path and version. */
  description = "";
  readonly #binary: string;
  readonly #home: Home;
  readonly #env: Env;
  readonly #turns = new Serial();
  #config = "";

  private constructor(binary: string, home: Home, env: Env) {
    this.#binary = binary;
    this.#home = home;
    this.#env = env;
  }

  static async find(home: Home, env: Env): Promise<Tmux> {
    const binary = findExecutable("tmux", env.PATH);
    const fix = `Install tmux ${OLDEST_VERSION} or later: ${installCommand("tmux")}`;
    if (!binary) throw new CodeTapError("unavailable", `tmux was not found, and agents run inside it. ${fix}`);
    // With XDG_RUNTIME_DIR or a bus address, tmux would tie each pane to the systemd unit, whose stop would end the agents.
    const kept = Object.entries(env).filter(([name]) => /^(PATH|HOME|LANG|LC_ALL|LC_CTYPE|TERMINFO.*)$/.test(name));
    const tmux = new Tmux(binary, home, Object.fromEntries(kept));
    const { code, stdout, stderr } = await tmux.#run("-V");
    if (code !== 0) throw new CodeTapError("unavailable", `tmux does not run (${stderr.trim()}). ${fix}`);
    const version = /\d+\.\d+/.exec(stdout)?.[0];
    if (Number(version) < OLDEST_VERSION) throw new CodeTapError("unavailable", `tmux ${version} is too old. ${fix}`);
    tmux.description = `${binary}, version ${version ?? "unknown"}`;
    tmux.#config = tmuxConfig(await terminalType(tmux.#env));
    writeIfChanged(tmux.#configPath, tmux.#config);
    return tmux;
  }

  get #configPath(): string {
    return join(this.#home.run, "tmux.conf");
  }

  /** tmux with these arguments, aimed at our server. */
  program(...args: string[]): Program {
    return { argv: [this.#binary, "-u", "-S", this.#home.tmuxSocket, ...args], cwd: "/", env: this.#env };
  }

  /** Without -N, tmux would start a second server if the socket of the first had been deleted. */
  attach(name: string, ...flags: string[]): Program {
    return this.program("-N", ...flags, "attach-session", "-t", `=${name}`);
  }

  /**
   * tmux 3.3 crashes, and every agent with it, if it has news for a control client that is still connecting. So a
   * connection takes turns with what makes news: a new or ended session, a new window, a client that leaves. That
   * cannot stop a user's own terminal from detaching in that moment.
   */
  withLock<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.run(work);
  }

  async createSession(name: string, command: string[]): Promise<void> {
    const size = ["-x", String(GOOD_SIZE.columns), "-y", String(GOOD_SIZE.rows)];
    const args = ["new-session", "-d", "-s", name, "-n", AGENT_WINDOW, ...size, "--", ...command];
    await this.restoreSocket();
    const { code, stderr } = await this.withLock(() => this.#run("-f", this.#configPath, ...args));
    if (code !== 0) throw new CodeTapError("agent_failed", `tmux could not start it: ${stderr.trim()}`);
  }

  /** A server whose socket was deleted still holds its agents, and makes a new one when it is signalled. */
  async restoreSocket(): Promise<void> {
    const { run, tmuxSocket } = this.#home;
    const hasSocket = (): boolean => fs.existsSync(tmuxSocket);
    if (hasSocket()) return;
    makePrivateFolder(run);
    writeIfChanged(this.#configPath, this.#config);
    await this.withLock(async () => {
      // The server keeps the arguments of the command that started it, unless it can give itself a title.
      const names = [` -S ${tmuxSocket} -f ${this.#configPath} new-session `, `tmux: server (${tmuxSocket})`];
      const server = (await listProcesses()).findLast(({ command }) => names.some((name) => command.includes(name)));
      if (!server || hasSocket()) return;
      signalProcess(server.pid, "SIGUSR1");
      if (await poll(() => hasSocket() || !signalProcess(server.pid, 0), NEW_SOCKET_MS)) return;
      const fix = `To end its agents and start again: kill ${server.pid}`;
      throw new CodeTapError("unavailable", `CodeTap's tmux server does not make ${tmuxSocket} again. ${fix}`);
    });
  }

  async killSession(name: string): Promise<void> {
    await this.restoreSocket().catch(() => undefined);
    await this.withLock(() => this.#run("kill-session", "-t", `=${name}`));
  }

  async sessionNames(): Promise<string[]> {
    await this.restoreSocket();
    if (!fs.existsSync(this.#home.tmuxSocket)) return [];
    const { code, stdout, stderr } = await this.#run("list-sessions", "-F", "#{session_name}");
    if (code === 0 || NO_SERVER.test(stderr)) return stdout.split("\n").filter(Boolean);
    // Taking any other failure for "no sessions" would give up agents that are still running.
    const fix = `If tmux was upgraded, finish the agents with the old one (tmux -S ${this.#home.tmuxSocket} attach).`;
    throw new CodeTapError(
      "unavailable",
      `CodeTap's tmux server does not answer (${stderr.trim() || "time-out"}). ${fix}`,
    );
  }

  /** Call this as the daemon starts. Any control client at that time was left by a daemon that was killed. */
  async dropControlClients(): Promise<void> {
    const { stdout } = await this.#run("list-clients", "-F", "#{?client_control_mode,#{client_pid},}");
    for (const pid of stdout.match(/\d+/g) ?? []) signalProcess(Number(pid), "SIGKILL");
  }

  /** When a key was last pressed at any desk of this session, to the second; 0 if none was. */
  async lastKeyAt(name: string): Promise<number> {
    const { stdout } = await this.#run("list-clients", "-t", `=${name}`, "-F", CLIENT_FORMAT);
    return Math.max(0, ...parseDesks(stdout.split("\n")).map(({ activeAt, wasUsed }) => (wasUsed ? activeAt : 0)));
  }

  /** A session's one pane with its last lines, wrapped ones joined. Undefined if there is no such session. */
  async peek(name: string, lines: number): Promise<{ pane: Pane; text: string } | undefined> {
    const target = ["-t", `=${name}:`];
    const { code, stdout } = await this.#run(
      ...["-N", "list-panes", ...target, "-F", PANE_FORMAT],
      ...[";", "capture-pane", "-p", "-J", "-S", String(-lines), ...target],
    );
    const [first = "", ...rest] = stdout.split("\n");
    const rows = rest.map((row) => row.trimEnd()).filter((row) => !row.startsWith("Pane is dead"));
    return code === 0 ? { pane: parsePane(first), text: rows.join("\n").trim() } : undefined;
  }

  /** A server that an earlier version started has that version's keys and status line. */
  async reloadConfig(): Promise<void> {
    if (!fs.existsSync(this.#home.tmuxSocket)) return;
    // A path would be a pattern and a format to tmux.
    await runProgram(this.program("-N", "source-file", "-"), { input: this.#config });
  }

  /** Sets global options in one step. False if there is no server to take them. */
  async setOptions(options: Record<string, string>): Promise<boolean> {
    if (!fs.existsSync(this.#home.tmuxSocket)) return false;
    const commands = Object.entries(options).flatMap(([name, value]) => [";", "set-option", "-g", name, value]);
    return (await this.#run("-N", ...commands.slice(1))).code === 0;
  }

  async stopIfEmpty(): Promise<void> {
    if ((await this.sessionNames().catch(() => undefined))?.length === 0) await this.#run("kill-server");
  }

  #run(...args: string[]): Promise<Finished> {
    return runProgram(this.program(...args));
  }
}

/**
 * The command for a pane that runs `program`. Its environment goes in an owner-only file that deletes itself, since
 * arguments are public; so do the folder and arguments, since tmux would expand `#{` and split at `;`.
 */
export function paneCommand(folder: string, program: Program, placeholder?: string): string[] {
  const path = join(folder, `${randomHex(4)}.launch`);
  const variables = Object.entries(program.env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  const script = [
    '/bin/rm -f -- "$0"',
    // With these set, an agent's own tmux commands would reach the server that holds all the other agents.
    "unset TMUX TMUX_PANE",
    // tmux has these from the daemon that started it.
    "unset LC_ALL LC_CTYPE",
    // `command` keeps a read-only name, such as bash's UID, from ending the script.
    ...variables.map(([name, value]) => `command export ${name}=${shellQuote(value)} 2>/dev/null`),
    `cd ${shellQuote(program.cwd)} || exit`,
    ...(placeholder ? [`echo ${shellQuote(placeholder)}`] : []),
    `exec ${program.argv.map(shellQuote).join(" ")}`,
  ];
  fs.writeFileSync(path, `${script.join("\n")}\n`, { mode: 0o600 });
  return ["/bin/sh", path];
}

/** Older systems, macOS among them, have no description of tmux's own terminal type. */
async function terminalType(env: Env): Promise<string> {
  const check = await runProgram({ argv: ["infocmp", "tmux-256color"], cwd: "/", env }).catch(() => undefined);
  return check?.code === 0 ? "tmux-256color" : "screen-256color";
}
