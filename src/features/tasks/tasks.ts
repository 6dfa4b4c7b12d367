import { join } from "node:path";
import { isInside, realFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { LandBody, RemoveQuery, Task, TaskBody, TaskChoices, TaskDetail, Unsaved } from "../../protocol/task.ts";
import { type Site, withheldIn } from "../worktrees/site.ts";
import { Board } from "./board.ts";
import { choicesIn } from "./choices.ts";
import { createTask } from "./creation.ts";
import { diffBaseOf } from "./describe.ts";
import { DevCommands } from "./dev-commands.ts";
import { handOver, refuseIfAtWork, refuseIfNotLandable } from "./landing.ts";
import { type Actor, Operations } from "./operations.ts";
import type { Neighbours, Parts } from "./parts.ts";
import { isDelivered, isOutcome } from "./phases.ts";
import { requeue } from "./preparation.ts";
import { stopFixing } from "./proposals.ts";
import { clearTask, forgetTrust, removeTask, unsavedWork } from "./removal.ts";
import { retry } from "./retry.ts";
import { sourceOf } from "./set-up.ts";
import { type TaskRecord, TaskTable } from "./table.ts";
import { Worktrees } from "./worktrees.ts";

/** What users, scripts and leads can do with tasks. Every front end comes through here. */
export class Tasks {
  readonly dev: DevCommands;
  readonly #parts: Parts;
  readonly #operations: Operations;

  /** Make it before the agents of an earlier daemon are taken over, and before the history is listed. */
  constructor(neighbours: Neighbours) {
    const { core } = neighbours;
    const table = new TaskTable(core.db);
    const board = new Board(core, table, neighbours.pullRequests);
    const worktrees = new Worktrees(core, board);
    this.dev = new DevCommands(board, worktrees);
    this.#parts = { ...neighbours, board, worktrees, dev: this.dev };
    this.#operations = new Operations(this.#parts);
    core.lifecycle.afterEnd(async ({ id }) => {
      const task = board.find(id);
      if (task) await forgetTrust(this.#parts, task);
    });
    neighbours.pullRequests.beforeComments((id) => stopFixing(this.#parts, id));
    core.creation.countAlso(() =>
      board.all().map(({ id, leadId, phase }) => ({ id, parentId: leadId, counts: !isDelivered(phase) })),
    );
    core.environments.borrowFrom((cwd) => {
      const task = board.all().find(({ worktree }) => isInside(worktree, cwd));
      return task && join(sourceOf(task), task.folder ?? "");
    });
  }

  /** Call it once the agents of an earlier daemon have been found again. */
  start(): void {
    this.#operations.start();
  }

  release(): Promise<void> {
    return this.#operations.release();
  }

  has(sessionId: string): boolean {
    return this.#parts.board.find(sessionId) !== undefined;
  }

  /** Whether a session is the worker of a task that has never landed. */
  hasNeverLanded(sessionId: string): boolean {
    const task = this.#parts.board.find(sessionId);
    return task !== undefined && !task.landed;
  }

  /** Whether a session leads a task that has not ended. */
  isLead(sessionId: string): boolean {
    const { board, core } = this.#parts;
    return board
      .all()
      .some(({ leadId = "", phase }) => !isOutcome(phase) && core.records.table.find(leadId)?.id === sessionId);
  }

  /** Whether a set-up command or a check is running. */
  get runsCommands(): boolean {
    return this.#parts.board.all().some(({ phase }) => phase === "preparing" || phase === "checking");
  }

  /** What a session was asked to do as a task, and what its work is compared with. */
  assignmentOf(sessionId: string): { asked: string; base: string } | undefined {
    const task = this.#parts.board.find(sessionId);
    return task && { asked: [task.brief, task.spec?.text].filter(Boolean).join("\n\n"), base: diffBaseOf(task) };
  }

  /** `listener` hears once of each task that has finished or raised an alarm. */
  onNews(listener: (task: Task) => void): void {
    this.#operations.supervisor.news.subscribe(listener);
  }

  /** `work` ends whatever else a session runs in a worktree that is about to go. */
  beforeRemoval(work: (sessionId: string) => Promise<void>): void {
    this.#operations.beforeRemoval(work);
  }

  /** Newest first; with `cwd`, of that folder's project. */
  list(cwd?: string): Task[] {
    const { board } = this.#parts;
    const project = cwd && projectOf(cwd);
    const tasks = board.all().filter(({ repository }) => !project || repository === project);
    return tasks.toReversed().map((task) => board.describe(task));
  }

  /** Finds out how far each finished task is behind its base. */
  async measureAll(): Promise<void> {
    const { board, worktrees } = this.#parts;
    await Promise.all(board.all().flatMap((task) => (task.phase === "ready" ? [worktrees.measure(task)] : [])));
  }

  get(id: string): TaskDetail {
    return this.#parts.board.detail(this.#parts.board.get(id));
  }

  /** Waits until the task is no longer queued, working or checking, but at most so many seconds. */
  async wait(id: string, seconds: number): Promise<TaskDetail> {
    const { board, core } = this.#parts;
    const task = board.get(id);
    const signal = AbortSignal.timeout(seconds * 1000);
    const isOver = (): boolean =>
      signal.aborted || !board.find(task.id) || !["queued", "working", "checking"].includes(board.describe(task).state);
    let unsubscribe = (): void => undefined;
    await new Promise<void>((resolve) => {
      const look = (): void => (isOver() ? resolve() : undefined);
      unsubscribe = core.hub.subscribe(({ type }) => type.startsWith("task") && look());
      signal.addEventListener("abort", look);
      look();
    });
    unsubscribe();
    if (task.phase !== "creating" && task.phase !== "landed") await this.#parts.worktrees.measure(task);
    return { ...this.get(task.id), withheld: await this.withheld(task.id) };
  }

  choices(cwd: string): Promise<TaskChoices> {
    return choicesIn(this.#parts, cwd);
  }

  /** The files of its worktree that do not land, since the set-up, a check or the dev server made them. */
  async withheld(id: string): Promise<string[]> {
    const task = this.#parts.board.find(id);
    return task ? withheldIn(task) : [];
  }

  /**
   * The commands that the user has allowed in every task of a folder's project. With `forget`, they need approval
   * again.
   */
  allowed(cwd: string, forget = false): string[] {
    const tasks = this.#parts.board.table;
    const commands = tasks.allowed(projectOf(cwd));
    if (forget) tasks.forgetAllowed(projectOf(cwd));
    return commands;
  }

  /** `leadId` is the session whose agent asks, if it is not the user. */
  async create(body: TaskBody, leadId?: string, raceId?: string): Promise<TaskDetail> {
    const { core, board } = this.#parts;
    const alias = body.id === undefined ? undefined : `task ${leadId ?? ""} ${body.id}`;
    const once = async (): Promise<TaskRecord> =>
      board.find((alias && core.records.table.find(alias)?.id) ?? "") ??
      createTask(this.#parts, body, { callerId: leadId, alias, raceId });
    const task = await (alias ? core.locks.withLock(alias, once) : once());
    this.#operations.supervisor.lookNow();
    return board.detail(task);
  }

  retry(id: string): Promise<TaskDetail> {
    return this.#operations.change(id, (task) => retry(this.#parts, task));
  }

  stop(id: string, by: Actor): Promise<TaskDetail> {
    this.#operations.abort(this.#parts.board.get(id));
    return this.#operations.change(id, (task, cancelJob) => this.#operations.halt(task, cancelJob, by));
  }

  check(id: string): Promise<TaskDetail> {
    return this.#operations.change(id, async (task) => {
      refuseIfAtWork(this.#parts, task);
      if (task.isCleared) throw new CodeTapError("conflict", "The task's worktree is gone, so nothing can be checked.");
      if (!task.hasStarted) throw new CodeTapError("conflict", "The task's worker has not started yet. Retry it.");
      if (!task.criteria.some(({ command }) => command))
        throw new CodeTapError("conflict", "The task has no command to check it with. Look at its diff and report.");
      this.#parts.board.move(task, "checking", { afterTurn: false });
    });
  }

  /** For the user's own changes to a session's files, such as a restore. */
  withFiles<T>(sessionId: string, write: () => Promise<T>): Promise<T> {
    return this.#operations.withFiles(sessionId, write);
  }

  land(id: string, body: LandBody): Promise<TaskDetail> {
    return this.#operations.change(id, async (task) => {
      refuseIfNotLandable(this.#parts, task, body);
      await this.#operations.land(task, body);
    });
  }

  /** The task whose worktree holds a folder. */
  siteAt(folder: string): (Site & { id: string }) | undefined {
    return this.#parts.board.all().find(({ worktree }) => isInside(worktree, folder));
  }

  resolve(id: string): Promise<TaskDetail> {
    return this.#operations.change(id, async (task) => {
      const errand = await this.#operations.withQueueHeld(task, () => handOver(this.#parts, task));
      if (errand) requeue(this.#parts, task, { errand });
      else this.#parts.board.move(task, "checking", { afterTurn: false, obstacle: undefined });
    });
  }

  unsaved(id: string): Promise<Unsaved> {
    return unsavedWork(this.#parts, this.#parts.board.get(id));
  }

  async remove(id: string, by: Actor, query: RemoveQuery = {}): Promise<void> {
    const { discard = false } = query;
    if (discard && by === "lead") throw new CodeTapError("forbidden", "Only the user can discard work. Ask them to.");
    await this.#operations.change(id, async (task, cancelJob) => {
      await this.#operations.vacate(task, cancelJob, by, query);
      await removeTask(this.#parts, task, discard);
    });
  }

  /** Takes away the worktree and the branch of a task that has been merged. The task stays, to say what it did. */
  clear(id: string): Promise<TaskDetail> {
    return this.#operations.change(id, async (task, cancelJob) => {
      if (this.#parts.board.describe(task).state !== "landed" || task.isCleared) return;
      await this.#operations.vacate(task, cancelJob, "user", {});
      await clearTask(this.#parts, task);
    });
  }

  /** For work that ends a session's agent and starts another. If that is a task's worker, it is not taken for dead. */
  aside(sessionId: string, work: () => Promise<void>): Promise<void> {
    const task = this.#parts.board.find(sessionId);
    return task ? this.#operations.take(task, work) : work();
  }
}

function projectOf(cwd: string): string {
  return locate(realFolder(cwd)).project.path;
}
