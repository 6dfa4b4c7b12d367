import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { KeepBody, Kept } from "../../protocol/race.ts";
import type { Task } from "../../protocol/task.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { hasWon, raceOf } from "./entrants.ts";
import { KeepTable, type Seen } from "./table.ts";

/**
 * Lands one task of a race and removes the others. The request is stored first, so the next daemon does what is left.
 */
export class Keeps {
  readonly #core: CoreApi;
  readonly #tasks: Tasks;
  readonly #table: KeepTable;
  #isStopped = false;

  constructor(core: CoreApi, tasks: Tasks) {
    this.#core = core;
    this.#tasks = tasks;
    this.#table = new KeepTable(core.db);
  }

  /** Call it after the tasks have taken up their own landings and removals. */
  start(): void {
    for (const { taskId, seen } of this.#table.all())
      this.#finish(taskId, seen).catch((err: unknown) => this.#core.log.info({ err }, "Could not finish a race"));
  }

  stop(): void {
    this.#isStopped = true;
  }

  /** It can be called again after any failure, and then does what is left. */
  async keep(id: string, { discard, seen, ...landing }: KeepBody): Promise<Kept> {
    const tasks = this.#tasks;
    const { taskId } = tasks.get(id);
    return this.#withRace(taskId, async () => {
      const others = this.#othersOf(taskId);
      const now = discard ? await this.#fingerprintsOf(others) : {};
      if (discard && seen && others.some((other) => now[other.taskId] !== seen[other.taskId]))
        throw new CodeTapError(
          "conflict",
          "Nothing happened, because the work of another task has changed since you looked. Look at it again.",
        );
      const isDelivered = hasWon(tasks.get(taskId));
      if (!isDelivered) refuseIfLanded(others, taskId);
      if (discard) this.#table.save(taskId, now);
      if (!isDelivered) await tasks.land(taskId, landing);
      if (discard) return this.#removeOthers(taskId, seen);
      return { task: tasks.get(taskId), removed: [], left: await Promise.all(others.map((one) => this.#left(one))) };
    });
  }

  /** It removes only the work that was there when the user asked. If the landing was refused, nothing is removed. */
  async #finish(taskId: string, seen: Seen): Promise<void> {
    const tasks = this.#tasks;
    if (!tasks.has(taskId)) return this.#table.remove(taskId);
    await this.#withRace(taskId, async () => {
      // These calls wait for the landing or the removal that a task has taken up.
      await Promise.allSettled([taskId, ...Object.keys(seen)].map((id) => tasks.aside(id, async () => undefined)));
      if (hasWon(tasks.get(taskId))) await this.#removeOthers(taskId, seen);
    });
  }

  async #removeOthers(taskId: string, seen: Seen | undefined): Promise<Kept> {
    const tasks = this.#tasks;
    const kept: Omit<Kept, "task"> = { removed: [], left: [] };
    for (const other of this.#othersOf(taskId)) {
      const query = { discard: true, seen: seen && (seen[other.taskId] ?? "") };
      const reason = await tasks.remove(other.taskId, "user", query).then(() => undefined, messageOf);
      if (reason === undefined) kept.removed.push(other.taskId);
      else kept.left.push(await this.#left(other, reason));
    }
    const stays = await tasks.clear(taskId).then(() => undefined, messageOf);
    return { ...kept, task: tasks.get(taskId), stays };
  }

  /** It locks the race, since two tasks that are kept at once would each remove the other. */
  #withRace<T>(taskId: string, work: () => Promise<T>): Promise<T> {
    const { raceId } = raceOf(this.#tasks, this.#tasks.get(taskId));
    return this.#core.locks.withLock(`race ${raceId}`, () =>
      work().finally(() => this.#isStopped || ignoreDiskFull(() => this.#table.remove(taskId))),
    );
  }

  #othersOf(taskId: string): Task[] {
    return raceOf(this.#tasks, this.#tasks.get(taskId)).all.filter((one) => one.taskId !== taskId);
  }

  async #left({ taskId }: Task, reason?: string): Promise<Kept["left"][number]> {
    return { task: this.#tasks.get(taskId), reason, unsaved: await this.#tasks.unsaved(taskId).catch(() => undefined) };
  }

  /** A task whose work cannot be listed has no fingerprint. */
  async #fingerprintsOf(tasks: Task[]): Promise<Seen> {
    const seen: Seen = {};
    for (const { taskId } of tasks) {
      const unsaved = await this.#tasks.unsaved(taskId).catch(() => undefined);
      if (unsaved) seen[taskId] = unsaved.fingerprint;
    }
    return seen;
  }
}

/** A second landing would give the base the same change twice. */
function refuseIfLanded(others: Task[], taskId: string): void {
  const winner = others.find(({ state }) => state === "landed")?.taskId.slice(0, 8);
  if (winner)
    throw new CodeTapError(
      "conflict",
      `Task ${winner} of this race has landed already. Keep that one to remove the others. To land this one as well: codetap task land ${taskId.slice(0, 8)}`,
    );
}
