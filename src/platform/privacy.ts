// macOS guards some folders. A program's first read of one waits until the user has answered a question on the screen.
import { spawn, spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { findExecutable } from "./programs.ts";

const GUARDED = /^(Desktop|Documents|Downloads|Library\/Mobile Documents|Library\/CloudStorage\/[^/]+)(?=\/|$)/i;
const VOLUME = /^\/Volumes\/[^/]+/;
/** With the question already answered, either way, a read takes a few milliseconds. */
const PATIENCE_MS = 500;

export const PRIVACY_FIX =
  "On the Mac, allow it in System Settings > Privacy & Security > Files & Folders, or give Node Full Disk Access there.";

const isAnswered = new Map<string, boolean>();

/** Whether reading this path could block. Another process makes the first read, so that only that one waits. */
export function awaitsConsent(path: string): boolean {
  const root = guardedRootOf(path);
  if (root === undefined) return false;
  if (!isAnswered.has(root)) ask(root);
  return !isAnswered.get(root);
}

/** Like `awaitsConsent`, but never makes macOS ask. It is also true for a guarded folder that has not been tried. */
export function isUnasked(path: string): boolean {
  const root = guardedRootOf(path);
  return root !== undefined && !isAnswered.get(root);
}

function ask(root: string): void {
  const ls = findExecutable("ls", process.env.PATH) ?? "/bin/ls";
  const { signal } = spawnSync(ls, [root], { stdio: "ignore", timeout: PATIENCE_MS, killSignal: "SIGKILL" });
  isAnswered.set(root, signal === null);
  if (signal === null) return;
  const answered = (): void => void isAnswered.set(root, true);
  spawn(ls, [root], { stdio: "ignore" }).on("exit", answered).on("error", answered).unref();
}

function guardedRootOf(path: string): string | undefined {
  if (process.platform !== "darwin") return undefined;
  const home = `${homedir()}/`;
  const name = path.toLowerCase().startsWith(home.toLowerCase())
    ? GUARDED.exec(path.slice(home.length))?.[0]
    : undefined;
  return name ? join(home, name) : VOLUME.exec(path)?.[0];
}
