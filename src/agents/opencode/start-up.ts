// With any plugin, OpenCode answers no call until an npm install has ended, and it takes a lock for that. A short command
// such as `opencode run` or `opencode import` exits with the lock held, and the next start would wait a minute for it.
import fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { Alarm, onBeat } from "../../platform/async.ts";
import { systemClock } from "../../platform/clock.ts";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { isAlive } from "../../platform/processes.ts";
import { locksFolder } from "./paths.ts";

const SWEEP_MS = 1000;
/** A process names itself in its lock right after making it, unless it exits between the two steps. */
const UNNAMED_MS = 5000;
const SLOW_MS = 30_000;
const SLOW = "OpenCode is slow to start. It may be waiting for npm, from which it installs a package for plugins.";
const Owner = z.object({ pid: z.number().int().positive(), hostname: z.string() });

/** Keeps the way clear while a launch starts, and says so if that takes long. */
export class StartUp {
  readonly #slow: Alarm;
  readonly #stopSweeping: () => void;
  #trouble: string | undefined;

  constructor(env: Env, changed: () => void, clock = systemClock) {
    const sayIt = (): void => {
      this.#trouble = SLOW;
      changed();
    };
    this.#slow = new Alarm(sayIt, clock);
    this.#slow.set(SLOW_MS);
    removeDeadLocks(env);
    this.#stopSweeping = onBeat(SWEEP_MS, () => removeDeadLocks(env));
  }

  get trouble(): string | undefined {
    return this.#trouble;
  }

  end(): void {
    this.#trouble = undefined;
    this.#slow.stop();
    this.#stopSweeping();
  }
}

function removeDeadLocks(env: Env): void {
  const folder = locksFolder(env);
  for (const name of listFolder(folder).filter((one) => one.endsWith(".lock"))) {
    try {
      if (isDead(join(folder, name))) fs.rmSync(join(folder, name), { recursive: true });
    } catch {
      // OpenCode breaks the lock by itself, later.
    }
  }
}

function isDead(lock: string): boolean {
  const meta = readText(join(lock, "meta.json"));
  if (!meta) return Date.now() - fs.statSync(lock).mtimeMs > UNNAMED_MS;
  const owner = Owner.safeParse(parseJson(meta)).data;
  return owner?.hostname === hostname() && !isAlive(owner.pid);
}
