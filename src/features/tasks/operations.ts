import { Alarm } from "../../platform/async.ts";
import { FULL_DISK_RETRY_MS, isDiskFull } from "../../platform/disk.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { RemoveQuery, TaskDetail } from "../../protocol/task.ts";
import { DAEMON_STOPS, land } from "./landing.ts";
import type { Parts } from "./parts.ts";
import { isFixDue, isOutcome } from "./phases.ts";
import { othersIn, refuseIfBuiltOn, refuseIfUnsaved, removeTask, tearDown } from "./removal.ts";
import { noteCheckout } from "./set-up.ts";
import { Supervisor } from "./supervisor.ts";
import type { TaskRecord } from "./table.ts";
import { hasFailed } from "./texts.ts";

export type Actor = "user" | "lead";

const LANDING = "landing";

/** The steps that take a task out of its supervisor's hands, such as a landing. One that was cut off is finished later. */
export class Operations {
  readonly supervisor: Supervisor;
  readonly #parts: Parts;
  /** Finishes the landings and removals that found the disk full. */
  readonly #retry: Alarm;
  /** The tasks whose fix is on its way to their pull request. */
  readonly #pushing = new Set<string>();
  readonly #beforeRemoval: ((sessionId: string) => Promise<void>)[] = [];
  readonly #aborts = new Map<string, AbortController>();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.supervisor = new Supervisor(parts, (task) => this.#pushFix(task));
    this.#retry = new Alarm(
      () => this.#finishAll((task) => task.phase === "removing" || isFixDue(task)),
      parts.core.clock,
    );
  }

  start(): void {
    this.#finishAll(({ phase }) => phase === "creating" || phase === "removing");
    // The supervisor starts a moment later, once those tasks have been taken.
    setImmediate(() => this.supervisor.start());
  }

  release(): Promise<void> {
    this.#retry.stop();
    for (const abort of this.#aborts.values()) abort.abort(DAEMON_STOPS);
    return this.supervisor.stop();
  }

  beforeRemoval(work: (sessionId: string) => Promise<void>): void {
    this.#beforeRemoval.push(work);
  }

  /** Ends the commands of a landing or a teardown. */
  abort({ id }: TaskRecord): void {
    this.#aborts.get(id)?.abort(new CodeTapError("cancelled", "It was stopped, so nothing changed."));
  }

  /** Runs `work` while nothing else moves the task, and gives the task as it is then. */
  async change(
    id: string,
    work: (task: TaskRecord, cancelJob: () => Promise<void>) => Promise<void>,
  ): Promise<TaskDetail> {
    const { board, worktrees } = this.#parts;
    const task = board.get(id);
    if (task.phase === "creating") await worktrees.withLock(task.repository, async () => undefined);
    await this.take(task, (cancelJob) => work(task, cancelJob));
    return board.detail(task);
  }

  take(task: TaskRecord, work: (cancelJob: () => Promise<void>) => Promise<void>): Promise<void> {
    return this.supervisor.take(task, work).catch((error: unknown) => {
      if (isDiskFull(error)) this.#retry.set(FULL_DISK_RETRY_MS);
      throw error;
    });
  }

  /** For the user's own changes to a session's files, such as a restore. If it is a task, its checks then run again. */
  async withFiles<T>(sessionId: string, write: () => Promise<T>): Promise<T> {
    const { board } = this.#parts;
    const task = board.find(sessionId);
    if (!task) return write();
    if (task.landing) throw new CodeTapError("conflict", "The task is landing. Wait for that, or stop it.");
    // A turn that has just ended is judged first.
    this.supervisor.lookNow();
    return this.supervisor.take(task, async (cancelJob) => {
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

  /** Ends all that runs in the task's worktree, unless work would be lost with that. */
  async vacate(task: TaskRecord, cancelJob: () => Promise<void>, by: Actor, query: RemoveQuery): Promise<void> {
    refuseIfBuiltOn(this.#parts, task);
    // Check first: if the removal is refused, the worker keeps running. Then check for what it wrote meanwhile.
    await refuseIfUnsaved(this.#parts, task, query);
    const others = othersIn(this.#parts, task);
    // Do this while the worker still runs, since its servers are found through its process.
    await Promise.all([task.id, ...others].flatMap((id) => this.#beforeRemoval.map((work) => work(id))));
    await this.halt(task, cancelJob, by);
    await Promise.all(others.map((other) => this.#parts.core.sessions.close(other)));
    await refuseIfUnsaved(this.#parts, task, query);
    await this.#abortable(task, (signal) => tearDown(this.#parts, task, signal));
  }

  async halt(task: TaskRecord, cancelJob: () => Promise<void>, by: Actor): Promise<void> {
    const { board, core } = this.#parts;
    await cancelJob();
    core.resets.giveUp(task.id);
    if (!isOutcome(task.phase)) board.cutOff(task, "stopped", { reason: "It was stopped. Retry to go on." });
    this.supervisor.withdrawQuestions(task);
    core.providers.withdraw(task.id);
    if (by === "lead") this.supervisor.news.omit(task);
    else this.supervisor.news.look(task);
    if (core.lifecycle.isLaunched(task.id)) await core.sessions.close(task.id);
  }

  async land(task: TaskRecord, landing: NonNullable<TaskRecord["landing"]>): Promise<void> {
    await this.#abortable(task, (signal) => this.withQueueHeld(task, () => land(this.#parts, task, landing, signal)));
  }

  /** A refusal becomes the task's obstacle. */
  #pushFix(task: TaskRecord): void {
    if (this.#pushing.has(task.id)) return;
    this.#pushing.add(task.id);
    const push = async (): Promise<void> => (isFixDue(task) ? this.land(task, { how: "pull-request" }) : undefined);
    this.take(task, push)
      .finally(() => this.#pushing.delete(task.id))
      .catch((error: unknown) => this.#parts.core.log.info({ err: error }, "Could not push a task's fix"));
  }

  /** Runs work whose commands a stop can abort. The stop would otherwise have to wait for them. */
  async #abortable(task: TaskRecord, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const abort = new AbortController();
    this.#aborts.set(task.id, abort);
    await work(abort.signal).finally(() => this.#aborts.delete(task.id));
  }

  /** A message must not set the worker going while its work is being committed. */
  async withQueueHeld<T>(task: TaskRecord, work: () => Promise<T>): Promise<T> {
    const { queue } = this.#parts.core;
    queue.hold(task.id, { owner: LANDING, reason: "Waiting for the task to land" });
    try {
      return await work();
    } finally {
      if (!task.landing) queue.release(task.id, LANDING);
    }
  }

  /** Finishes every landing that was cut off, and the other steps that `isCutOff` names. */
  #finishAll(isCutOff: (task: TaskRecord) => boolean): void {
    const { board, core } = this.#parts;
    const held = core.queue.heldBy(LANDING);
    for (const task of board.all().filter((one) => one.landing ?? (isCutOff(one) || held.includes(one.id))))
      this.take(task, () => this.#finishCutOff(task)).catch((error: unknown) =>
        core.log.info({ err: error }, "Could not finish a task's step"),
      );
  }

  /** Finishes a step that a caller began. The supervisor takes up the others by itself. */
  async #finishCutOff(task: TaskRecord): Promise<void> {
    const { board, core, worktrees } = this.#parts;
    const { landing } = task;
    if (landing) return this.land(task, landing);
    if (task.phase === "removing") return removeTask(this.#parts, task, task.discard === true);
    if (task.phase !== "creating") return core.queue.release(task.id, LANDING);
    try {
      const tree = await worktrees.open(task);
      await worktrees.withLock(task.repository, () => tree.checkOut());
      await noteCheckout(this.#parts, task, tree);
      board.move(task, "queued");
    } catch (error) {
      board.move(task, "failed", { reason: messageOf(error) });
    }
  }
}
