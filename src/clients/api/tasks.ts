import type { KeepBody, RaceBody } from "../../protocol/race.ts";
import type { LandBody, RemoveQuery, TaskBody } from "../../protocol/task.ts";
import type { Call } from "./call.ts";

export type TasksApi = ReturnType<typeof tasksApi>;

/** Supervised sessions, each in a git worktree of its own. A unique start of a task's id is enough. */
export const tasksApi = (call: Call) => ({
  /** It answers once the worktree is there; the worker starts after that. */
  create: (body: TaskBody) => call("POST /api/tasks", { body }),
  /** Newest first; with `cwd`, of that folder's project. */
  list: (cwd?: string) => call("GET /api/tasks", { query: { cwd } }),
  /** It throws why no task can start there, such as for a repository with no commit. */
  choices: (cwd: string) => call("GET /api/task-choices", { query: { cwd } }),
  /** The commands that the user has allowed in every task of a folder's project. With `forget`, that ends. */
  allowed: (cwd: string, options: { forget?: boolean } = {}) =>
    call(options.forget ? "DELETE /api/task-commands" : "GET /api/task-commands", { query: { cwd } }),
  /** With `wait`, it answers when the task is no longer queued, working or checking, or after so many seconds. */
  get: (id: string, wait?: number) => call("GET /api/tasks/:id", { params: { id }, query: { wait } }),
  /** Goes on with a task that has failed, was stopped or is wedged, in the same worktree and conversation. */
  retry: (id: string) => call("POST /api/tasks/:id/retry", { params: { id } }),
  /** Ends its worker and commands. The worktree stays. */
  stop: (id: string) => call("POST /api/tasks/:id/stop", { params: { id } }),
  /** Starts the checks again. A failure does not go to the worker. */
  check: (id: string) => call("POST /api/tasks/:id/check", { params: { id } }),
  /** A refusal leaves its `obstacle` on the task. A failed or stopped task throws `needs_consent` without `force`. */
  land: (id: string, body: LandBody = {}) => call("POST /api/tasks/:id/land", { params: { id }, body }),
  /** Merges the base into the worktree, and asks the worker to resolve the conflicts. */
  resolve: (id: string) => call("POST /api/tasks/:id/resolve", { params: { id } }),
  unsaved: (id: string) => call("GET /api/tasks/:id/unsaved", { params: { id } }),
  /** With unsaved work it throws `needs_consent`, unless that is discarded. */
  remove: (id: string, query?: RemoveQuery) => call("DELETE /api/tasks/:id", { params: { id }, query }),
  dev: (id: string) => call("GET /api/tasks/:id/dev", { params: { id } }),
  startDev: (id: string) => call("POST /api/tasks/:id/dev", { params: { id } }),
  stopDev: (id: string) => call("DELETE /api/tasks/:id/dev", { params: { id } }),
  /** One task for each entrant. Those that cannot start are `skipped`. */
  race: (body: RaceBody) => call("POST /api/races", { body }),
  /** By the race's id, or by one of its tasks'. */
  compare: (id: string) => call("GET /api/races/:id", { params: { id } }),
  /** Lands it. Without `discard`, the others of its race are only listed. */
  keep: (id: string, body: KeepBody = {}) => call("POST /api/tasks/:id/keep", { params: { id }, body }),
  wins: (cwd: string) => call("GET /api/race-wins", { query: { cwd } }),
});
