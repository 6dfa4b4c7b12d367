import fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { isInside, realFolder } from "../../platform/folders.ts";
import { isInRepository, locate, mainWorkTreeOf } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import type {
  ChangedFile,
  Changes,
  CommitBody,
  Committed,
  DiffQuery,
  FileDiff,
  RootedEntry,
} from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { baseBranchOf } from "./base.ts";
import { commit } from "./commit.ts";
import { readDiff } from "./diff.ts";
import { readEntry } from "./files.ts";
import { PrivateFolder } from "./private-folder.ts";
import { Repository } from "./repository.ts";
import { listFiles } from "./search.ts";
import { changedFiles, readChanges } from "./status.ts";
import { compareWithFilters } from "./unfiltered.ts";
import { withVersions } from "./versions.ts";

/** The files and changes of a folder that an agent works in. Open one for each use: it remembers git's config. */
export class WorkFolder {
  readonly #folder: string;
  readonly #repository: Repository | undefined;
  readonly #private: PrivateFolder;

  private constructor(folder: string, repository: Repository | undefined, hidden: PrivateFolder) {
    this.#folder = folder;
    this.#repository = repository;
    this.#private = hidden;
  }

  /** Nothing of `codetapHome` is shown or committed. */
  static async open(cwd: string, env: Env, codetapHome: string): Promise<WorkFolder> {
    const folder = realFolder(cwd);
    const repository = isInRepository(folder) ? await Repository.find(folder, env) : undefined;
    return new WorkFolder(
      folder,
      repository,
      await PrivateFolder.find(codetapHome, repository?.root ?? folder, folder),
    );
  }

  /** The changes since the last commit. With `base`, all changes since the work left that branch, committed or not. */
  async changes(base?: string): Promise<Changes> {
    if (this.#repository) return readChanges(this.#repository, base, (file) => this.#shows(file));
    this.#refuseIfBare();
    return { root: this.#folder, isRepository: false, branch: null, files: [], total: 0 };
  }

  /** The changes since the last commit, each with a version that `commit` can check. */
  async changesToCommit(): Promise<Changes> {
    const changes = await this.changes();
    return this.#repository ? { ...changes, files: await withVersions(this.#repository, changes.files) } : changes;
  }

  /** One file's change since the last commit. With `version`, only if it is still that change. */
  async changeOf(path: string, version?: string): Promise<{ repository: Repository; file: ChangedFile }> {
    const repository = this.#git();
    await compareWithFilters(repository);
    const listed = (await changedFiles(repository)).filter((one) => one.path === path && this.#shows(one));
    const [file] = await withVersions(repository, listed);
    if (!file) throw new CodeTapError("conflict", `"${path}" has no changes since the last commit.`);
    if (version !== undefined && version !== file.version)
      throw new CodeTapError("conflict", `"${path}" changed after you looked. Read its new diff first.`);
    return { repository, file };
  }

  /** The branch that the work here would be merged into. */
  async baseBranch(): Promise<string> {
    const base = await baseBranchOf(this.#git());
    if (base) return base;
    throw new CodeTapError(
      "not_found",
      "This repository has no base branch, such as main. Compare with the last commit.",
    );
  }

  async diff(query: DiffQuery): Promise<FileDiff> {
    for (const path of [query.path, query.from]) if (path !== undefined) this.#private.checkDiff(path);
    return readDiff(this.#git(), query);
  }

  async commit(body: CommitBody): Promise<Committed> {
    const repository = this.#git();
    const unchanged = await compareWithFilters(repository);
    const paths = body.paths?.filter((path) => !unchanged.includes(path));
    // If nothing else was chosen, the refusal names such a file.
    return commit(repository, paths?.length ? { ...body, paths } : body, (file) => this.#shows(file));
  }

  async entry(path: string): Promise<RootedEntry> {
    const root = this.#repository?.root ?? this.#folder;
    await this.#private.checkRead(path);
    return { root, entry: await readEntry(root, path) };
  }

  /** The path from the root of a file as an agent named it. `entry` decides whether that may be read. */
  async find(name: string): Promise<string> {
    const root = this.#repository?.root ?? this.#folder;
    const inside = [this.#folder, root].map((from) => resolve(from, name)).filter((path) => isInside(root, path));
    if (inside.length === 0)
      throw new CodeTapError("forbidden", `"${name}" is outside the project. Only what is inside it can be shown.`);
    const whole = inside.find((path) => fs.existsSync(path));
    if (whole) return relative(root, whole);
    const [only, ...others] = (await listFiles(this.#folder, this.#repository)).filter(
      (path) => path.endsWith(`/${name}`) && !this.#private.hides(join(this.#folder, path)),
    );
    if (only && others.length === 0) return relative(root, join(this.#folder, only));
    const cause = only
      ? `has several files named "${name}". Browse its files`
      : `has no "${name}". It may have been moved`;
    throw new CodeTapError("not_found", `The project ${cause}.`);
  }

  #shows({ path, from = path }: ChangedFile): boolean {
    return !this.#private.hides(path) && !this.#private.hides(from);
  }

  #git(): Repository {
    if (this.#repository) return this.#repository;
    this.#refuseIfBare();
    throw new CodeTapError("unsupported", `${this.#folder} is not in a git repository. Run \`git init\` there.`);
  }

  /** Call it when git has found no work tree, to give a bare repository an error of its own. */
  #refuseIfBare(): void {
    const { project, branch } = locate(this.#folder);
    if (branch !== null || !isInRepository(this.#folder)) return;
    const checkout = mainWorkTreeOf(project.path);
    const where = checkout === project.path ? "a worktree, which `git worktree add` makes" : checkout;
    throw new CodeTapError(
      "unsupported",
      `${project.path} is a bare repository, so it has no changes of its own. Start a session in ${where}.`,
    );
  }
}
