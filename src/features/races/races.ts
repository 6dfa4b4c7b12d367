import { randomUUID } from "node:crypto";
import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { realFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import { digestOf } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Entrant, Race, RaceBody, StartedRace, Wins } from "../../protocol/race.ts";
import type { Task, TaskBody } from "../../protocol/task.ts";
import type { Reviews } from "../reviews/reviews.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { hasWon, raceOf } from "./entrants.ts";
import { Keeps } from "./keeps.ts";
import { WinTable } from "./table.ts";

export interface RaceParts {
  core: CoreApi;
  tasks: Tasks;
  reviews: Pick<Reviews, "of">;
  /** Turns the agent `auto` into a real one. */
  resolve(body: TaskBody): TaskBody;
}

/** What these agents have used in a folder since a time, but for the conversations in `except`. */
export type CountTokens = (folder: string, since: number, adapters: string[], except: string[]) => number | undefined;

/** Several tasks with one brief. A race is only the id that its tasks share. */
export class Races {
  readonly keeps: Keeps;
  readonly #parts: RaceParts;
  readonly #wins: WinTable;

  constructor(parts: RaceParts) {
    this.#parts = parts;
    this.keeps = new Keeps(parts.core, parts.tasks);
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
    const { raceId, all } = raceOf(tasks, named);
    for (const { taskId } of all) check(taskId);
    return { raceId, title: named.title, tasks: all.map((task) => this.#entrant(task, count)) };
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

  #entrant({ taskId, worktree, createdAt, adapter }: Task, count: CountTokens): Entrant {
    const { core, tasks, reviews } = this.#parts;
    const session = core.records.table.find(taskId);
    const turns = session ? core.turns.of(taskId) : [];
    const adapters = [adapter, ...(session?.moves ?? []).map(({ from }) => from.adapter)];
    const all = session ? reviews.of(taskId) : [];
    // A reviewer works in the same folder, and may be the same agent.
    const reviewers = all.flatMap(({ sessionId }) => core.records.table.find(sessionId)?.conversationId ?? []);
    return {
      ...tasks.get(taskId),
      workMs: turns.reduce((sum, { startedAt, endedAt = core.clock.now() }) => sum + endedAt - startedAt, 0),
      tokens: count(worktree, createdAt, adapters, reviewers),
      review: all.at(-1),
    };
  }

  #noteWin(task: Task): void {
    const { raceId } = task;
    if (raceId && hasWon(task)) ignoreDiskFull(() => this.#wins.add(raceId, task));
  }
}
