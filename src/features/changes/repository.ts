import type { Env } from "../../platform/home.ts";
import { findExecutable, installCommand, runProgram } from "../../platform/programs.ts";
import type { Finished, RunOptions } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/text.ts";

/** With these, git would work on another repository than the folder's, or read our paths as patterns. */
const MISLEADING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|CONFIG|DIFF_OPTS|\w+_PATHSPECS)$/;
/** A look takes no lock that the agent's own git could trip over, and fetches nothing for a partial clone. */
const LOOK_ENV = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", LC_ALL: "C" };
const LOOK_CONFIG = ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.bigFileThreshold=8m"];
const MOST_OUTPUT = 32 * 2 ** 20;
/** Hooks may run a project's tests. */
const CHANGE_MS = 10 * 60_000;

/** One git work tree. */
export class Repository {
  readonly root: string;
  /** Hears of each git that `change` starts. */
  onChange: RunOptions["onStart"];
  readonly #git: string;
  readonly #env: Env;
  #lookConfig: Promise<string[]> | undefined;

  private constructor(root: string, git: string, env: Env) {
    this.root = root;
    this.#git = git;
    this.#env = env;
  }

  /** Undefined if the folder is in none. */
  static async find(folder: string, env: Env): Promise<Repository | undefined> {
    const git = findExecutable("git", env.PATH);
    if (!git) throw new CodeTapError("unavailable", `git was not found. Install it: ${installCommand("git")}`);
    const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !MISLEADING.test(name)));
    const top = await new Repository(folder, git, kept).#run(["rev-parse", "--show-toplevel"], LOOK_ENV);
    if (top.code === 0) return new Repository(top.stdout.slice(0, -1), git, kept);
    if (/not a git repository|must be run in a work tree/.test(top.stderr)) return undefined;
    throw gitFailed("git cannot read this repository", top);
  }

  /** Runs a command that only reads. No program that the repository's config names is started. */
  async tryLook(args: string[], options: RunOptions = {}): Promise<Finished> {
    const config = await (this.#lookConfig ??= this.#readLookConfig());
    return this.#run([...config.flatMap((setting) => ["-c", setting]), ...args], LOOK_ENV, options);
  }

  /** The same, for a command that must succeed. */
  async look(args: string[], options: RunOptions = {}): Promise<string> {
    const result = await this.tryLook(args, options);
    if (result.cut) throw new CodeTapError("too_large", "git lists too many files. Add what is built to .gitignore.");
    if (result.code !== 0) throw gitFailed("git cannot read this repository", result);
    return result.stdout;
  }

  /** Runs a command as it would run at the desk: with the repository's hooks, filters and signing. */
  change(args: string[], input?: string, index?: string): Promise<Finished> {
    const env = { GIT_TERMINAL_PROMPT: "0", ...(index && { GIT_INDEX_FILE: index }) };
    return this.#run(args, env, { input, timeoutMs: CHANGE_MS, onStart: this.onChange });
  }

  /** git runs a file's filter to compare it, and has no switch for all filters. The user's own go too: they read the repository's config. */
  async #readLookConfig(): Promise<string[]> {
    const listed = await this.#run(["config", "--null", "--name-only", "--list"], LOOK_ENV);
    if (listed.code !== 0) throw gitFailed("git cannot read its config", listed);
    const filters = new Set(records(listed.stdout).flatMap((key) => /^(filter\..*)\.\w+$/s.exec(key)?.[1] ?? []));
    const odd = [...filters].find((filter) => /[=\ufffd]/.test(filter));
    if (odd) throw new CodeTapError("unsupported", `git's "${odd}" cannot be turned off for a look. Rename it.`);
    const off = ["clean=", "smudge=", "process=", "required=false"];
    return [...LOOK_CONFIG, ...[...filters].flatMap((filter) => off.map((setting) => `${filter}.${setting}`))];
  }

  #run(args: string[], env: Env, options: RunOptions = {}): Promise<Finished> {
    const program = { argv: [this.#git, ...args], cwd: this.root, env: { ...this.#env, ...env } };
    return runProgram(program, { maxOutput: MOST_OUTPUT, ...options });
  }
}

/** Output that git has ended each record of with a NUL. */
export function records(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** A path as git takes it when `*`, `[` and a leading `:` mean nothing. */
export function literalPath(path: string): string {
  return `:(literal)${path}`;
}

export function gitFailed(what: string, { code, stdout, stderr }: Finished): CodeTapError {
  const said = plainText(`${stdout}\n${stderr}`).trim().slice(-3000);
  const cause = code === null ? "It took too long, and was ended." : said || `It exited with status ${code}.`;
  return new CodeTapError("conflict", `${what}.\n${cause}`);
}
