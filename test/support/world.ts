import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { Api } from "../../src/clients/api/api.ts";
import { findHome, type Home } from "../../src/platform/home.ts";
import { shellQuote } from "../../src/platform/programs.ts";
import { type Model, type ModelOptions, startModel } from "../model/model.ts";
import { AGENTS, type AnyAgentId } from "./agents.ts";
import { Daemon } from "./daemon.ts";
import { Desk, type DeskOptions } from "./desk.ts";
import { agentEnv, type ExtraHome, extraHomes, trustFolder, writeHome } from "./homes.ts";
import { addEnvrc, moveIn } from "./lived-in.ts";
import { growMonorepo } from "./monorepo.ts";
import { freePort } from "./ports.ts";
import { endProcessesOf } from "./processes.ts";
import { linkPrograms } from "./programs.ts";
import { type Env, NOBODY, type RunOptions, type RunResult, Sandbox } from "./sandbox.ts";
import { Tmux } from "./tmux.ts";
import { tcpTransport } from "./transport.ts";
import { waitFor } from "./wait.ts";

export { type AgentId, AGENTS, type AnyAgentId, MATRIX } from "./agents.ts";
export { waitFor } from "./wait.ts";

export type WorldOptions = {
  /** The agents on PATH; by default those of `AGENTS`. */
  agents?: readonly AnyAgentId[];
  /** A home with a crowded profile, direnv, other key bindings, hooks and status lines. See lived-in.ts. */
  livedIn?: boolean;
  /** When the tests run as root, run everything as `nobody`. */
  unprivileged?: boolean;
  /** Another CodeTap entry file, such as an installed one. */
  bin?: string;
  env?: Env;
  /** The names of the home folder, and of CODETAP_HOME in it. */
  names?: { home?: string; codetapHome?: string };
  /** The content of CodeTap's config file. */
  config?: object;
  /** False leaves the daemon unstarted. */
  start?: boolean;
  model?: ModelOptions;
};

/** A throw-away home with the real agent CLIs, a scripted model and a daemon. It inherits nothing from this machine. */
export class World {
  readonly home: string;
  readonly codetapHome: string;
  /** The daemon's files and sockets. */
  readonly paths: Home;
  readonly env: Env;
  readonly url: string;
  readonly model: Model;
  /** Speaks as the owner, over TCP. */
  readonly api: Api;
  /** Runs any program and writes any file as this world's user. */
  readonly sandbox: Sandbox;
  /** The command that runs CodeTap. */
  readonly codetap: string[];
  /** The daemon's tmux server. */
  readonly tmux: Tmux;
  readonly isLivedIn: boolean;
  readonly #root: string;
  readonly #extraHomes: ExtraHome[];
  readonly #daemon: Daemon;
  readonly #desks: Desk[] = [];
  #serial = 0;
  #disposal: Promise<void> | undefined;

  static async create(options: WorldOptions = {}): Promise<World> {
    const port = await freePort();
    const model = await startModel(options.model);
    // Not the system's temporary folder: on macOS it is too long to hold Unix sockets.
    const root = realpathSync(mkdtempSync("/tmp/ct-"));
    let world: World | undefined;
    try {
      world = new World(root, port, model, options);
      if (options.livedIn) await moveIn(world.sandbox, options.agents ?? AGENTS.map(({ id }) => id));
      if (options.start ?? true) await world.startDaemon();
      return world;
    } catch (error) {
      if (world && error instanceof Error) error.message += `\n${await world.diagnose()}`;
      await (world ? world.dispose() : model.close());
      rmSync(root, { recursive: true, force: true });
      throw error;
    }
  }

  private constructor(root: string, port: number, model: Model, options: WorldOptions) {
    const user = options.unprivileged && process.getuid?.() === 0 ? NOBODY : undefined;
    if (user) chmodSync(root, 0o755);
    const programs = linkPrograms(root, options.agents ?? AGENTS.map(({ id }) => id), options.bin, user);
    const home = join(root, options.names?.home ?? "home");
    const temporary = join(home, ".tmp");
    const env = {
      PATH: programs.path,
      SHELL: "/bin/bash",
      USER: user ? "nobody" : userInfo().username,
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      TERM: "xterm-256color",
      TMPDIR: temporary,
      TMUX_TMPDIR: temporary,
      XDG_RUNTIME_DIR: temporary,
      CLAUDE_CODE_TMPDIR: temporary,
      GIT_CONFIG_NOSYSTEM: "1",
      CODETAP_HOME: join(home, options.names?.codetapHome ?? ".codetap"),
      CODETAP_PORT: String(port),
      ...agentEnv(model.url, options.agents),
      ...options.env,
    };
    this.#root = root;
    this.#extraHomes = extraHomes(options.agents ?? []);
    this.home = home;
    this.isLivedIn = options.livedIn ?? false;
    this.codetapHome = env.CODETAP_HOME;
    this.paths = findHome(env);
    this.url = `http://127.0.0.1:${env.CODETAP_PORT}`;
    this.model = model;
    this.codetap = programs.codetap;
    this.sandbox = new Sandbox(home, env, user);
    this.env = this.sandbox.env;
    this.api = new Api(tcpTransport(this.url, () => this.#read("owner.token")?.trim()));
    this.tmux = new Tmux(this.sandbox, this.paths.tmuxSocket);
    this.#daemon = new Daemon(this.sandbox, this.codetap, this.api);

    this.sandbox.makeFolder(temporary);
    writeHome(this.sandbox, model.url, options.agents);
    if (options.config) this.sandbox.writeFile(join(this.codetapHome, "config.json"), JSON.stringify(options.config));
  }

  /** With no token, it sends no credential. */
  apiWith(token?: string): Api {
    return new Api(tcpTransport(this.url, () => token));
  }

  /** Makes a git repository with one commit in the home folder, and gives its path. */
  async project(name = `project-${++this.#serial}`, { trusted = true }: { trusted?: boolean } = {}): Promise<string> {
    const cwd = join(this.home, name);
    if (existsSync(cwd)) throw new Error(`${cwd} exists already`);
    this.sandbox.writeFile(join(cwd, "README.md"), `# ${name}\n`);
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) {
      await this.sandbox.output(["git", ...args], { cwd });
    }
    if (this.isLivedIn) await addEnvrc(this.sandbox, cwd, `export PROJECT_NAME=${shellQuote(name)}`);
    if (!trusted) return cwd;
    // Claude Code's own lock. Without it, one that is starting would write its older copy over ours.
    const lock = join(this.home, ".claude.json.lock");
    await waitFor("Claude Code's lock", () => {
      // One that was ended while it held the lock leaves it behind. The others take it over after ten seconds.
      const held = statSync(lock, { throwIfNoEntry: false });
      if (held && Date.now() - held.mtimeMs > 10_000) rmSync(lock, { recursive: true, force: true });
      return mkdirSync(lock) ?? true;
    });
    trustFolder(this.sandbox, cwd);
    for (const extra of this.#extraHomes) extra.trust?.(this.sandbox, cwd);
    rmSync(lock, { recursive: true, force: true });
    return cwd;
  }

  /** A project that has grown into the realistic repository of `monorepo.ts`. */
  async monorepo(name?: string): Promise<string> {
    const { sandbox } = this;
    const root = await this.project(name);
    await growMonorepo(
      { write: (path, text) => sandbox.writeFile(path, text), run: (argv, cwd) => sandbox.output(argv, { cwd }) },
      root,
    );
    return root;
  }

  /** Runs `codetap ARGS` with no terminal. */
  cli(args: string[], options?: RunOptions): Promise<RunResult> {
    return this.sandbox.run([...this.codetap, ...args], options);
  }

  /** Runs `codetap ARGS` in a terminal, which is inside the user's own tmux. */
  desk(args: string[], options?: DeskOptions): Promise<Desk> {
    return this.terminal([...this.codetap, ...args], options);
  }

  /** Runs any command in a terminal, such as an agent started by hand. */
  async terminal(command: string[], options?: DeskOptions): Promise<Desk> {
    const desk = await Desk.open(this.sandbox, join(this.home, ".tmp", `desk-${++this.#serial}`), command, options);
    this.#desks.push(desk);
    return desk;
  }

  startDaemon(options?: Pick<RunOptions, "env">): Promise<void> {
    return this.#daemon.start(options);
  }

  killDaemon(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    return this.#daemon.kill(signal);
  }

  /** What a failed test should show. */
  async diagnose(): Promise<string> {
    const screens = await Promise.all(this.#tmuxServers().map((tmux) => tmux.screens()));
    const calls = this.model.requests.map(({ agent, prompts }) => `${agent}: ${JSON.stringify(prompts.at(-1))}`);
    return [
      `--- daemon output\n${tail(this.#daemon.output, 20)}`,
      `--- daemon.log\n${tail(this.#read("daemon.log") ?? "", 40)}`,
      `--- newest prompt of each model call\n${tail(calls.join("\n"), 10)}`,
      ...screens.flat(),
    ].join("\n");
  }

  /** Ends every process of this world and removes its files. */
  dispose(): Promise<void> {
    return (this.#disposal ??= this.#dispose());
  }

  async #dispose(): Promise<void> {
    // Whatever a broken daemon fails to stop is ended below.
    if (existsSync(this.codetapHome)) await this.cli(["stop", "--all"], { timeoutMs: 20_000 }).catch(() => {});
    await Promise.all(this.#tmuxServers().map((tmux) => tmux.kill()));
    await endProcessesOf(this.home);
    await this.model.close();
    for (const path of [this.paths.run, this.#root]) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }

  #tmuxServers(): Tmux[] {
    return [this.tmux, ...this.#desks.map((desk) => desk.tmux)];
  }

  #read(name: string): string | undefined {
    const path = join(this.codetapHome, name);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }
}

function tail(text: string, count: number): string {
  const lines = text.trimEnd().split("\n").slice(-count);
  return lines.map((line) => line.slice(0, 600)).join("\n");
}
