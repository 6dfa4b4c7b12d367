import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../src/clients/api/api.ts";
import type { TaskDetail } from "../../src/protocol/task.ts";
import type { ModelRequest } from "../../test/model/model.ts";
import { FACTS } from "../../test/support/facts.ts";
import type { World } from "../../test/support/world.ts";
import { SOAKED } from "./agents.ts";
import { retrying } from "./retrying.ts";

const FILE = /write:((?:task|fix)-\d+)\.txt/;

/** Tasks on each agent in turn. Each writes a file, fails its check once, fixes that, lands and is removed. */
export class TaskLane {
  done = 0;
  readonly #world: World;
  readonly #api: Api;
  readonly #cwd: string;
  readonly #count: number;
  readonly #heard: string[] = [];
  #failed = 0;

  constructor(world: World, api: Api, cwd: string, count: number) {
    this.#world = world;
    this.#api = api;
    this.#cwd = cwd;
    this.#count = count;
  }

  async run(): Promise<void> {
    const { tasks } = this.#api;
    for (; this.done < this.#count; this.done++) {
      const n = this.done;
      const adapter = SOAKED[n % SOAKED.length]?.id;
      const body = {
        id: `task-${n}`,
        cwd: this.#cwd,
        adapter,
        permissionMode: adapter && FACTS[adapter].lacksEditMode ? "yolo" : "edit",
        title: `Task ${n}`,
        brief: `write:task-${n}.txt`,
        checks: [`test -f fix-${n}.txt || { echo write:fix-${n}.txt; exit 1; }`],
      };
      const { taskId } = await retrying(() => tasks.create(body));
      let task = await this.#settled(taskId);
      for (let tries = 0; task.state === "ready" && tries < 10; tries++) {
        // Its reply may be lost, and its daemon killed halfway.
        await tasks.land(taskId).catch(() => undefined);
        task = await this.#settled(taskId);
      }
      if (task.state === "landed") await retrying(() => tasks.remove(taskId), ["not_found", "conflict"]);
      else console.log(`Task ${n} is ${task.state}: ${task.reason ?? task.obstacle?.text}`, ++this.#failed);
    }
  }

  /** Takes the model calls that are a task's, and says whether this was one. */
  hear({ prompts, toolResults }: ModelRequest): boolean {
    const name = FILE.exec(prompts.at(-1) ?? "")?.[1];
    // The brief comes before any tool result, and the failure after one.
    if (name && toolResults.length === (name.startsWith("task") ? 0 : 1)) this.#heard.push(name);
    return prompts.some((prompt) => FILE.test(prompt));
  }

  async audit(): Promise<Record<string, number>> {
    const git = async (...args: string[]): Promise<string[]> =>
      (await this.#world.sandbox.output(["git", ...args], { cwd: this.#cwd })).split("\n").filter(Boolean);
    const names = Array.from({ length: this.#count }, (_, n) => [`task-${n}`, `fix-${n}`]).flat();
    const leftovers = [await git("worktree", "list"), await git("branch")].flatMap((lines) => lines.slice(1));
    return {
      tasks: this.#count,
      "not landed": this.#failed,
      "files missing": names.filter((name) => !existsSync(join(this.#cwd, `${name}.txt`))).length,
      "not told once": names.filter((name) => this.#heard.filter((heard) => heard === name).length !== 1).length,
      "left behind": leftovers.length + (await git("status", "--porcelain")).length,
    };
  }

  async #settled(taskId: string): Promise<TaskDetail> {
    for (; ; await sleep(300)) {
      const task = await retrying(() => this.#api.tasks.get(taskId));
      if (!["queued", "working", "checking"].includes(task.state) && !task.landing) return task;
    }
  }
}
