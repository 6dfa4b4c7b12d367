import { runCheck } from "../../platform/check-command.ts";
import type { Env } from "../../platform/home.ts";
import { CHECK_SECONDS } from "../../protocol/check.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ApprovedSpec, SpecCheck } from "../../protocol/spec.ts";
import type { SpecTable } from "./table.ts";
import type { WorkTree } from "./work-tree.ts";

export interface CheckOptions {
  env: Env;
  timeoutSeconds?: number;
  signal?: AbortSignal;
}

/** Runs approved commands in turn, and stores each result as it comes. A spec has one check at a time in a work tree. */
export class Checks {
  readonly #table: SpecTable;
  readonly #running = new Map<string, { stop: AbortController; ended: Promise<void> }>();

  constructor(table: SpecTable) {
    this.#table = table;
  }

  /** A check during which the daemon died counts as cancelled. */
  find(tree: WorkTree, id: string): SpecCheck | undefined {
    const check = this.#table.findCheck(tree.project, id, tree.root);
    return check?.state === "running" && !this.running(tree, id) ? { ...check, state: "cancelled" } : check;
  }

  /** Settles when the check that runs now has ended. */
  running({ root }: WorkTree, id: string): Promise<void> | undefined {
    return this.#running.get(`${root}/${id}`)?.ended;
  }

  /** The check has begun when this returns, and the promise settles at its end. */
  start(tree: WorkTree, spec: ApprovedSpec, options: CheckOptions): Promise<void> {
    if (!spec.criteria.some(({ command }) => command)) {
      throw new CodeTapError(
        "conflict",
        `The approved copy of ${spec.id} has no command to run, so only the user can judge it. They can mark it done, or add a command and approve it again.`,
      );
    }
    const [key, stop] = [`${tree.root}/${spec.id}`, new AbortController()];
    const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
    const ended = this.#run(tree, spec, { ...options, signal }).finally(() => this.#running.delete(key));
    this.#running.set(key, { stop, ended });
    return ended;
  }

  async cancel(tree: WorkTree, id: string): Promise<void> {
    const check = this.#running.get(`${tree.root}/${id}`);
    check?.stop.abort();
    await check?.ended;
  }

  async stop(): Promise<void> {
    const all = [...this.#running.values()];
    for (const { stop } of all) stop.abort();
    await Promise.allSettled(all.map(({ ended }) => ended));
  }

  async #run({ root, project }: WorkTree, spec: ApprovedSpec, options: CheckOptions): Promise<void> {
    const { env, signal, timeoutSeconds = CHECK_SECONDS } = options;
    const check: SpecCheck = { state: "running", startedAt: Date.now(), criteria: structuredClone(spec.criteria) };
    const isWanted = (): boolean => !signal?.aborted && this.#table.find(project, spec.id)?.hash === spec.hash;
    for (const criterion of check.criteria) {
      if (!criterion.command || !isWanted()) continue;
      this.#table.saveCheck(project, spec, root, check);
      criterion.result = await runCheck(criterion.command, {
        cwd: root,
        env,
        timeoutMs: timeoutSeconds * 1000,
        signal,
      });
    }
    const outcomes = check.criteria.flatMap(({ command, result }) => (command ? [result?.outcome ?? "cancelled"] : []));
    const hasPassed = outcomes.every((outcome) => outcome === "passed");
    check.state = outcomes.includes("cancelled") ? "cancelled" : hasPassed ? "passed" : "failed";
    this.#table.saveCheck(project, spec, root, check);
  }
}
