import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Spec } from "../../protocol/spec.ts";

/** Which specs an agent is describing now, and for which that has failed. Each is known by its folder. */
export class Describing {
  readonly #states = new Map<string, Spec["describing"]>();

  of(folder: string): Spec["describing"] {
    return this.#states.get(folder);
  }

  forget(folder: string): void {
    this.#states.delete(folder);
  }

  /** Shows `work` as running until it ends. A failure is kept, and thrown too. */
  async track(folder: string, adapter: string | undefined, work: () => Promise<void>): Promise<void> {
    this.#states.set(folder, { state: "running", adapter });
    try {
      await work();
      this.forget(folder);
    } catch (error) {
      const code = error instanceof CodeTapError ? error.code : "internal";
      // The entry is gone if the spec was deleted meanwhile.
      if (this.#states.has(folder))
        this.#states.set(folder, { state: "failed", adapter, error: messageOf(error), code });
      throw error;
    }
  }
}
