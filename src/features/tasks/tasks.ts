import { join } from "node:path";
import { Alarm } from "../../platform/async.ts";
import { FULL_DISK_RETRY_MS, isDiskFull } from "../../platform/disk.ts";
import { isFolder } from "../../platform/files.ts";
import { isInside, realFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { LandBody, RemoveQuery, Task, TaskBody, TaskChoices, TaskDetail, Unsaved } from "../../protocol/task.ts";
import { Board } from "./board.ts";
import { choicesIn } from "./choices.ts";
import { TaskCopies } from "./copies.ts";
import { createTask, refuseIfSignedOut, stepOf } from "./creation.ts";
import { diffBaseOf } from "./describe.ts";
import { DevCommands } from "./dev-commands.ts";
import { type Site, withheldIn } from "./git/site.ts";
import { DAEMON_STOPS, handOver, land, refuseIfAtWork, refuseIfNotLandable } from "./landing.ts";
import type { Neighbours, Parts } from "./parts.ts";
import { isDelivered, isFixDue, isOutcome } from "./phases.ts";
import { requeue } from "./preparation.ts";
import { readProjectConfig } from "./project-config.ts";
import { stopFixing } from "./proposals.ts";
import {
  clearTask,
  forgetTrust,
  othersIn,
  refuseIfBuiltOn,
  refuseIfUnsaved,
  removeTask,
  tearDown,
  unsavedWork,
} from "./removal.ts";
import { sourceOf } from "./set-up.ts";
import { Supervisor } from "./supervisor.ts";
import { type TaskRecord, TaskTable } from "./table.ts";
import { hasFailed } from "./texts.ts";
import { Worktrees } from "./worktrees.ts";

export type Actor = "user" | "lead";

const LANDING = "landing";

/** What users, scripts and leads can do with tasks. Every front end comes through here. */
export class Tasks {
  readonly dev: DevCommands;
  readonly #parts: Parts;
  readonly #supervisor: Supervisor;
  /** Finishes the landings and removals that found the disk full. */
  readonly #retry: Alarm;
  /** The tasks whose fix is on its way to their pull request. */
  readonly #pushing = new Set<string>();
  readonly #beforeRemoval: ((sessionId: string) => Promise<void>)[] = [];
  readonly #aborts = new Map<string, AbortController>();

  /** Make it before the agents of an earlier daemon are taken over, and before the history is listed. */
  constructor(neighbours: Neighbours) {
    const { core } = neighbours;
    const table = new TaskTable(core.db, new TaskCopies(join(core.home.root, "tasks"), core.records.table));
    table.restore();
    const board = new Board(core, table, neighbours.pullRequests);
    const worktrees = new Worktrees(core, board);
    this.dev = new DevCommands(board, worktrees);
    this.#parts = { ...neighbours, board, worktrees, dev: this.dev };
    this.#supervisor = new Supervisor(this.#parts, (task) => this.#pushFix(task));
    this.#retry = new Alarm(() => this.#finishAll((task) => task.phase === "removing" || isFixDue(task)), core.clock);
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

  /** Call it once those agents have been found again. */
  start(): void {
    this.#finishAll(({ phase }) => phase === "creating" || phase === "removing");
    // By then those tasks are taken.
    setImmediate(() => this.#supervisor.start());
  }

  release(): Promise<void> {
    this.#retry.stop();
    for (const abort of this.#aborts.values()) abort.abort(DAEMON_STOPS);
    return this.#supervisor.stop();
  }

  has(sessionId: string): boolean {
    return this.#parts.board.find(sessionId) !== undefined;
  }

  /** Whether a session is the worker of such a task. */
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
    this.#supervisor.news.subscribe(listener);
  }

  /** `work` ends whatever else a session runs in a worktree that is about to go. */
  beforeRemoval(work: (sessionId: string) => Promise<void>): void {
    this.#beforeRemoval.push(work);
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

  /** Until the task is no longer queued, working or checking, or for so many seconds. */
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

  /** The commands that the user has allowed in every task of a folder's project. With `forget`, that ends. */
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
    this.#supervisor.lookNow();
    return board.detail(task);
  }

  retry(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      const { core, board, worktrees } = this.#parts;
      const { state, alarm } = board.describe(task);
      if (state !== "failed" && state !== "stopped" && alarm !== "wedged")
        throw new CodeTapError(
          "conflict",
          `The task is ${state}, so there is nothing to retry. Send it a message instead.`,
        );
      // If its own provider cannot be put back, the task asks about that as it starts.
      const { found, env } = await core.creation.environmentFor(
        core.records.get(task.id),
        worktrees.callerEnvs.get(task.id),
      );
      await refuseIfSignedOut(found, env);
      const isGone = !isFolder(task.worktree);
      const needsSetUp = isGone || (task.setUp !== undefined && task.setUp.result?.outcome !== "passed");
      const setUp = needsSetUp ? stepOf("Set-up", readProjectConfig(sourceOf(task)).setup) : task.setUp;
      if (needsSetUp || alarm === "wedged") await core.sessions.close(task.id);
      requeue(this.#parts, task, { setUp, ...(isGone && { conflicts: undefined }) });
    });
  }

  stop(id: string, by: Actor): Promise<TaskDetail> {
    this.#aborts
      .get(this.#parts.board.get(id).id)
      ?.abort(new CodeTapError("cancelled", "It was stopped, so nothing changed."));
    return this.#change(id, (task, cancelJob) => this.#halt(task, cancelJob, by));
  }

  check(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      refuseIfAtWork(this.#parts, task);
      if (task.isCleared) throw new CodeTapError("conflict", "The task's worktree is gone, so nothing can be checked.");
      if (!task.hasStarted) throw new CodeTapError("conflict", "The task's worker has not started yet. Retry it.");
      if (!task.criteria.some(({ command }) => command))
        throw new CodeTapError("conflict", "The task has no command to check it with. Look at its diff and report.");
      this.#parts.board.move(task, "checking", { afterTurn: false });
    });
  }

  /** For the user's own changes to a session's files, such as a restore. If it is a task, its checks then run again. */
  async withFiles<T>(sessionId: string, write: () => Promise<T>): Promise<T> {
    const { board } = this.#parts;
    const task = board.find(sessionId);
    if (!task) return write();
    if (task.landing) throw new CodeTapError("conflict", "The task is landing. Wait for that, or stop it.");
    // A turn that has just ended is judged first.
    this.#supervisor.lookNow();
    return this.#supervisor.take(task, async (cancelJob) => {
      if (task.phase === "checking") await cancelJob();
      const result = await write();
      // A check that fails now is not the worker's to put right.
      if (task.phase === "checking") board.update(task, { afterTurn: false });
      if (
        task.phase === "ready" ||
        task.phase === "landed" ||
        (task.phase === "failed" && task.criteria.some(hasFailed))
      )
        board.move(task, "checking", { afterTurn: false });
      return result;
    });
  }

  land(id: string, body: LandBody): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      refuseIfNotLandable(this.#parts, task, body);
      await this.#land(task, body);
    });
  }

  /** The task whose worktree holds a folder. */
  siteAt(folder: string): (Site & { id: string }) | undefined {
    return this.#parts.board.all().find(({ worktree }) => isInside(worktree, folder));
  }

  resolve(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      const errand = await this.#withQueueHeld(task, () => handOver(this.#parts, task));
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
    await this.#change(id, async (task, cancelJob) => {
      await this.#vacate(task, cancelJob, by, query);
      await removeTask(this.#parts, task, discard);
    });
  }

  /** Takes away the worktree and the branch of a task that has been merged. The task stays, to say what it did. */
  clear(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task, cancelJob) => {
      if (this.#parts.board.describe(task).state !== "landed" || task.isCleared) return;
      await this.#vacate(task, cancelJob, "user", {});
      await clearTask(this.#parts, task);
    });
  }

  /** For work that ends a session's agent and starts another. If that is a task's worker, it is not taken for dead. */
  aside(sessionId: string, work: () => Promise<void>): Promise<void> {
    const task = this.#parts.board.find(sessionId);
    return task ? this.#take(task, work) : work();
  }

  async #change(
    id: string,
    work: (task: TaskRecord, cancelJob: () => Promise<void>) => Promise<void>,
  ): Promise<TaskDetail> {
    const { board, worktrees } = this.#parts;
    const task = board.get(id);
    if (task.phase === "creating") await worktrees.withLock(task.repository, async () => undefined);
    await this.#take(task, (cancelJob) => work(task, cancelJob));
    return board.detail(task);
  }

  #take(task: TaskRecord, work: (cancelJob: () => Promise<void>) => Promise<void>): Promise<void> {
    return this.#supervisor.take(task, work).catch((error: unknown) => {
      if (isDiskFull(error)) this.#retry.set(FULL_DISK_RETRY_MS);
      throw error;
    });
  }

  async #vacate(task: TaskRecord, cancelJob: () => Promise<void>, by: Actor, query: RemoveQuery): Promise<void> {
    refuseIfBuiltOn(this.#parts, task);
    // Check first: if the removal is refused, the worker keeps running. Then check for what it wrote meanwhile.
    await refuseIfUnsaved(this.#parts, task, query);
    const others = othersIn(this.#parts, task);
    // While the worker still runs, since its servers are known by it.
    await Promise.all([task.id, ...others].flatMap((id) => this.#beforeRemoval.map((work) => work(id))));
    await this.#halt(task, cancelJob, by);
    await Promise.all(others.map((other) => this.#parts.core.sessions.close(other)));
    await refuseIfUnsaved(this.#parts, task, query);
    await this.#abortable(task, (signal) => tearDown(this.#parts, task, signal));
  }

  async #halt(task: TaskRecord, cancelJob: () => Promise<void>, by: Actor): Promise<void> {
    const { board, core } = this.#parts;
    await cancelJob();
    core.resets.giveUp(task.id);
    if (!isOutcome(task.phase)) board.cutOff(task, "stopped", { reason: "It was stopped. Retry to go on." });
    this.#supervisor.withdrawQuestions(task);
    core.providers.withdraw(task.id);
    if (by === "lead") this.#supervisor.news.omit(task);
    else this.#supervisor.news.look(task);
    if (core.lifecycle.isLaunched(task.id)) await core.sessions.close(task.id);
  }

  async #land(task: TaskRecord, landing: NonNullable<TaskRecord["landing"]>): Promise<void> {
    await this.#abortable(task, (signal) => this.#withQueueHeld(task, () => land(this.#parts, task, landing, signal)));
  }

  /** A refusal becomes the task's obstacle. */
  #pushFix(task: TaskRecord): void {
    if (this.#pushing.has(task.id)) return;
    this.#pushing.add(task.id);
    const push = async (): Promise<void> => (isFixDue(task) ? this.#land(task, { how: "pull-request" }) : undefined);
    this.#take(task, push)
      .finally(() => this.#pushing.delete(task.id))
      .catch((error: unknown) => this.#parts.core.log.info({ err: error }, "Could not push a task's fix"));
  }

  /** For work that runs commands while it has the task, which a stop would otherwise wait for. */
  async #abortable(task: TaskRecord, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const abort = new AbortController();
    this.#aborts.set(task.id, abort);
    await work(abort.signal).finally(() => this.#aborts.delete(task.id));
  }

  /** A message must not set the worker going while its work is being committed. */
  async #withQueueHeld<T>(task: TaskRecord, work: () => Promise<T>): Promise<T> {
    const { queue } = this.#parts.core;
    queue.hold(task.id, { owner: LANDING, reason: "Waiting for the task to land" });
    try {
      return await work();
    } finally {
      if (!task.landing) queue.release(task.id, LANDING);
    }
  }

  /** Every landing that was cut off, and the other steps that `isCutOff` names. */
  #finishAll(isCutOff: (task: TaskRecord) => boolean): void {
    const { board, core } = this.#parts;
    const held = core.queue.heldBy(LANDING);
    for (const task of board.all().filter((one) => one.landing ?? (isCutOff(one) || held.includes(one.id))))
      this.#take(task, () => this.#finishCutOff(task)).catch((error: unknown) =>
        core.log.info({ err: error }, "Could not finish a task's step"),
      );
  }

  /** The steps that a caller began. The supervisor takes up the others by itself. */
  async #finishCutOff(task: TaskRecord): Promise<void> {
    const { board, core, worktrees } = this.#parts;
    const { landing } = task;
    if (landing) return this.#land(task, landing);
    if (task.phase === "removing") return removeTask(this.#parts, task, task.discard === true);
    if (task.phase !== "creating") return core.queue.release(task.id, LANDING);
    try {
      const tree = await worktrees.open(task);
      await worktrees.withLock(task.repository, () => tree.checkOut());
      board.move(task, "queued");
    } catch (error) {
      board.move(task, "failed", { reason: messageOf(error) });
    }
  }
}

function projectOf(cwd: string): string {
  return locate(realFolder(cwd)).project.path;
}
