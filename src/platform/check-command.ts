import { spawn } from "node:child_process";
import type { CheckResult } from "../protocol/check.ts";
import { plainText } from "../protocol/text.ts";
import { isFolder } from "./files.ts";
import type { Env } from "./home.ts";
import { groupsBelow } from "./process-tree.ts";
import { signalProcess } from "./programs.ts";

export interface CheckPlace {
  cwd: string;
  env: Env;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** How many characters of a command's output are kept. Test runners put what matters last. */
const KEPT = { start: 4000, end: 28_000 };
const GRACE_MS = 2000;
/** How long output may trail the exit: a process that has left the group can hold the pipe open for ever. */
const DRAIN_MS = 200;
/** A watcher ends the group when descriptor 3 closes, so that no command outlives even a daemon that is killed. */
const WRAPPER = `( (trap '' TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); exec /bin/sh -c -- "$1" 2>&1 3<&-`;

/** Runs a command line that the user has approved, and ends what it leaves running. It never rejects. */
export async function runCheck(command: string, place: CheckPlace): Promise<CheckResult> {
  const startedAt = Date.now();
  const output = new BoundedText();
  const ending = await execute(command, place, output).catch((error: Error): Ending => {
    output.add(isFolder(place.cwd) ? `It could not start: ${error.message}` : `The folder ${place.cwd} is gone.`);
    return { outcome: "failed", exitCode: null };
  });
  return { command, ...ending, output: plainText(output.text), startedAt, durationMs: Date.now() - startedAt };
}

type Ending = Pick<CheckResult, "outcome" | "exitCode">;

async function execute(
  command: string,
  { cwd, env, timeoutMs, signal }: CheckPlace,
  output: BoundedText,
): Promise<Ending> {
  if (signal?.aborted) return { outcome: "cancelled", exitCode: null };
  const child = spawn("/bin/sh", ["-c", WRAPPER, "sh", command], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const exited = new Promise<number | null>((resolve, reject) => child.on("exit", resolve).on("error", reject));
  const drained = new Promise((resolve) => child.stdout?.on("close", resolve));
  child.stdout?.setEncoding("utf8").on("data", (text: string) => output.add(text));
  child.stdio[3]?.on("error", () => undefined);

  const first = await within(exited, timeoutMs, signal);
  const leader = child.pid;
  if (leader === undefined) throw new Error("no process was made");
  const groups = typeof first === "string" ? await groupsBelow(leader) : [leader];
  if (typeof first === "string") {
    for (const group of groups) signalProcess(-group, "SIGTERM");
    await within(exited, GRACE_MS);
  }
  for (const group of groups) signalProcess(-group, "SIGKILL");
  await within(drained, DRAIN_MS);
  await new Promise(setImmediate);
  for (const stream of child.stdio) stream?.destroy();
  if (typeof first === "string") return { outcome: first, exitCode: null };
  return { outcome: first === 0 ? "passed" : "failed", exitCode: first };
}

function within<T>(work: Promise<T>, ms: number, signal?: AbortSignal): Promise<T | "timeout" | "cancelled"> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, "timeout");
    const cancel = (): void => resolve("cancelled");
    signal?.addEventListener("abort", cancel);
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    });
  });
}

class BoundedText {
  #start = "";
  #end = "";
  #dropped = 0;

  add(text: string): void {
    const room = KEPT.start - this.#start.length;
    this.#start += text.slice(0, room);
    const end = this.#end + text.slice(room);
    this.#end = end.slice(-KEPT.end);
    this.#dropped += end.length - this.#end.length;
  }

  get text(): string {
    return `${this.#start}${this.#dropped > 0 ? `\n[${this.#dropped} characters left out]\n` : ""}${this.#end}`;
  }
}
