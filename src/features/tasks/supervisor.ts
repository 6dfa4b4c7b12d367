import { Alarm } from "../../platform/async.ts";
import { FULL_DISK_RETRY_MS, ignoreDiskFull, isDiskFull } from "../../platform/disk.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { type Change, sessionOf } from "../../protocol/events.ts";
import { Approvals } from "./approvals.ts";
import { Jobs } from "./jobs.ts";
import { News } from "./news.ts";
import type { Parts } from "./parts.ts";
import { isOutcome } from "./phases.ts";
import { prepare } from "./preparation.ts";
import { prove, withoutResults } from "./proof.ts";
import { followProposal, followRemoved } from "./proposals.ts";
import type { TaskRecord } from "./table.ts";
import { LEADING, WorkerWatch } from "./worker-watch.ts";

/**
 * Moves tasks along. Each event only says which task to look at; what to do follows from its stored phase and its
 * session as they are now. So taking over from an earlier daemon is one more look.
 */
export class Supervisor {
  readonly news: News;
  readonly #parts: Parts;
  readonly #pushFix: (task: TaskRecord) => void;
  readonly #jobs = new Jobs();
  readonly #approvals: Approvals;
  readonly #workers: WorkerWatch;
  readonly #due = new Set<string>();
  /** Tasks that somebody is stopping, landing or removing. */
  readonly #taken = new Set<string>();
  /** Looks at every task again, after a step that found the disk full. */
  readonly #retry: Alarm;
  #unsubscribe: (() => void) | undefined;

  /** `pushFix` lands a task in the pull request that it has. */
  constructor(parts: Parts, pushFix: (task: TaskRecord) => void) {
    this.#parts = parts;
    this.#pushFix = pushFix;
    this.#retry = new Alarm(() => this.#lookAtAll(), parts.core.clock);
    this.news = new News(parts);
    this.#workers = new WorkerWatch(parts);
    this.#approvals = new Approvals(parts, () => this.lookNow());
    parts.core.resets.leaveTo({
      keeps: (id) => parts.board.find(id)?.phase === "working",
      due: (id) => this.#soon(id),
    });
    parts.board.onMove((task) => {
      this.#workers.forget(task);
      this.#soon(task.id);
      if (task.leadId !== undefined) this.#soon(task.leadId);
    });
  }

  /** Call it once the agents of an earlier daemon have been found again. */
  start(): void {
    this.#unsubscribe = this.#parts.core.hub.subscribe((change) => this.#hear(change));
    this.#lookAtAll();
  }

  /** Ends the running commands. Each task keeps its phase for the next daemon. */
  async stop(): Promise<void> {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    this.#retry.stop();
    this.#workers.stop();
    this.news.stop();
    await this.#jobs.cancelAll();
  }

  /** Runs `work` while nothing else moves the task. What CodeTap was doing for it goes on, unless `work` cancels it. */
  take<T>(task: TaskRecord, work: (cancelJob: () => Promise<void>) => Promise<T>): Promise<T> {
    const { core, board } = this.#parts;
    return core.locks.withLock(`task ${task.id}`, async () => {
      board.get(task.id);
      this.#taken.add(task.id);
      this.#workers.forget(task);
      try {
        return await work(() => this.#jobs.cancel(task.id));
      } finally {
        this.#taken.delete(task.id);
        this.#due.add(task.id);
        this.lookNow();
      }
    });
  }

  /** Takes a task's questions out of the inbox at once, if it no longer has them. */
  withdrawQuestions(task: TaskRecord): void {
    this.#approvals.sync(task);
  }

  lookNow(): void {
    const { board, core } = this.#parts;
    if (!this.#unsubscribe) return this.#due.clear();
    for (const id of this.#due) {
      this.#due.delete(id);
      const task = board.find(id);
      try {
        if (task && !this.#taken.has(id)) this.#look(task);
      } catch (error) {
        if (isDiskFull(error)) this.#retry.set(FULL_DISK_RETRY_MS);
        else core.log.error({ err: error, taskId: id }, "Could not supervise a task");
      }
    }
    if (!ignoreDiskFull(() => this.#admit())) this.#retry.set(FULL_DISK_RETRY_MS);
  }

  #lookAtAll(): void {
    for (const { id } of this.#parts.board.all()) this.#due.add(id);
    this.#lookAtRemoved();
    this.lookNow();
  }

  #lookAtRemoved(): void {
    if (!ignoreDiskFull(() => followRemoved(this.#parts))) this.#retry.set(FULL_DISK_RETRY_MS);
  }

  #hear(change: Change): void {
    if (change.type === "task.removed" || (change.type === "pull-request" && change.pullRequest.state === "merged"))
      this.#lookAtRemoved();
    const task = change.type === "task" ? undefined : this.#parts.board.find(sessionOf(change));
    if (!task) return;
    const isPrompt = "item" in change && change.item.kind === "user";
    if (change.type.startsWith("item.") && !this.#taken.has(task.id)) this.#workers.heard(task, isPrompt);
    if (change.type === "turn") this.#workers.heardTurn(task, change.turn);
    if (change.type !== "item.delta") this.#soon(task.id);
  }

  /** One change of a session comes as several events, and only the last leaves it consistent. */
  #soon(id: string): void {
    if (this.#due.size === 0) setImmediate(() => this.lookNow());
    this.#due.add(id);
  }

  #look(task: TaskRecord): void {
    const { board } = this.#parts;
    const { id, phase } = task;
    this.#approvals.sync(task);
    if (phase === "working") this.#workers.look(task);
    else if (phase === "preparing") this.#run(task, prepare);
    else if (phase === "checking" || isOutcome(phase)) {
      const hasGoneOn = this.#workers.newTurn(task) !== undefined;
      // Checks of a worktree that is changing prove nothing.
      if (hasGoneOn && this.#jobs.has(id)) void this.#jobs.cancel(id);
      else if (hasGoneOn)
        board.move(task, "working", { returns: 0, criteria: withoutResults(task), obstacle: undefined });
      else if (phase === "checking") this.#run(task, prove);
    }
    if (followProposal(this.#parts, task)) this.#pushFix(task);
    board.publish(task);
    this.news.look(task);
  }

  /** While there is room, lets the workers go on whose limit has ended, and then starts queued tasks, longest wait first. */
  #admit(): void {
    const { board, core } = this.#parts;
    const all = board.all();
    // A lead that kept its place while it waited could keep its own tasks out for ever.
    const running = all.filter(
      (task) =>
        ["preparing", "working", "checking"].includes(task.phase) &&
        board.steps.get(task.id)?.text !== LEADING &&
        !board.pauseOf(task),
    );
    const due = all.filter(({ id, phase }) => phase === "working" && !this.#taken.has(id) && core.resets.isDue(id));
    const queued = all.filter(({ id, phase }) => phase === "queued" && !this.#taken.has(id));
    const startable = queued
      .filter((task) => this.#approvals.sync(task))
      .toSorted((a, b) => a.phaseSince - b.phaseSince);
    for (const task of [...due, ...startable].slice(0, Math.max(0, core.config.tasks.limit - running.length))) {
      if (task.phase === "queued") board.move(task, "preparing");
      else core.resets.goOn(task.id);
    }
  }

  #run(task: TaskRecord, job: (parts: Parts, task: TaskRecord, signal: AbortSignal) => Promise<void>): void {
    const { board, core } = this.#parts;
    if (this.#jobs.has(task.id) || this.#retry.isSet) return;
    this.#jobs.start(
      task.id,
      (signal) => job(this.#parts, task, signal),
      (error) => {
        this.#soon(task.id);
        if (error === undefined) return;
        // A full disk says nothing about the work, so the step is taken again.
        if (isDiskFull(error)) return this.#retry.set(FULL_DISK_RETRY_MS);
        if (!(error instanceof CodeTapError)) core.log.error({ err: error, taskId: task.id }, "A task's step failed");
        if (!ignoreDiskFull(() => board.move(task, "failed", { reason: messageOf(error) })))
          this.#retry.set(FULL_DISK_RETRY_MS);
      },
    );
  }
}
