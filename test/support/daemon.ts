import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Api } from "../../src/clients/api/api.ts";
import type { RunOptions, Sandbox } from "./sandbox.ts";
import { waitFor } from "./wait.ts";

/** Runs `codetap serve` as a child process, again after each kill. */
export class Daemon {
  /** What every run has printed. */
  output = "";
  readonly #sandbox: Sandbox;
  readonly #codetap: string[];
  readonly #api: Api;
  #child: ChildProcess | undefined;

  constructor(sandbox: Sandbox, codetap: string[], api: Api) {
    this.#sandbox = sandbox;
    this.#codetap = codetap;
    this.#api = api;
  }

  async start(options: Pick<RunOptions, "env"> = {}): Promise<void> {
    if (await this.#answers()) throw new Error("A daemon is running already");
    const child = this.#sandbox.spawn([...this.#codetap, "serve"], ["ignore", "pipe", "pipe"], options);
    this.#child = child;
    child.on("error", (error) => (this.output += `${error.message}\n`));
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding("utf8").on("data", (chunk: string) => (this.output += chunk));
    }
    await waitFor("the daemon to answer", async () => hasEnded(child) || (await this.#answers()));
    if (hasEnded(child)) throw new Error(`The daemon ended with ${child.exitCode ?? child.signalCode}\n${this.output}`);
  }

  /** Returns when the daemon has ended. It may also be one that a command started. */
  async kill(signal: NodeJS.Signals): Promise<void> {
    const child = this.#child;
    if (child && !hasEnded(child)) {
      child.kill(signal);
      await once(child, "exit");
      return;
    }
    const { pid } = await this.#api.daemon();
    process.kill(pid, signal);
    await waitFor("the daemon to end", async () => !(await this.#answers()));
  }

  #answers(): Promise<boolean> {
    return this.#api.health().then(
      () => true,
      () => false,
    );
  }
}

function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}
