import { homedir } from "node:os";
import type { Adapter } from "../../agents/adapter.ts";
import { withoutAccount } from "../../agents/shared/account.ts";
import { withDirenv, withoutDirenv } from "../../platform/direnv.ts";
import { isFolder } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { NETWORK_VARIABLES, passedOn, profilePath } from "./passed-on.ts";
import { Profiles } from "./profiles.ts";

/** These describe the caller's terminal or shell, which the agent does not run in, or are our own. */
const NEVER =
  /^(TERM|TERM_PROGRAM\w*|TMUX|TMUX_PANE|STY|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_|PS[1-4]|CODETAP_(PASSWORD|LAUNCH|HOOK|MCP|CLI|SESSION_ID|JOB))$/;
/** What systemd and launchd tell a service about itself. */
const FROM_MANAGER =
  /^(INVOCATION_ID|JOURNAL_STREAM|MANAGERPID|SYSTEMD_EXEC_PID|MEMORY_PRESSURE_\w+|XPC_SERVICE_NAME)$/;
/** What `npm start` adds for its own script. */
const FROM_NPM = /^(npm_\w+|INIT_CWD|NODE)$/;
const RECENT_MS = 30_000;

export interface Environment {
  env: Env;
  /** Why the profile's or the folder's variables are missing from it. */
  problem?: string;
}

/** Builds the environments that agents are found and started with, and that a project's commands run in. */
export class Environments {
  readonly #daemon: Env;
  readonly #configured: Env;
  readonly #adapters: readonly Adapter[];
  /** By folder. */
  readonly #recent = new Map<string | undefined, { at: number; built: Promise<Environment> }>();
  /** The daemon's variables that its shell had from the profile. */
  readonly #ofProfile = new Set<string>();
  readonly #profiles = new Profiles();
  #profileProblem: string | undefined;
  readonly #standIns: ((cwd: string) => string | undefined)[] = [];

  constructor(daemon: Env, configured: Env, adapters: readonly Adapter[]) {
    this.#daemon = daemon;
    this.#configured = configured;
    this.#adapters = adapters;
  }

  /** Why the user's profile could not be read, when that was last tried. */
  get profileProblem(): string | undefined {
    return this.#profileProblem;
  }

  /** `standIn` names the folder whose variables another one gets. Nobody has allowed the `.envrc` of a task's worktree. */
  borrowFrom(standIn: (cwd: string) => string | undefined): void {
    this.#standIns.push(standIn);
  }

  /** The caller's environment if there is one, and else what a new terminal in the folder would have. */
  async forLaunch(folder: string | undefined, caller?: Env): Promise<Environment> {
    const cwd = this.#sourceOf(folder);
    if (!caller) return this.#ofTerminal(cwd, 0);
    // A script can name another folder than the one whose variables direnv has given it.
    const hasMoved = cwd && caller.DIRENV_DIFF && !isInside(cwd, caller.PWD ?? "/") && isFolder(cwd);
    const { env, problem } = hasMoved ? await withDirenv(caller, cwd) : { env: caller, problem: undefined };
    return { env: this.#finish(env), problem };
  }

  /**
   * For a job of cron's or the like, which has read no profile. It adds this agent's keys and settings from a new
   * terminal, so that the job goes where the user's own runs go. A job that chooses a sign-in itself gets nothing.
   */
  async withSignIn(adapter: Adapter, cwd: string, job: Environment): Promise<Environment> {
    const { variables, accounts } = adapter;
    if (!variables || job.env.HOME !== this.#daemon.HOME) return job;
    const { env: terminal, problem } = await this.#ofTerminal(this.#sourceOf(cwd), RECENT_MS);
    const both = { ...terminal, ...job.env };
    const [provider, settings] = [await variables.provider(both), await variables.settings(both)];
    const chooses = (name: string): boolean =>
      provider.test(name) || variables.home.includes(name) || accounts?.overriding.test(name) === true;
    if (Object.keys(job.env).some(chooses)) return job;
    const added = Object.entries(terminal).filter(
      ([name]) => chooses(name) || settings.test(name) || NETWORK_VARIABLES.test(name),
    );
    return { env: { ...Object.fromEntries(added), ...job.env }, problem: job.problem ?? problem };
  }

  /** Reads the profile ahead, for a launch in this folder that the user is about to ask for. */
  async prepare(cwd: string): Promise<void> {
    await this.#profiles.prepare(await passedOn(this.#daemon, this.#adapters), this.#sourceOf(cwd) ?? cwd);
  }

  /** The environment of a new terminal in the folder, or in the home folder. It may be up to 30 seconds old. */
  async recent(cwd?: string): Promise<Env> {
    return (await this.#ofTerminal(this.#sourceOf(cwd), RECENT_MS)).env;
  }

  /**
   * The environment of a new terminal in the folder, plus what may be passed on from `shell`, which is in another
   * project.
   */
  async fromElsewhere(cwd: string | undefined, shell: Env): Promise<Environment> {
    const source = this.#sourceOf(cwd);
    const folder = source && isFolder(source) ? source : undefined;
    const given = await passedOn(shell, this.#adapters);
    const profile = await this.#profiles.read(given, folder ?? homedir());
    this.#profileProblem = profile.problem;
    const login = withoutDirenv(profile.env);
    const base = {
      ...login,
      ...(shell === this.#daemon && !profile.problem ? this.#notOfProfile(given, login) : given),
      PATH: profilePath(login.PATH, given.PATH),
      // launchd gives every process Apple's ssh agent, which a profile may replace with the one that has the keys.
      ...(login.SSH_AUTH_SOCK && { SSH_AUTH_SOCK: login.SSH_AUTH_SOCK }),
    };
    const { env, problem } = folder ? await withDirenv(base, folder) : { env: base, problem: undefined };
    return { env: this.#finish(env), problem: profile.problem ?? problem };
  }

  #sourceOf(cwd: string | undefined): string | undefined {
    return cwd && (this.#standIns.map((standIn) => standIn(cwd)).find(Boolean) ?? cwd);
  }

  /** The daemon's copy of a key must not win once the user has changed it in the profile, or taken it out. */
  #notOfProfile(given: Env, login: Env): Env {
    for (const [name, value] of Object.entries(given)) if (login[name] === value) this.#ofProfile.add(name);
    return Object.fromEntries(Object.entries(given).filter(([name]) => !this.#ofProfile.has(name)));
  }

  #ofTerminal(cwd: string | undefined, maxAgeMs: number): Promise<Environment> {
    const now = Date.now();
    for (const [folder, { at }] of this.#recent) if (now - at >= RECENT_MS) this.#recent.delete(folder);
    const known = this.#recent.get(cwd);
    if (known && now - known.at < maxAgeMs) return known.built;
    const built = this.fromElsewhere(cwd, this.#daemon);
    this.#recent.set(cwd, { at: now, built });
    return built;
  }

  #finish(base: Env): Env {
    const markers = this.#adapters.flatMap(({ variables }) => variables?.markers ?? []);
    const dropped = [NEVER, FROM_MANAGER, ...markers, ...(base.npm_lifecycle_event ? [FROM_NPM] : [])];
    const kept = Object.entries(withoutAccount(base)).filter(
      ([name]) => !dropped.some((pattern) => pattern.test(name)),
    );
    // tmux turns true colour into whatever the desk's terminal can show.
    const defaults = { COLORTERM: "truecolor", LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" };
    return { ...defaults, ...Object.fromEntries(kept), ...this.#configured };
  }
}
