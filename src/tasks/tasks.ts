import { CodeTapError, messageOf } from "../protocol/errors.ts";
import type { LandBody, Task, TaskBody, TaskChoices, TaskDetail, Unsaved } from "../protocol/task.ts";
import { findAgent } from "../sessions/find-agent.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { isFolder } from "../system/files.ts";
import { realFolder } from "../system/folders.ts";
import { locate } from "../system/git.ts";
import { Board } from "./board.ts";
import { createTask, refuseIfSignedOut, setUpOf } from "./creation.ts";
import { isOutcome } from "./describe.ts";
import { openOrigin } from "./git/origin.ts";
import { findForge } from "./git/pull-request.ts";
import { branchOf, listBranches } from "./git/refs.ts";
import { handOver, land, refuseIfAtWork, refuseIfNotLandable } from "./landing.ts";
import type { Neighbours, Parts } from "./parts.ts";
import { OWN_MESSAGE } from "./preparation.ts";
import { readSetUp } from "./project-config.ts";
import { forgetTrust, refuseIfBuiltOn, refuseIfUnsaved, removeTask, unsavedWork } from "./removal.ts";
import { Supervisor } from "./supervisor.ts";
import { Workplaces } from "./workplaces.ts";

export type Actor = "user" | "lead";

/** What users, scripts and leads can do with tasks. Every front end comes through here. */
export class Tasks {
  readonly #parts: Parts;
  readonly #supervisor: Supervisor;

  /** Make it before the agents of an earlier daemon are taken over. */
  constructor(neighbours: Neighbours) {
    const { core, lifecycle } = neighbours;
    const board = new Board(core, lifecycle);
    this.#parts = { ...neighbours, board, workplaces: new Workplaces(core, lifecycle, board) };
    this.#supervisor = new Supervisor(this.#parts);
    lifecycle.afterEnd(async ({ id }) => {
      const task = board.find(id);
      if (task) await forgetTrust(this.#parts, task);
    });
  }

  /** Call it once those agents have been found again. */
  start(): void {
    for (const task of this.#parts.board.all()) {
      if (task.phase !== "creating" && task.phase !== "removing" && !task.landing) continue;
      this.#supervisor
        .take(task, () => this.#finishCutOff(task))
        .catch((error: unknown) => this.#parts.core.log.info({ err: error }, "Could not finish a task's step"));
    }
    // By then the tasks above are taken.
    setImmediate(() => this.#supervisor.start());
  }

  release(): Promise<void> {
    return this.#supervisor.stop();
  }

  /** `listener` hears once of each task that has finished or raised an alarm. */
  onNews(listener: (task: Task) => void): void {
    this.#supervisor.news.subscribe(listener);
  }

  /** Newest first; with `cwd`, of that folder's project. */
  list(cwd?: string): Task[] {
    const { board } = this.#parts;
    const project = cwd && projectOf(cwd);
    const tasks = board.all().filter(({ repository }) => !project || repository === project);
    return tasks.toReversed().map((task) => board.describe(task));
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
    return this.get(task.id);
  }

  async choices(cwd: string): Promise<TaskChoices> {
    const env = await this.#parts.core.environments.recent();
    const origin = await openOrigin(cwd, env);
    return {
      base: (await branchOf(origin)) ?? null,
      branches: await listBranches(origin),
      setUp: readSetUp(origin.root),
      pullRequestProblem: await findForge(origin, env).then(() => undefined, messageOf),
    };
  }

  /** The commands that the user has allowed in every task of a folder's project. With `forget`, that ends. */
  allowed(cwd: string, forget = false): string[] {
    const { tasks } = this.#parts.core.store;
    const commands = tasks.allowed(projectOf(cwd));
    if (forget) tasks.forgetAllowed(projectOf(cwd));
    return commands;
  }

  /** `leadId` is the session whose agent asks, if it is not the user. */
  async create(body: TaskBody, leadId?: string): Promise<TaskDetail> {
    const { core, lifecycle, board } = this.#parts;
    const alias = body.id === undefined ? undefined : `task ${leadId ?? ""} ${body.id}`;
    const once = async (): Promise<TaskRecord> =>
      board.find((alias && core.records.table.find(alias)?.id) ?? "") ?? createTask(this.#parts, body, leadId, alias);
    const task = await (alias ? lifecycle.inTurn(alias, once) : once());
    this.#supervisor.lookNow();
    return board.detail(task);
  }

  retry(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      const { core, board, sessions, workplaces } = this.#parts;
      const { state, alarm } = board.describe(task);
      if (state !== "failed" && state !== "stopped" && alarm !== "wedged")
        throw new CodeTapError(
          "conflict",
          `The task is ${state}, so there is nothing to retry. Send it a message instead.`,
        );
      const { adapter, provider } = core.records.get(task.id);
      const { found, env } = await findAgent(core, adapter, {
        cwd: task.worktree,
        caller: workplaces.callerEnvs.get(task.id),
      });
      // If its own provider cannot be put back, the task asks about that as it starts.
      await refuseIfSignedOut(found, (provider && (await core.providers.restore(found.adapter, provider, env))) ?? env);
      const isGone = !isFolder(task.worktree);
      const needsSetUp = isGone || (task.setUp !== undefined && task.setUp.result?.outcome !== "passed");
      const setUp = needsSetUp ? setUpOf(isFolder(task.origin) ? task.origin : task.repository) : task.setUp;
      if (needsSetUp || alarm === "wedged") await sessions.close(task.id);
      this.#requeue(task, { setUp, ...(isGone && { conflicts: undefined }) });
    });
  }

  stop(id: string, by: Actor): Promise<TaskDetail> {
    return this.#change(id, (task, cancelJob) => this.#halt(task, cancelJob, by));
  }

  check(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      refuseIfAtWork(this.#parts, task);
      if (!task.hasStarted) throw new CodeTapError("conflict", "The task's worker has not started yet. Retry it.");
      if (!task.criteria.some(({ command }) => command))
        throw new CodeTapError("conflict", "The task has no command to check it with. Look at its diff and report.");
      this.#parts.board.move(task, "checking", { afterTurn: false });
    });
  }

  land(id: string, body: LandBody): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      refuseIfNotLandable(this.#parts, task, body);
      await this.#withQueuePaused(task, () => land(this.#parts, task, body));
    });
  }

  resolve(id: string): Promise<TaskDetail> {
    return this.#change(id, async (task) => {
      const errand = await this.#withQueuePaused(task, () => handOver(this.#parts, task));
      if (errand) this.#requeue(task, { errand });
      else this.#parts.board.move(task, "checking", { afterTurn: false, obstacle: undefined });
    });
  }

  unsaved(id: string): Promise<Unsaved> {
    return unsavedWork(this.#parts, this.#parts.board.get(id));
  }

  async remove(id: string, by: Actor, discard = false): Promise<void> {
    if (discard && by === "lead") throw new CodeTapError("forbidden", "Only the user can discard work. Ask them to.");
    await this.#change(id, async (task, cancelJob) => {
      refuseIfBuiltOn(this.#parts, task);
      // Before, so that a refusal does not disturb the worker; and after, for what it wrote meanwhile.
      if (!discard) await refuseIfUnsaved(this.#parts, task);
      await this.#halt(task, cancelJob, by);
      if (!discard) await refuseIfUnsaved(this.#parts, task);
      await removeTask(this.#parts, task, discard);
    });
  }

  async #change(
    id: string,
    work: (task: TaskRecord, cancelJob: () => Promise<void>) => Promise<void>,
  ): Promise<TaskDetail> {
    const { board, workplaces } = this.#parts;
    const task = board.get(id);
    if (task.phase === "creating") await workplaces.inTurn(task.repository, async () => undefined);
    await this.#supervisor.take(task, (cancelJob) => work(task, cancelJob));
    return board.detail(task);
  }

  async #halt(task: TaskRecord, cancelJob: () => Promise<void>, by: Actor): Promise<void> {
    const { board, sessions, lifecycle } = this.#parts;
    await cancelJob();
    if (!isOutcome(task.phase))
      board.move(task, "stopped", { reason: "It was stopped. Retry to go on.", isCutOff: true });
    this.#supervisor.withdrawQuestions(task);
    this.#parts.core.providers.withdraw(task.id);
    if (by === "lead") this.#supervisor.news.omit(task);
    else this.#supervisor.news.look(task);
    if (lifecycle.get(task.id)) await sessions.close(task.id);
  }

  #requeue(task: TaskRecord, patch: Partial<TaskRecord>): void {
    const { board, core } = this.#parts;
    for (const message of core.outbox.unsettled(task.id))
      if (message.id.startsWith(OWN_MESSAGE)) core.outbox.update(message, { state: "cancelled", reason: undefined });
    board.move(task, "queued", { attempt: task.attempt + 1, returns: 0, obstacle: undefined, ...patch });
  }

  /** A message must not set the worker going while its work is being committed. */
  async #withQueuePaused<T>(task: TaskRecord, work: () => Promise<T>): Promise<T> {
    const { core, lifecycle } = this.#parts;
    core.outbox.pauses.set(task.id, "Waiting for the task to land");
    try {
      return await work();
    } finally {
      core.outbox.pauses.delete(task.id);
      lifecycle.get(task.id)?.courier.pump();
    }
  }

  /** The steps that a caller began. The supervisor takes up the others by itself. */
  async #finishCutOff(task: TaskRecord): Promise<void> {
    const { board, workplaces } = this.#parts;
    const { landing } = task;
    if (landing) return this.#withQueuePaused(task, () => land(this.#parts, task, landing));
    if (task.phase === "removing") return removeTask(this.#parts, task, task.discard === true);
    try {
      const tree = await workplaces.open(task);
      await workplaces.inTurn(task.repository, () => tree.checkOut());
      board.move(task, "queued");
    } catch (error) {
      board.move(task, "failed", { reason: messageOf(error) });
    }
  }
}

function projectOf(cwd: string): string {
  return locate(realFolder(cwd)).project.path;
}
