import { setImmediate } from "node:timers/promises";
import type { Database } from "../../../platform/sqlite/database.ts";
import type { Job, Report } from "../jobs.ts";
import { Counter } from "./counter.ts";
import { Files } from "./files.ts";
import { Lister } from "./lister.ts";
import { type Read, Texts } from "./texts.ts";

/** How long text is read before new jobs are looked for, and what was read is stored. */
const SLICE_MS = 100;

/** Works through jobs: the list of each at once, the search text whenever no list is waiting, and tokens last. */
export class Indexer {
  readonly #index: Database;
  readonly #files: Files;
  readonly #lister: Lister;
  readonly #texts: Texts;
  readonly #counter: Counter;
  readonly #report: (report: Report) => Promise<void>;
  readonly #jobs: Job[] = [];
  #reading: Generator<void, Read> | undefined;
  #isWorking = false;
  #listed = 0;

  constructor(index: Database, storePath: string, report: (report: Report) => Promise<void>) {
    this.#index = index;
    this.#files = new Files(index);
    this.#lister = new Lister(index, storePath, report);
    this.#texts = new Texts(index);
    this.#counter = new Counter(index, report);
    this.#report = report;
  }

  async take(job: Job): Promise<void> {
    this.#jobs.push(job);
    if (this.#isWorking) return;
    this.#isWorking = true;
    while (this.#jobs.length > 0) {
      await this.#listAndRead();
      const isCounted = await this.#counter.work(() => this.#jobs.length > 0);
      if (isCounted) await this.#report({ type: "counted", job: this.#listed });
    }
    this.#isWorking = false;
  }

  async #listAndRead(): Promise<void> {
    for (let done = 0, left = 1; left > 0 || this.#jobs.length > 0; await setImmediate()) {
      for (let next = this.#jobs.shift(); next; next = this.#jobs.shift()) await this.#list(next);
      const reads = this.#readSlice();
      const listings = this.#index.transaction(() => reads.flatMap((read) => this.#texts.store(read) ?? []));
      if (listings.length > 0) await this.#report({ type: "listings", listings, gone: [] });
      done += reads.length;
      left = this.#files.countUnread() || Number(this.#reading !== undefined);
      const progress = { phase: "search", done, total: done + left } as const;
      await this.#report(left > 0 ? { type: "progress", progress } : { type: "indexed", job: this.#listed });
    }
  }

  async #list(job: Job): Promise<void> {
    // An index that was deleted under a running daemon starts empty.
    const wanted = this.#files.isEmpty() ? { ...job, paths: undefined } : job;
    await this.#lister.run(wanted);
    this.#counter.notice(wanted);
    this.#listed = job.id;
    await this.#report({ type: "listed", job: job.id });
  }

  #readSlice(): Read[] {
    const reads: Read[] = [];
    const waiting = this.#files.newestUnread();
    const taken = new Set<number>();
    for (const until = performance.now() + SLICE_MS; performance.now() < until;) {
      if (!this.#reading) {
        const row = waiting.shift();
        if (!row) break;
        if (taken.has(row.id)) continue;
        this.#reading = this.#texts.read(row);
      }
      const step = this.#reading.next();
      if (!step.done) continue;
      this.#reading = undefined;
      taken.add(step.value.row.id);
      reads.push(step.value);
    }
    return reads;
  }
}
