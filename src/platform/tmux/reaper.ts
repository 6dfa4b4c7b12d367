import { spawn } from "node:child_process";
import type { ChildProcessByStdio } from "node:child_process";
import type { Writable } from "node:stream";

/** Reads lists of process ids, and kills those of the last list when its input ends. */
const SCRIPT = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -KILL $pids';

/**
 * Ends our control clients if the daemon is killed. A client that is left with output it cannot write never exits, and
 * tmux then stops reading from the pane, which freezes the agent.
 */
export class Reaper {
  readonly #pids = new Set<number>();
  #child: ChildProcessByStdio<Writable, null, null> | undefined;

  /** Call the result once the process has ended. */
  watch(pid: number): () => void {
    this.#pids.add(pid);
    this.#tell();
    return () => {
      this.#pids.delete(pid);
      this.#tell();
    };
  }

  #tell(): void {
    this.#child ??= spawn("/bin/sh", ["-c", SCRIPT], {
      cwd: "/",
      env: {},
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    this.#child.stdin.removeAllListeners("error").on("error", () => (this.#child = undefined));
    this.#child.stdin.write(`${[...this.#pids].join(" ")}\n`);
    if (this.#pids.size > 0) return;
    this.#child.stdin.end();
    this.#child = undefined;
  }
}
