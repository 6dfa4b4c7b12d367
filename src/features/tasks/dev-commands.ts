import { isFolder } from "../../platform/files.ts";
import { SESSION_VARIABLE } from "../../platform/home.ts";
import type { Program } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Board } from "./board.ts";
import type { TaskRecord } from "./table.ts";
import { variablesOf } from "./variables.ts";
import type { Worktrees } from "./worktrees.ts";

/** What a task has to say about its dev server. Previews run it. */
export class DevCommands {
  readonly #board: Board;
  readonly #worktrees: Worktrees;
  #start: ((taskId: string) => Promise<void>) | undefined;

  constructor(board: Board, worktrees: Worktrees) {
    this.#board = board;
    this.#worktrees = worktrees;
  }

  /** `start` starts a task's server, and resolves once that has had its time to come up. */
  startWith(start: (taskId: string) => Promise<void>): void {
    this.#start = start;
  }

  async start(taskId: string): Promise<void> {
    await this.#start?.(taskId);
  }

  /** `listener` hears of each step of a task that has such a command. */
  onMove(listener: (taskId: string) => void): void {
    this.#board.onMove(({ id, dev }) => dev && listener(id));
  }

  get(id: string): { taskId: string; command: string; port?: number; isSetUp: boolean } {
    const task = this.#board.get(id);
    if (task.dev?.command)
      return { taskId: task.id, command: task.dev.command, port: task.port, isSetUp: isSetUp(task) };
    throw new CodeTapError(
      "not_found",
      'This task has no dev server. Add one to .codetap.json, such as "dev": "npm run dev", and start another task.',
    );
  }

  /** Whether the task's server should run or end. Undefined if it may stay as it is. */
  wishOf(taskId: string): "run" | "end" | undefined {
    const task = this.#board.find(taskId);
    // A set-up replaces the packages that the server has loaded.
    if (!task || ["preparing", "stopped", "landed", "removing"].includes(task.phase)) return "end";
    return ["working", "ready", "failed"].includes(task.phase) && isSetUp(task) && !task.isDevOff ? "run" : undefined;
  }

  setOff(taskId: string, isDevOff: boolean): void {
    this.#board.update(this.#board.get(taskId), { isDevOff });
  }

  async programOf(taskId: string): Promise<Program> {
    const task = this.#board.get(taskId);
    const { command } = this.get(taskId);
    if (!task.approved.includes(command)) throw new Error(`This command has not been approved: ${command}`);
    // Many servers would open a browser on the machine itself.
    const own = { ...variablesOf(task), PORT: String(task.port), BROWSER: "none", [SESSION_VARIABLE]: task.id };
    return {
      argv: ["/bin/sh", "-c", command],
      cwd: task.worktree,
      env: { ...(await this.#worktrees.env(task)), ...own },
    };
  }
}

function isSetUp({ hasStarted, phase, worktree }: TaskRecord): boolean {
  return hasStarted === true && phase !== "preparing" && phase !== "removing" && isFolder(worktree);
}
