import type { CoreApi, Wait } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { locate, workTreesOf } from "../../platform/git.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import type { Task, TaskDetail } from "../../protocol/task.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import { describeTask } from "./describe.ts";
import { isOutcome, type Phase, TRANSITIONS } from "./phases.ts";
import type { TaskRecord, TaskTable } from "./table.ts";

const HOLD = "task";

/** Every task. A change reaches memory, and is told, only once it is stored. */
export class Board {
  /** What CodeTap itself is doing for a task. */
  readonly steps = new Map<string, Task["step"]>();
  readonly table: TaskTable;
  readonly #core: CoreApi;
  readonly #pullRequests: Pick<PullRequests, "summary">;
  readonly #tasks = new Map<string, TaskRecord>();
  readonly #published = new Map<string, string>();
  readonly #listeners: ((task: TaskRecord) => void)[] = [];

  constructor(core: CoreApi, table: TaskTable, pullRequests: Pick<PullRequests, "summary">) {
    this.#core = core;
    this.#pullRequests = pullRequests;
    this.table = table;
    for (const task of table.all()) {
      // In 0.1.0 each worktree of a bare repository was a project of its own.
      const { path } = locate(task.repository).project;
      if (workTreesOf(path).includes(task.repository)) task.repository = path;
      this.#tasks.set(task.id, task);
      ignoreDiskFull(() => this.#hold(task));
    }
  }

  /** Oldest first. */
  all(): TaskRecord[] {
    return [...this.#tasks.values()].toSorted((a, b) => a.createdAt - b.createdAt);
  }

  find(id: string): TaskRecord | undefined {
    return this.#tasks.get(id);
  }

  /** The tasks of its race, itself among them. One that is in no race stands alone. */
  raceOf(task: TaskRecord): TaskRecord[] {
    return task.raceId === undefined ? [task] : this.all().filter(({ raceId }) => raceId === task.raceId);
  }

  /** Finds a task by its id, or by the start of its id. */
  get(id: string): TaskRecord {
    const [task, ...others] = this.all().filter((one) => id !== "" && one.id.startsWith(id));
    if (!task) throw new CodeTapError("not_found", `There is no task "${id}". \`codetap task list\` lists them.`);
    if (others.length === 0) return task;
    throw new CodeTapError("bad_request", `"${id}" starts more than one task's id. Give more of it.`);
  }

  /** `listener` hears of each task that was added, changed its phase or was removed. */
  onMove(listener: (task: TaskRecord) => void): void {
    this.#listeners.push(listener);
  }

  add(task: TaskRecord): void {
    this.#store(task, () => {
      this.#tasks.set(task.id, task);
      this.#moved(task);
    });
  }

  update(task: TaskRecord, patch: Partial<TaskRecord>): void {
    if (this.find(task.id)) this.#store({ ...task, ...patch }, () => this.publish(Object.assign(task, patch)));
  }

  move(task: TaskRecord, phase: Phase, more: Partial<TaskRecord> = {}): void {
    if (!this.find(task.id)) return;
    if (!TRANSITIONS[task.phase].includes(phase)) throw new Error(`A task cannot go from ${task.phase} to ${phase}`);
    const phaseSince = Math.max(this.#core.clock.now(), task.phaseSince + 1);
    const patch = { phase, phaseSince, reason: undefined, alarm: undefined, ...more };
    this.#store({ ...task, ...patch }, () => this.#moved(Object.assign(task, patch)));
  }

  /** For a task that stops with its worker's turn unfinished, so that this turn is never judged. */
  cutOff(task: TaskRecord, phase: "stopped" | "failed" | "queued", more: Partial<TaskRecord>): void {
    this.move(task, phase, { judgedUpTo: this.#core.clock.now(), ...more });
  }

  /** Says what CodeTap is doing for the task. With no text, it is doing nothing. */
  setStep(task: TaskRecord, text?: string): void {
    if (this.steps.get(task.id)?.text === text) return;
    this.steps.set(task.id, text === undefined ? undefined : { text, since: this.#core.clock.now() });
    this.publish(task);
  }

  remove(task: TaskRecord): void {
    const { id } = task;
    this.#core.db.transaction(() => {
      this.table.remove(id);
      this.#core.queue.release(id, HOLD);
    });
    for (const map of [this.#tasks, this.#published, this.steps]) map.delete(id);
    this.#core.hub.publish({ type: "task.removed", taskId: id, sessionId: id });
    for (const listener of this.#listeners) listener(task);
  }

  describe(task: TaskRecord): Task {
    const { id } = task;
    const live = this.#core.lifecycle.get(id);
    const session = live?.record ?? this.#core.records.table.find(id);
    const request = this.requestOf(id);
    const hasMessage = live !== undefined && this.#core.outbox.hasPending(id);
    const url = task.landed?.url;
    return describeTask(task, {
      session,
      live,
      request,
      pause: this.pauseOf(task),
      hasMessage,
      hasHeld: this.#core.outbox.hasHeld(id),
      pullRequest: url ? this.#pullRequests.summary({ sessionId: id, url }) : undefined,
      step: this.steps.get(id),
      now: this.#core.clock.now(),
    });
  }

  /**
   * The request that has waited longest. An agent may go on beside a question, but is not done until that is answered.
   */
  requestOf(id: string): OpenRequest | undefined {
    return this.#core.inbox.list().find(({ sessionId, isOptional }) => sessionId === id && !isOptional);
  }

  /** The wait of a worker that a plan's limit has stopped, until it is sent on or works again. */
  pauseOf({ id, phase }: TaskRecord): Wait | undefined {
    const wait = phase === "working" ? this.#core.resets.of(id) : undefined;
    return wait?.stage === "going" || (wait && this.#core.lifecycle.get(id)?.isAtWork) ? undefined : wait;
  }

  detail(task: TaskRecord): TaskDetail {
    const { brief, criteria, setUp, report, announcement } = task;
    return { ...this.describe(task), brief, criteria, setUp, report, announcement };
  }

  /** Tells clients, if anything is new to them. */
  publish(task: TaskRecord): void {
    if (!this.find(task.id)) return;
    const described = this.describe(task);
    const { state, since } = described;
    // The state follows from what is stored, so a full disk loses only the time at which it began.
    if (task.shown?.state !== state)
      ignoreDiskFull(() => this.table.save(Object.assign(task, { shown: { state, since } })));
    const text = JSON.stringify(described);
    if (this.#published.get(task.id) === text) return;
    this.#published.set(task.id, text);
    this.#core.hub.publish({ type: "task", task: described });
  }

  #store(task: TaskRecord, stored: () => void): void {
    const { db } = this.#core;
    db.transaction(() => {
      this.table.save(task);
      db.afterCommit(stored);
      this.#hold(task);
    });
  }

  #moved(task: TaskRecord): void {
    this.steps.delete(task.id);
    this.publish(task);
    for (const listener of this.#listeners) listener(task);
  }

  /** A message or a resume must not start a worker before its approvals, its place in the queue and its set-up. */
  #hold({ id, phase, hasStarted }: TaskRecord): void {
    const { queue, records } = this.#core;
    const mayWork = phase === "working" || phase === "checking" || (isOutcome(phase) && hasStarted);
    if (mayWork || records.table.find(id)?.id !== id) return queue.release(id, HOLD);
    const reason = isOutcome(phase) ? "Waiting for the task to be retried" : "Waiting for the task to start";
    queue.hold(id, { owner: HOLD, reason, outlastsAgent: true, keepsClosed: true });
  }
}
