import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { CoreApi } from "../../core/api.ts";
import { isFolder, listFolder } from "../../platform/files.ts";
import { locate, mainWorkTreeOf } from "../../platform/git.ts";
import type { Env, Home } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Task } from "../../protocol/task.ts";
import { change, commitOf, gitFolderOf, isAncestor, NO_HOOKS, refOf } from "../changes/refs.ts";
import { Repository } from "../changes/repository.ts";
import { readChanges } from "../changes/status.ts";
import { compareWithFilters } from "../changes/unfiltered.ts";
import { submodulesOf } from "./nested.ts";
import { slugOf } from "./origin.ts";
import { type Site, withheldIn } from "./site.ts";

/** The branch and worktree of a task or a fork. Open one for each use: it remembers git's config. */
export class Worktree {
  readonly site: Site;
  readonly main: Repository;
  readonly env: Env;

  private constructor(site: Site, main: Repository, env: Env) {
    this.site = site;
    this.main = main;
    this.env = env;
  }

  /** `onChange` hears of each git that is started to change something. */
  static async open(site: Site, env: Env, onChange?: (pid: number) => void): Promise<Worktree> {
    const main = await rootedAt(mainWorkTreeOf(site.repository), env, onChange);
    if (main) return new Worktree(site, main, env);
    throw new CodeTapError(
      "bad_folder",
      `The repository ${site.repository} is gone. Put it back, or copy what you need from ${site.worktree} and discard that.`,
    );
  }

  /** A work tree of the same repository. Undefined if it has been deleted. */
  async at(folder: string): Promise<Repository | undefined> {
    if (listFolder(folder).length === 0) return undefined;
    const found = await rootedAt(folder, this.env, this.main.onChange);
    if (found) return found;
    throw new CodeTapError(
      "bad_folder",
      `${folder} is no longer a git worktree. Its files are still there. Run \`git worktree repair\` in ${this.site.repository}.`,
    );
  }

  async own(): Promise<Repository | undefined> {
    const { worktree } = this.site;
    const own = await this.at(worktree);
    // A worker can rewrite its `.git` file to name a repository, and so a config, of its own making.
    if (!own || locate(worktree).project.path === locate(this.main.root).project.path) return own;
    throw new CodeTapError(
      "bad_folder",
      `${worktree} now belongs to another repository. Its files are still there. Run \`git worktree repair\` in ${this.main.root}.`,
    );
  }

  /** The options that make git run the main checkout's hooks. Those in the worktree are the worker's to rewrite. */
  async usersHooks(): Promise<string[]> {
    // A look would see only its own setting, which turns hooks off.
    const folder = (await this.main.change(["rev-parse", "--git-path", "hooks"])).stdout.slice(0, -1);
    return ["-c", `core.hooksPath=${resolve(this.main.root, folder || ".git/hooks")}`];
  }

  /** It fails if the name is taken. */
  async makeBranch(): Promise<void> {
    const { branch, startCommit } = this.site;
    await change(this.main, `The branch "${branch}" was not made`, [...NO_HOOKS, "branch", branch, startCommit]);
  }

  /** Makes the worktree anew. Call it only for a folder that holds no work: one that is new, half made or deleted. */
  async checkOut(): Promise<void> {
    const { branch, worktree } = this.site;
    if (!(await commitOf(this.main, refOf(branch)))) await this.makeBranch();
    await this.#rescueLastHead();
    await this.#removeFolder();
    await fs.promises.mkdir(dirname(worktree), { recursive: true });
    const failed = "The worktree was not made";
    const keys = join(await gitFolderOf(this.main), "git-crypt");
    const isLocked = isFolder(keys);
    const add = ["worktree", "add", "--quiet", ...(isLocked ? ["--no-checkout"] : []), worktree, branch];
    await change(this.main, failed, [...NO_HOOKS, ...add]);
    const own = isLocked ? await this.own() : undefined;
    if (!own) return;
    // git-crypt looks for its keys in each worktree's own git folder.
    await fs.promises.symlink(keys, join(await gitFolderOf(own), "git-crypt"));
    await change(own, failed, [...NO_HOOKS, "reset", "--quiet", "--hard"]);
  }

  /** Takes a branch that has waited in the queue to the end of its base, if nothing is in the way. Returns that commit. */
  async catchUp(): Promise<string | undefined> {
    const tip = await commitOf(this.main, refOf(this.site.base));
    if (!tip || tip === this.site.startCommit) return undefined;
    const result = await (await this.own())?.change([...NO_HOOKS, "merge", "--quiet", "--ff-only", tip]);
    return result?.code === 0 ? tip : undefined;
  }

  withheld(): Promise<string[]> {
    return withheldIn(this.site);
  }

  /** How many commits of the base its branch lacks. */
  async behind(): Promise<number | undefined> {
    const range = `${refOf(this.site.branch)}..${refOf(this.site.base)}`;
    const { code, stdout } = await this.main.tryLook(["rev-list", "--count", range, "--"]);
    return code === 0 ? Number(stdout) : undefined;
  }

  async changed(base: string): Promise<Task["changed"]> {
    const own = await this.own();
    if (!own) return undefined;
    await compareWithFilters(own);
    const withheld = new Set(await this.withheld());
    const { files, total } = await readChanges(own, base, ({ path }) => !withheld.has(path));
    const sum = (key: "added" | "removed"): number => files.reduce((count, file) => count + (file[key] ?? 0), 0);
    return { files: total, added: sum("added"), removed: sum("removed") };
  }

  /**
   * Without `force`, git also checks that the worktree is clean. That is skipped if it would refuse a submodule or the
   * set-up's files.
   */
  async remove(force: boolean): Promise<void> {
    const { worktree, branch, provided = {} } = this.site;
    const own = force ? undefined : await this.own();
    if (own && Object.keys(provided).length === 0 && (await submodulesOf(own)).length === 0)
      await change(this.main, "git will not remove the worktree unless its content is discarded", [
        ...NO_HOOKS,
        ...["worktree", "remove", worktree],
      ]);
    await this.#removeFolder();
    // git keeps a branch that the user has checked out elsewhere, and so do we.
    await this.main.change([...NO_HOOKS, "branch", "--quiet", "-D", branch]);
  }

  /** Every work tree that git knows of. */
  async list(): Promise<{ folder: string; head?: string; ref?: string }[]> {
    const entries = (await this.main.look(["worktree", "list", "--porcelain"])).split("\n\n").filter(Boolean);
    return entries.map((entry) => {
      const field = (name: string): string | undefined => new RegExp(`^${name} (.*)$`, "m").exec(entry)?.[1];
      return { folder: field("worktree") ?? "", head: field("HEAD"), ref: field("branch") };
    });
  }

  /** Gives a branch to the commits of a deleted worktree that was on none, since nothing else leads to them. */
  async #rescueLastHead(): Promise<void> {
    const { branch, worktree } = this.site;
    const entry = (await this.list()).find(({ folder }) => folder === worktree);
    const head = entry?.head && !entry.ref ? await commitOf(this.main, entry.head) : undefined;
    if (!head || (await isAncestor(this.main, head, refOf(branch)))) return;
    const args = [...NO_HOOKS, "branch", "--force", `${branch}-rescued-${head.slice(0, 7)}`, head];
    await change(this.main, "The commits of the deleted worktree could not be kept", args);
  }

  /** What git remembers of a worktree that was deleted. */
  async lastHead(): Promise<string | undefined> {
    return (await this.list()).find(({ folder }) => folder === this.site.worktree)?.head;
  }

  /** It does not use `worktree prune`, which would also forget the user's worktrees on a disk that is not mounted. */
  async #removeFolder(): Promise<void> {
    await removeFolder(this.site);
    await this.main.change([...NO_HOOKS, "worktree", "remove", "--force", "--force", this.site.worktree]);
  }
}

/** A repository's worktrees are added and removed one at a time, because git fails on one that is half written. */
export function withWorktreesLock<T>({ locks }: CoreApi, repository: string, work: () => Promise<T>): Promise<T> {
  return locks.withLock(`worktrees ${repository}`, work);
}

export function worktreeFolder({ root }: Home, repository: string, id: string): string {
  return join(fs.realpathSync.native(root), "worktrees", `${slugOf(basename(repository))}-${id.slice(0, 8)}`);
}

export function removeFolder({ worktree }: Site): Promise<void> {
  return fs.promises.rm(worktree, { recursive: true, force: true, maxRetries: 3 });
}

/** A folder that has lost its `.git` may lie in another repository, which must not be taken for it. */
async function rootedAt(folder: string, env: Env, onChange?: (pid: number) => void): Promise<Repository | undefined> {
  const found = isFolder(folder) ? await Repository.find(folder, env) : undefined;
  return found?.root === folder ? Object.assign(found, { onChange }) : undefined;
}
