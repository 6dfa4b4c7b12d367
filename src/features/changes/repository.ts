import { existsSync, lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { checkoutOf, isTaskWorkTree } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { findExecutable, installCommand, runProgram } from "../../platform/programs.ts";
import type { Finished, RunOptions } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/text.ts";
import { isOfRepository, LIST_CONFIG, parseConfig } from "./git-config.ts";
import type { Setting } from "./git-config.ts";
import { guardChange, guardLook, withoutFilters } from "./guard.ts";
import type { Guard } from "./guard.ts";

/** These variables would make git work on another repository, or read our paths as patterns. */
const MISLEADING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|CONFIG|DIFF_OPTS|\w+_PATHSPECS)$/;
/** A look takes no lock that the agent's own git could trip over, and fetches nothing for a partial clone. */
const LOOK_ENV = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", LC_ALL: "C" };
const LOOK_OPTIONS = ["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "core.bigFileThreshold=8m"];
/** How git dies when a long-running filter, such as that of Git LFS, is not installed or has crashed. */
const FILTER_DIED = /filter|hung up|packet/;
const MOST_OUTPUT = 32 * 2 ** 20;
/** Hooks may run a project's tests. */
const CHANGE_MS = 10 * 60_000;

/** One git work tree. */
export class Repository {
  readonly root: string;
  /** It is called with each git process that `change` starts. */
  onChange: RunOptions["onStart"];
  readonly #git: string;
  readonly #env: Env;
  #lookSettings: Promise<Setting[]> | undefined;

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

  /** Runs a command that only reads. No program that an agent could have named is started. */
  async tryLook(args: string[], options: RunOptions = {}): Promise<Finished> {
    const settings = await this.#settingsForLook();
    const guard = guardLook(settings, this.root, this.#env);
    const run = (more: string[]): Promise<Finished> =>
      this.#run([...LOOK_OPTIONS, ...guard.options, ...more, ...args], { ...LOOK_ENV, ...guard.env }, options);
    const result = await run([]);
    // A broken filter costs only the comparison of its own files.
    return result.code === 128 && FILTER_DIED.test(result.stderr) ? run(withoutFilters(settings)) : result;
  }

  /** The same, for a command that must succeed. */
  async look(args: string[], options: RunOptions = {}): Promise<string> {
    const result = await this.tryLook(args, options);
    if (result.cut) throw new CodeTapError("too_large", "git lists too many files. Add what is built to .gitignore.");
    if (result.code !== 0) throw gitFailed("git cannot read this repository", result);
    return result.stdout;
  }

  /** The filters that git would run to compare a file, and a look does not. */
  async skippedFilters(): Promise<string[]> {
    const { refused } = guardLook(await this.#settingsForLook(), this.root, this.#env);
    return refused.flatMap((key) => /^filter\.(.*)\.(?:clean|process)$/s.exec(key)?.[1] ?? []);
  }

  /** Runs a command with the user's filters and signing, and none that a worker has named. The caller chooses the hooks. */
  async change(args: string[], input?: string, index?: string): Promise<Finished> {
    const guard = await this.#guardChange();
    const result = await this.#change([...guard.options, ...args], guard.env, input, index);
    if (result.code === 0 || guard.refused.length === 0) return result;
    const why = `CodeTap did not run ${guard.refused.join(", ")}, which a worker could have set in ${this.root}. If it is yours, set it with \`git config\` in the main checkout.`;
    return { ...result, stderr: `${result.stderr}${why}\n` };
  }

  /**
   * Runs a command that the user asked for. In their own work tree it runs as it would at the desk. In a task's worktree
   * the worker can write the hooks and the config, so the main checkout's are used instead.
   */
  async changeForUser(args: string[], input?: string, index?: string): Promise<Finished> {
    if (!isTaskWorkTree(this.root)) return this.#change(args, {}, input, index);
    const main = checkoutOf(this.root);
    const found = main && (await this.change(["-C", main, "rev-parse", "--git-path", "hooks"]));
    const hooks = found && found.code === 0 ? resolve(main, found.stdout.slice(0, -1)) : "/dev/null";
    return this.change(["-c", `core.hooksPath=${hooks}`, ...args], input, index);
  }

  #change(args: string[], guardEnv: Env, input?: string, index?: string): Promise<Finished> {
    const env = { ...guardEnv, GIT_TERMINAL_PROMPT: "0", ...(index && { GIT_INDEX_FILE: index }) };
    return this.#run(args, env, { input, timeoutMs: CHANGE_MS, onStart: this.onChange });
  }

  /** The config is read anew each time, since an earlier change may have added to it. */
  async #guardChange(): Promise<Guard> {
    const { root } = this;
    const main = checkoutOf(root) ?? "/";
    const [settings, nested] = await Promise.all([this.#readSettings(), root === main ? [] : this.#nestedSettings()]);
    return guardChange(settings, nested, { root, main }, this.#env);
  }

  /** `git add` runs `git status` in each submodule, under that one's own config. */
  async #nestedSettings(): Promise<Setting[]> {
    const listed = await this.#run([...LOOK_OPTIONS, "ls-files", "--stage", "-z"], LOOK_ENV, { maxOutput: Infinity });
    if (listed.code !== 0) throw gitFailed("git cannot read this repository", listed);
    const settings: Setting[] = [];
    for (const entry of records(listed.stdout).filter((record) => record.startsWith("160000 "))) {
      const folder = join(this.root, entry.slice(entry.indexOf("\t") + 1));
      if (folder.includes("\ufffd"))
        throw new CodeTapError("unsupported", `The name of the submodule ${folder} is not UTF-8. Rename it.`);
      if (!existsSync(join(folder, ".git")) || lstatSync(folder).isSymbolicLink()) continue;
      const inner = new Repository(folder, this.#git, { ...this.#env, GIT_DIR: ".git" });
      settings.push(...(await inner.#readSettings()).filter(isOfRepository), ...(await inner.#nestedSettings()));
    }
    return settings;
  }

  #settingsForLook(): Promise<Setting[]> {
    return (this.#lookSettings ??= this.#readSettings());
  }

  async #readSettings(): Promise<Setting[]> {
    const listed = await this.#run(LIST_CONFIG, LOOK_ENV);
    if (listed.code !== 0) throw gitFailed("git cannot read its config", listed);
    return parseConfig(listed.stdout, this.root);
  }

  #run(args: string[], env: Env, options: RunOptions = {}): Promise<Finished> {
    const program = { argv: [this.#git, ...args], cwd: this.root, env: { ...this.#env, ...env } };
    return runProgram(program, { maxOutput: MOST_OUTPUT, ...options });
  }
}

/** Splits output in which git ends each record with a NUL. */
export function records(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** A pathspec in which `*`, `[` and a leading `:` have no special meaning. */
export function literalPath(path: string): string {
  return `:(literal)${path}`;
}

export function gitFailed(what: string, { code, stdout, stderr }: Finished): CodeTapError {
  const said = plainText(`${stdout}\n${stderr}`).trim().slice(-3000);
  const cause = code === null ? "It took too long, and was ended." : said || `It exited with status ${code}.`;
  return new CodeTapError("conflict", `${what}.\n${cause}`);
}
