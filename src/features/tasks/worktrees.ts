import { join } from "node:path";
import type { CoreApi } from "../../core/api.ts";
import { poll } from "../../platform/async.ts";
import { runCheck } from "../../platform/check-command.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Env } from "../../platform/home.ts";
import { identify, isRunning } from "../../platform/process-tree.ts";
import type { CheckResult } from "../../protocol/check.ts";
import { withWorktreesLock, Worktree } from "../worktrees/worktree.ts";
import type { Board } from "./board.ts";
import type { TaskRecord } from "./table.ts";
import { variablesOf } from "./variables.ts";

/** As long as git and its hooks may take. */
const ORPHAN_MS = 10 * 60_000;

/** Runs git and approved commands for a task, in its environment. */
export class Worktrees {
  /** The environment that each task was started from. It is never stored, so a later daemon uses the project's. */
  readonly callerEnvs = new Map<string, Env>();
  readonly #core: CoreApi;
  readonly #board: Board;
  #gitEnv: Env | undefined;

  constructor(core: CoreApi, board: Board) {
    this.#core = core;
    this.#board = board;
  }

  async env({ id, worktree }: TaskRecord): Promise<Env> {
    const { environments } = this.#core;
    const caller = this.callerEnvs.get(id);
    return caller ? (await environments.forLaunch(worktree, caller)).env : environments.recent(worktree);
  }

  /** It first lets the git of a daemon that was killed come to its end, since that holds locks. */
  async open(task: TaskRecord): Promise<Worktree> {
    const { git } = task;
    if (git) await poll(() => !isRunning(git), ORPHAN_MS, 100);
    return Worktree.open(task, await this.env(task), (pid) =>
      ignoreDiskFull(() => this.#board.update(task, { git: identify(pid) })),
    );
  }

  /** Notes how far the task is behind its base. The user's own commits come unannounced, so call it before showing a task. */
  async measure(task: TaskRecord): Promise<void> {
    // Only git is needed, and a login shell can take seconds.
    this.#gitEnv ??= await this.#core.environments.recent();
    const tree = await Worktree.open(task, this.#gitEnv).catch(() => undefined);
    const behind = await tree?.behind();
    if (behind !== task.behind) ignoreDiskFull(() => this.#board.update(task, { behind }));
  }

  withLock<T>(repository: string, work: () => Promise<T>): Promise<T> {
    return withWorktreesLock(this.#core, repository, work);
  }

  isApproved(task: TaskRecord, command: string): boolean {
    const approved = this.#board.raceOf(task).flatMap((one) => one.approved);
    return approved.includes(command) || this.#board.table.allowed(task.repository).includes(command);
  }

  /** The one place where a task's command is run. */
  async run(task: TaskRecord, command: string, signal: AbortSignal, folder = ""): Promise<CheckResult> {
    if (!task.approved.includes(command)) throw new Error(`This command has not been approved: ${command}`);
    const place = {
      cwd: join(task.worktree, folder),
      env: { ...(await this.env(task)), ...variablesOf(task) },
      timeoutMs: this.#core.config.tasks.checkSeconds * 1000,
    };
    signal.throwIfAborted();
    this.#board.setStep(task, command);
    const result = await runCheck(command, { ...place, signal });
    signal.throwIfAborted();
    return result;
  }
}
