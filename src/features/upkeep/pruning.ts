import type { CoreApi } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";

const EVERY_MS = 6 * 3600_000;

/** Deletes what is old, at the start and then a few times a day. */
export class Pruning {
  readonly #core: CoreApi;
  readonly #steps: (() => void)[];
  readonly #next: Alarm;

  constructor(core: CoreApi, steps: (() => void)[]) {
    this.#next = new Alarm(() => this.start(), core.clock);
    this.#core = core;
    this.#steps = [...steps, () => this.#pruneCopies()];
  }

  start(): void {
    for (const step of this.#steps) {
      try {
        step();
      } catch (error) {
        this.#core.log.error({ err: error }, "Could not delete old files");
      }
    }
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
