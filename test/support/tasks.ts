import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { TaskBody, TaskDetail, TaskState } from "../../src/protocol/task.ts";
import { Chat } from "./chat.ts";
import { FACTS } from "./facts.ts";
import { waitFor, type World } from "./world.ts";

/** One task, driven through the public routes. */
export class Job {
  readonly world: World;
  readonly id: string;
  /** Its worker's session, in the worktree. */
  readonly chat: Chat;

  constructor(world: World, { taskId, sessionId, worktree }: Pick<TaskDetail, "taskId" | "sessionId" | "worktree">) {
    this.world = world;
    this.id = taskId;
    this.chat = new Chat(world, sessionId, worktree);
  }

  static async create(world: World, body: Partial<TaskBody>): Promise<Job> {
    return new Job(world, await world.api.tasks.create({ ...body, cwd: body.cwd ?? (await world.project()) }));
  }

  get(): Promise<TaskDetail> {
    return this.world.api.tasks.get(this.id);
  }

  until(state: TaskState): Promise<TaskDetail> {
    return this.where(`the task to be ${state}`, (task) => task.state === state);
  }

  /** On a time-out, the cause is the task as it was last seen. */
  where(what: string, test: (task: TaskDetail) => unknown): Promise<TaskDetail> {
    const look = async (): Promise<TaskDetail> => {
      const task = await this.get();
      if (test(task)) return task;
      throw new Error(JSON.stringify(task));
    };
    return waitFor(what, look, { timeoutMs: 60_000 });
  }

  write(path: string, text: string): void {
    this.world.sandbox.writeFile(join(this.chat.cwd, path), text);
  }

  /** How many of the worker's saved prompts hold this text. */
  async heard(text: string): Promise<number> {
    return (await this.chat.texts("user")).filter((prompt) => prompt.includes(text)).length;
  }
}

export function git(world: World, cwd: string, ...args: string[]): Promise<string> {
  return world.sandbox.output(["git", ...args], { cwd });
}

export async function commitFiles(world: World, cwd: string, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files)) world.sandbox.writeFile(join(cwd, path), text);
  await git(world, cwd, "add", "-A");
  await git(world, cwd, "commit", "-m", `Add ${Object.keys(files).join(", ")}`);
}

export function textOf(...path: string[]): string | undefined {
  return existsSync(join(...path)) ? readFileSync(join(...path), "utf8") : undefined;
}

/** The prompt that makes an unattended agent run a command. `run:` has Codex ask to leave its sandbox, which it then may not. */
export function unasked(agent: keyof typeof FACTS, command: string): string {
  const { sandboxedShell } = FACTS[agent];
  return sandboxedShell
    ? `call:${sandboxedShell} ${JSON.stringify({ cmd: command, yield_time_ms: 120_000 })}`
    : `run:${command}`;
}

export async function discardAll(world: World): Promise<void> {
  for (const { taskId } of await world.api.tasks.list()) await world.api.tasks.remove(taskId, { discard: true });
}
