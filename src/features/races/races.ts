import { randomUUID } from "node:crypto";
import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { realFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import { digestOf } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { byRank } from "../../protocol/race-text.ts";
import type { Entrant, KeepBody, Kept, Race, RaceBody, StartedRace, Wins } from "../../protocol/race.ts";
import type { Task, TaskBody } from "../../protocol/task.ts";
import type { Reviews } from "../reviews/reviews.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { WinTable } from "./table.ts";

export interface RaceParts {
  core: CoreApi;
  tasks: Tasks;
  reviews: Pick<Reviews, "of">;
  /** Turns the agent `auto` into a real one. */
  resolve(body: TaskBody): TaskBody;
}

/** What these agents have used in a folder since a time, if they have saved any count. */
export type CountTokens = (folder: string, since: number, adapters: string[]) => number | undefined;

/** Several tasks with one brief. A race is only the id that its tasks share. */
export class Races {
  readonly #parts: RaceParts;
  readonly #wins: WinTable;

  constructor(parts: RaceParts) {
    this.#parts = parts;
    this.#wins = new WinTable(parts.core.db);
    parts.core.hub.subscribe((change) => change.type === "task" && this.#noteWin(change.task));
  }

  /** An entrant that cannot start stops no other. `leadId` is the session whose agent asks, if it is not the user. */
  async start({ entrants, ...shared }: RaceBody, leadId?: string): Promise<StartedRace> {
    const { core, tasks } = this.#parts;
    const bodies = entrants.map((entrant, index) =>
      this.#parts.resolve({ ...shared, ...entrant, id: shared.id && `${shared.id} ${index}` }),
    );
    // A misspelt name is a mistake in the call, and no entrant's failure.
    for (const { adapter } of bodies) if (adapter !== undefined) core.agents.adapter(adapter);
    const raceId = shared.id ? digestOf(`${leadId} ${shared.id}`).slice(0, 32) : randomUUID();
    const race: StartedRace = { raceId, tasks: [], skipped: [] };
    const errors: unknown[] = [];
    for (const body of bodies) {
      try {
        race.tasks.push(await tasks.create(body, leadId, raceId));
      } catch (error) {
        errors.push(error);
        race.skipped.push({ adapter: body.adapter, model: body.model, reason: messageOf(error) });
      }
    }
    if (race.tasks.length === 0) throw errors[0];
    return race;
  }

  /** By its id, by one of its tasks', or by the start of either. `check` throws for a task that the caller may not see. */
  get(id: string, count: CountTokens, check: (taskId: string) => unknown): Race {
    const { tasks } = this.#parts;
    const named = tasks.list().find(({ raceId }) => id !== "" && raceId?.startsWith(id)) ?? this.#task(id);
    check(named.taskId);
    const { raceId, all } = this.#raceOf(named);
    for (const { taskId } of all) check(taskId);
    return { raceId, title: named.title, tasks: all.map((task) => this.#entrant(task, count)) };
  }

  /** It can be called again after any failure, and then does what is left. */
  async keep(id: string, { discard, seen, ...landing }: KeepBody): Promise<Kept> {
    const { core, tasks } = this.#parts;
    const { taskId } = tasks.get(id);
    // Two that are kept at once would each remove the other.
    return core.locks.withLock(`race ${this.#raceOf(tasks.get(taskId)).raceId}`, async () => {
      const others = this.#raceOf(tasks.get(taskId)).all.filter((one) => one.taskId !== taskId);
      if (discard && seen) await this.#refuseIfChanged(others, seen);
      const isDelivered = ["landed", "proposed"].includes(tasks.get(taskId).state);
      if (!isDelivered) refuseIfWon(others, taskId);
      const kept: Kept = {
        task: isDelivered ? tasks.get(taskId) : await tasks.land(taskId, landing),
        removed: [],
        left: [],
      };
      for (const other of others) {
        const query = { discard, seen: seen?.[other.taskId] };
        const reason = discard
          ? await tasks.remove(other.taskId, "user", query).then(() => undefined, messageOf)
          : undefined;
        if (discard && reason === undefined) kept.removed.push(other.taskId);
        else
          kept.left.push({
            task: tasks.get(other.taskId),
            reason,
            unsaved: await tasks.unsaved(other.taskId).catch(() => undefined),
          });
      }
      if (!discard) return kept;
      const stays = await tasks.clear(taskId).then(() => undefined, messageOf);
      return { ...kept, task: tasks.get(taskId), stays };
    });
  }

  winsIn(cwd: string): Wins {
    return this.#wins.of(locate(realFolder(cwd)).project.path);
  }

  #task(id: string): Task {
    try {
      return this.#parts.tasks.get(id);
    } catch (error) {
      if (!(error instanceof CodeTapError) || error.code !== "not_found") throw error;
      throw new CodeTapError("not_found", `There is no race "${id}". Its tasks may have been removed.`);
    }
  }

  #raceOf({ raceId, taskId }: Task): { raceId: string; all: Task[] } {
    if (raceId === undefined)
      throw new CodeTapError(
        "bad_request",
        `That task is in no race. To land it: codetap task land ${taskId.slice(0, 8)}`,
      );
    return {
      raceId,
      all: this.#parts.tasks
        .list()
        .filter((one) => one.raceId === raceId)
        .toSorted(byRank),
    };
  }

  #entrant({ taskId, worktree, createdAt, adapter }: Task, count: CountTokens): Entrant {
    const { core, tasks, reviews } = this.#parts;
    const session = core.records.table.find(taskId);
    const turns = session ? core.turns.of(taskId) : [];
    const adapters = [adapter, ...(session?.moves ?? []).map(({ from }) => from.adapter)];
    return {
      ...tasks.get(taskId),
      workMs: turns.reduce((sum, { startedAt, endedAt = core.clock.now() }) => sum + endedAt - startedAt, 0),
      tokens: count(worktree, createdAt, adapters),
      review: session && reviews.of(taskId).at(-1),
    };
  }

  async #refuseIfChanged(others: Task[], seen: Record<string, string>): Promise<void> {
    for (const { taskId } of others)
      if ((await this.#parts.tasks.unsaved(taskId)).fingerprint !== seen[taskId])
        throw new CodeTapError(
          "conflict",
          "Nothing happened, because the work of another task has changed since you looked. Look at it again.",
        );
  }

  #noteWin(task: Task): void {
    const { raceId, state } = task;
    if (raceId && (state === "landed" || state === "proposed")) ignoreDiskFull(() => this.#wins.add(raceId, task));
  }
}

/** The base would get the same change twice. */
function refuseIfWon(others: Task[], taskId: string): void {
  const winner = others.find(({ state }) => state === "landed")?.taskId.slice(0, 8);
  if (winner)
    throw new CodeTapError(
      "conflict",
      `Task ${winner} of this race has landed already. Keep that one to remove the others. To land this one as well: codetap task land ${taskId.slice(0, 8)}`,
    );
}
