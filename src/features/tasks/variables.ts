// What a task's worker and commands are told about it.
import { createServer } from "node:net";
import { mainWorkTreeOf } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./table.ts";

/** Below the ports that Linux and macOS hand out by themselves. */
const PORTS = { first: 20_000, last: 29_990, each: 10 };

export function variablesOf({ id, repository, port }: TaskRecord): Env {
  return {
    CODETAP_PROJECT_DIR: mainWorkTreeOf(repository),
    CODETAP_TASK_ID: id,
    ...(port !== undefined && { CODETAP_TASK_PORT: String(port) }),
  };
}

/** Ten ports that no other task has, and on which nothing listens now. */
export function givePorts({ core, board }: Parts, task: TaskRecord): Promise<void> {
  return core.locks.withLock("task ports", async () => {
    const taken = new Set(board.all().map(({ port }) => port));
    for (let port = PORTS.first; task.port === undefined && board.find(task.id); port += PORTS.each) {
      if (port > PORTS.last) throw new CodeTapError("too_large", "No ports are left for this task. Remove some tasks.");
      if (taken.has(port)) continue;
      const free = await Promise.all(Array.from({ length: PORTS.each }, (_, index) => isFree(port + index)));
      if (free.every(Boolean)) board.update(task, { port });
    }
  });
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
}
