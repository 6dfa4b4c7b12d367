import type { CoreApi } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";

const EVERY_MS = 6 * 3600_000;

type Step = () => Promise<void> | void;

/** Deletes what is old, at the start and then a few times a day. */
export class Pruning {
  readonly #core: CoreApi;
  readonly #steps: Step[];
  readonly #next: Alarm;

  constructor(core: CoreApi, steps: Step[]) {
    this.#next = new Alarm(() => this.start(), core.clock);
    this.#core = core;
    this.#steps = [...steps, () => this.#pruneCopies()];
  }

  add(step: Step): void {
    this.#steps.push(step);
  }

  start(): void {
    const failed = (error: unknown): void => this.#core.log.error({ err: error }, "Could not delete old files");
    for (const step of this.#steps) (async () => step())().catch(failed);
    this.#next.set(EVERY_MS);
  }

  stop(): void {
    this.#next.stop();
  }

  #pruneCopies(): void {
    const { records, agents } = this.#core;
    for (const { adapter, homeVariables } of records.table.homes())
      agents.adapters.find(({ id }) => id === adapter)?.leftovers?.prune(homeVariables);
  }
}
