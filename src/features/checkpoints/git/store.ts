import disk from "node:fs";
import fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { DISK_FULL } from "../../../platform/disk.ts";
import type { Env } from "../../../platform/home.ts";
import { findExecutable, installCommand, runProgram } from "../../../platform/programs.ts";
import type { Finished, RunOptions } from "../../../platform/programs.ts";
import { randomHex } from "../../../platform/secrets.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { gitFailed } from "../../changes/repository.ts";

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** This file outranks a project's `.gitattributes`, so that every file is stored byte for byte and no filter runs. */
const AS_THEY_ARE = "* -text -filter -ident !eol !working-tree-encoding !diff\n";
const SETTINGS = [
  "core.ignoreCase=false",
  "core.protectNTFS=false",
  "core.quotePath=false",
  "core.looseCompression=1",
  "gc.auto=0",
].flatMap((setting) => ["-c", setting]);
const PATIENCE_MS = 5 * 60_000;

export interface StoreCall extends RunOptions {
  /** The folder whose files git works on. */
  root?: string;
  index?: string;
  /** A folder of objects that this one call may read too. */
  borrows?: string;
}

/**
 * A git repository of our own, for the checkpoints of one project. What it stores never depends on the user's, and it
 * reads none of their config.
 */
export class Store {
  readonly folder: string;
  /** The user's environment, for asking their repositories which files they ignore. */
  readonly #env: Env;
  readonly #git: string;

  constructor(folder: string, env: Env) {
    const git = findExecutable("git", env.PATH);
    if (!git)
      throw new CodeTapError(
        "unavailable",
        `Checkpoints need git, which was not found. Install it: ${installCommand("git")}`,
      );
    this.folder = folder;
    this.#git = git;
    this.#env = Object.fromEntries(Object.entries(env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name)));
  }

  /** Makes the store if there is none. It appears whole or not at all. */
  async create(): Promise<void> {
    if (disk.existsSync(this.folder)) return;
    const draft = `${this.folder}.${randomHex(4)}`;
    await fs.mkdir(join(draft, "info"), { recursive: true, mode: 0o700 });
    const options = ["--quiet", "--bare", "--shared=0600", "--template=", "--object-format=sha1"];
    const argv = [this.#git, "init", ...options, draft];
    this.#check(await runProgram({ argv, cwd: dirname(draft), env: this.#ownEnv() }));
    await fs.writeFile(join(draft, "info", "attributes"), AS_THEY_ARE, { mode: 0o600 });
    // Another session of the project may have been quicker.
    await fs.rename(draft, this.folder).catch(() => fs.rm(draft, { recursive: true }));
  }

  /** Throws if these bytes would take over half of the free space, which the agent and the daemon need too. */
  needRoom(bytes: number): void {
    const { blocks, bavail, bsize } = disk.statfsSync(this.folder);
    if (blocks > 0 && 2 * bytes > bavail * bsize)
      throw new CodeTapError("disk_full", "The disk has too little room for a copy of the files. Free some space.");
  }

  async git(args: string[], call?: StoreCall): Promise<string> {
    return this.#check(await this.tryGit(args, call));
  }

  tryGit(args: string[], { root, index, borrows, ...options }: StoreCall = {}): Promise<Finished> {
    const env = {
      ...this.#ownEnv(),
      GIT_DIR: this.folder,
      GIT_WORK_TREE: root ?? this.folder,
      GIT_INDEX_FILE: index ?? join(this.folder, "no-index"),
      ...(borrows && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(borrows) }),
    };
    const program = { argv: [this.#git, ...SETTINGS, ...args], cwd: root ?? this.folder, env };
    return runProgram(program, { timeoutMs: PATIENCE_MS, ...options });
  }

  /** Asks the user's own repository something that reads no file's content, and so starts no filter. */
  askUsers(root: string, args: string[], options?: RunOptions): Promise<Finished> {
    const env = { ...this.#env, GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" };
    return runProgram({ argv: [this.#git, "-c", "core.fsmonitor=", ...args], cwd: root, env }, options);
  }

  /** A folder that lasts as long as `use` does. */
  async withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const folder = join(this.folder, "scratch", randomHex(8));
    await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    return use(folder).finally(() => fs.rm(folder, { recursive: true, force: true }));
  }

  #ownEnv(): Env {
    return { PATH: this.#env.PATH ?? "", GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1", LC_ALL: "C" };
  }

  #check(result: Finished): string {
    if (result.code === 0) return result.stdout;
    if (/No space left|quota exceeded/.test(result.stderr)) throw new CodeTapError("disk_full", DISK_FULL);
    throw gitFailed("git could not use CodeTap's checkpoints", result);
  }
}
