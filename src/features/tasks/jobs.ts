interface Job {
  abort: AbortController;
  done: Promise<void>;
}

/** The one thing that CodeTap is doing for each task, such as running its checks. */
export class Jobs {
  readonly #running = new Map<string, Job>();

  has(id: string): boolean {
    return this.#running.has(id);
  }

  /** `ended` is called last, with the error if the job failed by itself. */
  start(id: string, work: (signal: AbortSignal) => Promise<void>, ended: (error?: unknown) => void): void {
    const abort = new AbortController();
    const end = (error?: unknown): void => {
      this.#running.delete(id);
      ended(abort.signal.aborted ? undefined : error);
    };
    const begun = Promise.resolve().then(() => work(abort.signal));
    this.#running.set(id, { abort, done: begun.then(() => end(), end) });
  }

  /** Resolves once its processes are gone. */
  async cancel(id: string): Promise<void> {
    const job = this.#running.get(id);
    job?.abort.abort();
    await job?.done;
  }

  async cancelAll(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((id) => this.cancel(id)));
  }
}
