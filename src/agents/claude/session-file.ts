import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { isAlive, startTickOf } from "../../platform/processes.ts";
import { claudeHome } from "./paths.ts";

/** `sessions/PID.json`, which each running Claude keeps current. It survives a kill and a reboot, so its process must be checked. */
const SessionFile = z.object({
  pid: z.number(),
  sessionId: z.string(),
  cwd: z.string().optional().catch(undefined),
  procStart: z.string().optional().catch(undefined),
  status: z.string().optional(),
  waitingFor: z.string().optional(),
});
export type SessionFile = z.infer<typeof SessionFile>;

function folderOf(env: Env): string {
  return join(claudeHome(env), "sessions");
}

function read(env: Env, name: string): SessionFile | undefined {
  return SessionFile.safeParse(parseJson(readText(join(folderOf(env), name)))).data;
}

export function runningSessions(env: Env): SessionFile[] {
  return listFolder(folderOf(env))
    .flatMap((name) => (/^\d+\.json$/.test(name) && read(env, name)) || [])
    .filter(({ pid, procStart }) => isAlive(pid) && (!procStart || (startTickOf(pid) ?? procStart) === procStart));
}

/** Follows the session file of one Claude process. */
export class SessionFileWatch {
  readonly #env: Env;
  readonly #changed: () => void;
  #watcher: fs.FSWatcher | undefined;
  #last: SessionFile | undefined;
  #closed = false;

  constructor(env: Env, changed: () => void) {
    this.#env = env;
    this.#changed = changed;
  }

  /** A wrapper script gives Claude another pid than the one we started; then its conversation finds it. */
  read(pid: number, conversationId: string | null): SessionFile | undefined {
    this.#watch();
    const file =
      read(this.#env, `${this.#last?.pid ?? pid}.json`) ??
      (this.#last ? undefined : runningSessions(this.#env).find(({ sessionId }) => sessionId === conversationId));
    // A file caught in the middle of a write does not parse; the write's end brings another event.
    this.#last = file ?? this.#last;
    return this.#last;
  }

  /** Undefined while there is no file to say. */
  get hasDialog(): boolean | undefined {
    const status = this.#last?.status;
    return status === undefined ? undefined : status === "waiting";
  }

  close(): void {
    this.#closed = true;
    this.#watcher?.close();
  }

  #watch(): void {
    if (this.#watcher || this.#closed) return;
    try {
      this.#watcher = fs.watch(folderOf(this.#env), (_, name) => {
        if (!this.#last || !name || name.startsWith(`${this.#last.pid}.`)) this.#changed();
      });
      this.#watcher.on("error", () => undefined);
    } catch {
      // Claude has not made the folder yet. Its next change of screen brings us back here.
    }
  }
}
