import { resolve } from "node:path";
import { launchEnv } from "../../platform/home.ts";
import type { KeepBody, Kept, Race, RaceBody, StartedRace } from "../../protocol/race.ts";
import type { LandBody, Task, TaskBody, TaskDetail } from "../../protocol/task.ts";
import { taskOutcome } from "../api/task-outcome.ts";
import type { TasksApi } from "../api/tasks.ts";

/** Supervised sessions, each in a git worktree of its own. A task's id is its session's too. */
export interface Tasks {
  /** Resolves once the worktree is there. `cwd` and `env` default to this process's. */
  start(options: Partial<TaskBody>): Promise<TaskDetail>;
  /** Newest first; with `cwd`, of that folder's project. */
  list(cwd?: string): Promise<Task[]>;
  get(id: string): Promise<TaskDetail>;
  /** Resolves when the task has finished or waits on the user. */
  wait(id: string): Promise<TaskDetail>;
  retry(id: string): Promise<TaskDetail>;
  stop(id: string): Promise<TaskDetail>;
  /** After a refusal, the task's `obstacle` says what was in the way. */
  land(id: string, options?: LandBody): Promise<TaskDetail>;
  /** Hands the conflict of the last landing to the worker. */
  resolve(id: string): Promise<TaskDetail>;
  /** With unsaved work it throws `needs_consent`, unless that is discarded. */
  remove(id: string, options?: { discard?: boolean }): Promise<void>;
  /** Gives one brief to several agents or models, each in a task of its own. */
  race(options: Partial<RaceBody> & Pick<RaceBody, "entrants">): Promise<StartedRace>;
  /** The tasks of a race, best first. */
  compare(id: string): Promise<Race>;
  /** Lands one task of a race. With `discard` it removes the others, and without that it lists their work. */
  keep(id: string, options?: KeepBody): Promise<Kept>;
}

export function tasksOf(api: TasksApi): Tasks {
  return {
    start: ({ cwd = ".", env = launchEnv(), ...rest }) => api.create({ ...rest, cwd: resolve(cwd), env }),
    list: (cwd) => api.list(cwd && resolve(cwd)),
    get: (id) => api.get(id),
    wait: (id) => taskOutcome(api, id),
    retry: (id) => api.retry(id),
    stop: (id) => api.stop(id),
    land: (id, options) => api.land(id, options),
    resolve: (id) => api.resolve(id),
    race: ({ cwd = ".", env = launchEnv(), ...rest }) => api.race({ ...rest, cwd: resolve(cwd), env }),
    compare: (id) => api.compare(id),
    keep: (id, options) => api.keep(id, options),
    async remove(id, options) {
      await api.remove(id, options);
    },
  };
}
