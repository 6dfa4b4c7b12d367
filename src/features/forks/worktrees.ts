import fs from "node:fs";
import { join, relative } from "node:path";
import type { CoreApi, SessionRecord } from "../../core/api.ts";
import { isFolder } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import { isTaskWorkTree, locate, mainWorkTreeOf } from "../../platform/git.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ForkWorktree } from "../../protocol/fork.ts";
import type { RemoveQuery, Unsaved } from "../../protocol/task.ts";
import { allWritesOf } from "../changes/authorship.ts";
import { commitOf } from "../changes/refs.ts";
import { Repository } from "../changes/repository.ts";
import type { FilesAt } from "../checkpoints/files-at.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { copyFiles, ignoredFiles } from "../worktrees/copy.ts";
import { chooseBranch } from "../worktrees/origin.ts";
import { readProjectConfig } from "../worktrees/project-config.ts";
import { fillSubmodules } from "../worktrees/submodules.ts";
import { forgetTrustIn } from "../worktrees/trust.ts";
import { refuseToLose, unsavedIn } from "../worktrees/unsaved.ts";
import { removeFolder, withWorktreesLock, Worktree, worktreeFolder } from "../worktrees/worktree.ts";
import { type WorktreeRecord, WorktreeTable } from "./table.ts";

export interface MadeWorktree {
  site: WorktreeRecord;
  /** The fork's folder in it. */
  cwd: string;
  /** The files that were too large to be recorded, and so are as the commit has them. */
  leftOut: string[];
}

/** The worktrees that forks were given. One stays until the user removes it. */
export class ForkWorktrees {
  readonly #core: CoreApi;
  readonly #tasks: Pick<Tasks, "list">;
  readonly #table: WorktreeTable;
  readonly #beforeRemoval: ((sessionId: string) => Promise<void>)[] = [];

  constructor(core: CoreApi, tasks: Pick<Tasks, "list">) {
    this.#core = core;
    this.#tasks = tasks;
    this.#table = new WorktreeTable(core.db);
    core.environments.borrowFrom((cwd) => {
      const site = this.#around(cwd);
      return site && this.#standIn(site, cwd);
    });
  }

  /** Removes the worktrees that an earlier daemon was making when it died. */
  start(): void {
    for (const site of this.#table.all().filter(({ isUnused }) => isUnused))
      this.discard(site).catch((error: unknown) => this.#core.log.warn({ err: error }, "Could not remove a worktree"));
  }

  /** `work` ends whatever else a session runs in a worktree that is about to go. */
  beforeRemoval(work: (sessionId: string) => Promise<void>): void {
    this.#beforeRemoval.push(work);
  }

  list(): ForkWorktree[] {
    return this.#table
      .all()
      .flatMap(({ sessionId, worktree, branch, repository, isUnused }) =>
        isUnused ? [] : { sessionId, worktree, branch, repository },
      );
  }

  /** Makes a worktree on a new branch, at the commit of the fork's point. After a failure, nothing of it is left. */
  async make({ id, cwd }: SessionRecord, title: string, filesThen: () => Promise<FilesAt>): Promise<MadeWorktree> {
    const env = await this.#core.environments.recent(cwd);
    const origin = await Repository.find(cwd, env);
    if (!origin)
      throw noWorktree(
        `${cwd} is not in a git repository`,
        "Run `git init` and commit there, or fork in the same folder",
      );
    const files = await filesThen();
    if (!files.head)
      throw noWorktree(`${origin.root} had no commit at that point`, "Fork in the same folder, or at a later turn");
    if (!(await commitOf(origin, files.head)))
      throw noWorktree(
        "The commit of that point is no longer in the repository",
        "Fork in the same folder, or at a later turn",
      );
    const { copy } = readProjectConfig(origin.root);
    const repository = locate(origin.root).project.path;
    const site: WorktreeRecord = {
      sessionId: id,
      repository,
      origin: origin.root,
      worktree: worktreeFolder(this.#core.home, repository, id),
      branch: "",
      base: files.head,
      startCommit: files.head,
      isUnused: true,
    };
    const tree = await Worktree.open(site, env);
    try {
      await withWorktreesLock(this.#core, site.repository, async () => {
        const reserved = this.#tasks.list().map(({ branch }) => branch);
        site.branch = await chooseBranch(origin, { title, id, prefix: "fork" }, reserved);
        this.#table.save(site);
        // A branch that somebody else has just made is not ours to remove.
        await tree.makeBranch().catch((error: unknown) => {
          this.#table.remove(site);
          throw error;
        });
        await tree.checkOut();
      });
      const own = await tree.own();
      if (own) await fillSubmodules(tree, own, origin.root);
      const leftOut = await files.writeInto(site.worktree);
      const began = Date.now();
      await copyFiles(origin.root, site.worktree, await ignoredFiles(origin, copy));
      site.setUpTimes = [[began, Date.now()]];
      // A folder that git does not track is in no worktree.
      const inside = join(site.worktree, relative(origin.root, cwd));
      fs.mkdirSync(inside, { recursive: true });
      return { site, cwd: inside, leftOut };
    } catch (error) {
      if (this.#table.all().some(({ sessionId }) => sessionId === id)) await this.discard(site);
      throw error;
    }
  }

  /** Marks a worktree as used. From now on it may hold work. */
  keep(site: WorktreeRecord): void {
    this.#table.save({ ...site, isUnused: undefined });
  }

  async unsaved(id: string): Promise<Unsaved> {
    const site = this.#get(id);
    return unsavedIn(await this.#open(site), await allWritesOf(this.#core, site.sessionId));
  }

  /** The conversations of its sessions stay. */
  async remove(id: string, query: RemoveQuery): Promise<void> {
    const { lifecycle, sessions } = this.#core;
    const site = this.#get(id);
    const inside = lifecycle.all().filter(({ record }) => isInside(site.worktree, record.cwd));
    const task = this.#tasks
      .list()
      .find(
        ({ project, base, state }) => project.path === site.repository && base === site.branch && state !== "landed",
      );
    if (task)
      throw new CodeTapError("conflict", `The task "${task.title}" lands on its branch. Land or remove that first.`);
    if (inside.some(({ isByHand }) => isByHand))
      throw new CodeTapError("conflict", "An agent that you started by hand works in that worktree. Quit it first.");
    const check = (): Promise<void> => refuseToLose("worktree", () => this.unsaved(id), query);
    // Check first: if it is refused, the agents keep running. They may write until they have ended.
    await check();
    const users = new Set([site.sessionId, ...inside.map(({ record }) => record.id)]);
    await Promise.all([...users].flatMap((user) => this.#beforeRemoval.map((work) => work(user))));
    await Promise.all(inside.map(({ record }) => sessions.close(record.id)));
    await check();
    await this.discard(site, query.discard ?? false);
  }

  /** Without `force`, git also checks that the worktree is clean. */
  async discard(site: WorktreeRecord, force = true): Promise<void> {
    const { records, environments } = this.#core;
    // With its repository gone, the folder is all that is left.
    const tree = await this.#open(site).catch((error: unknown) => (force ? undefined : Promise.reject(error as Error)));
    await withWorktreesLock(this.#core, site.repository, () => tree?.remove(force) ?? removeFolder(site));
    this.#table.remove(site);
    const session = records.table.find(site.sessionId);
    if (!session) return;
    if (!this.#core.lifecycle.get(session.id)) records.publish(session);
    await forgetTrustIn(this.#core, session, session.cwd, () => environments.recent());
  }

  /** Finds a worktree by the start of its fork's id, or by any session in it. */
  #get(id: string): WorktreeRecord {
    const [only, other] = this.#table.all().filter(({ sessionId }) => sessionId.startsWith(id));
    const site = only && !other ? only : this.#around(this.#core.records.get(id, true).cwd);
    if (site && !site.isUnused) return site;
    throw new CodeTapError("not_found", "That session is in no fork's worktree. `codetap worktrees` lists them.");
  }

  #around(cwd: string): WorktreeRecord | undefined {
    return cwd ? this.#table.all().find(({ worktree }) => isInside(worktree, cwd)) : undefined;
  }

  /** The user's folder whose variables a worktree gets. For a fork of a fork, that is in the main checkout. */
  #standIn({ origin, repository, worktree }: WorktreeRecord, cwd: string): string {
    const isUsers = isFolder(origin) && !isTaskWorkTree(origin);
    return join(isUsers ? origin : mainWorkTreeOf(repository), relative(worktree, cwd));
  }

  async #open(site: WorktreeRecord): Promise<Worktree> {
    return Worktree.open(site, await this.#core.environments.recent(site.worktree));
  }
}

function noWorktree(cause: string, fix: string): CodeTapError {
  return new CodeTapError("bad_folder", `${cause}, so the fork cannot have a worktree. ${fix}.`);
}
