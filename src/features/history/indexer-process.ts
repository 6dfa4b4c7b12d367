import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { Alarm, Serial } from "../../platform/async.ts";
import type { Home } from "../../platform/home.ts";
import { findNode } from "../../platform/node.ts";
import type { Job, Report } from "./jobs.ts";

/** While agents write, the next job is never far off. */
const LINGER_MS = 15_000;
/** Parsed records are soon garbage, and by default V8 would let that take more memory than all the rest. */
const NODE_FLAGS = ["--max-semi-space-size=2", "--heap-growing-percent=25"];

export interface IndexerListener {
  report(report: Report): void;
  crashed(): void;
}

/** A process rather than a thread, so that all its memory goes when it does, and no file can take the daemon down. */
export class IndexerProcess {
  readonly #program: string;
  readonly #home: Home;
  readonly #idle = new Alarm(() => void this.stop());
  #listener: IndexerListener | undefined;
  #child: ChildProcess | undefined;

  constructor(program: string, home: Home) {
    this.#program = program;
    this.#home = home;
  }

  /** The process may be started before this call, since it does nothing until it has a job. */
  listen(listener: IndexerListener): void {
    this.#listener = listener;
  }

  start(): ChildProcess {
    this.#idle.clear();
    if (this.#child) return this.#child;
    const child = fork(this.#program, [this.#home.index, this.#home.database], {
      execPath: findNode(),
      execArgv: NODE_FLAGS,
      env: {},
      cwd: "/",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    // Reports pile up while the daemon starts. Requests are answered between them.
    const news = new Serial();
    const inOrder = (take: () => void): void =>
      void news.run(() => setImmediate().then(() => this.#child === child && take()));
    const ended = (): void =>
      inOrder(() => {
        this.#child = undefined;
        child.kill("SIGKILL");
        this.#listener?.crashed();
      });
    child.on("message", (report: Report) => inOrder(() => this.#listener?.report(report)));
    // Unlike `exit`, this comes after its last report.
    return (this.#child = child.on("disconnect", ended).on("error", ended));
  }

  send(job: Job): void {
    this.start().send(job);
  }

  rest(expectMore: boolean): void {
    this.#idle.set(expectMore ? LINGER_MS : 0);
  }

  /** Whatever it was storing is rolled back, and done again by the next one. */
  async stop(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    this.#idle.clear();
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }
}
