// A child process owns `index.db`, and compares the stamps of the files at every start.
import type { Copying, History } from "../../agents/conversation/history.ts";
import { historyOf, journalVariables } from "../../agents/conversation/journal.ts";
import { type CoreApi, homeVariablesOf } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import { adapterConfig } from "../../platform/config.ts";
import type { Env } from "../../platform/home.ts";
import { type Database, readOnly, removeDatabase } from "../../platform/sqlite/database.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { HistoryChange } from "../../protocol/events.ts";
import type { IndexProgress } from "../../protocol/history.ts";
import type { Found } from "./found.ts";
import { Homes } from "./homes.ts";
import type { IndexerProcess } from "./indexer-process.ts";
import type { Report, SavedLimits } from "./jobs.ts";
import type { Keeper } from "./keeper.ts";
import { MOST_WATCHED, RecentFiles } from "./recent-files.ts";

/** An agent writes several records in a row. */
const GATHER_MS = 150;
const ANNOUNCE_MS = 250;
/** Watches miss changes on some file systems, and the system may refuse them. */
const RESCAN_MS = { watched: 15 * 60_000, unwatched: 30_000 };
const MOST_RETRY_MS = 60_000;
/** Fewer files than this are done before a progress bar could be read. */
const FEW_FILES = 20;

export type Stage = "listed" | "indexed" | "counted";

/** Keeps the sessions and the search up with the agents' files: hands changes to the indexer, and takes its reports. */
export class Indexing {
  readonly #core: CoreApi;
  readonly #found: Found;
  readonly #keeper: Keeper;
  readonly #homes: Homes;
  readonly #recent = new RecentFiles((path) => this.#fileChanged(path));
  readonly #indexer: IndexerProcess;
  readonly #copiers: Copying[] = [];
  readonly #firstCopies = new Set<Promise<void>>();
  readonly #listeners = new Set<(change: HistoryChange) => void>();
  readonly #gather = new Alarm(() => this.#sendJob());
  readonly #announce = new Alarm(() => this.#tell());
  readonly #rescan = new Alarm(() => this.#want("all"));
  #waiters: { stage: Stage; job: number; resolve: () => void }[] = [];
  #pending: Set<string> | "all" | undefined = "all";
  #jobs = { sent: 0, listed: 0, indexed: 0, counted: 0 };
  #phase: "running" | "repairing" | "stopped" = "running";
  #failures = 0;
  #filesChanged = false;
  #isAwaited = false;
  #loginShell: Promise<void> | undefined;
  #progress: IndexProgress | undefined;
  #takeLimits: ((limits: SavedLimits[]) => void) | undefined;

  constructor(core: CoreApi, found: Found, keeper: Keeper, indexer: IndexerProcess) {
    this.#core = core;
    this.#found = found;
    this.#keeper = keeper;
    this.#homes = new Homes({
      changed: (path) => this.#fileChanged(path),
      foldersChanged: () => {
        keeper.lookAtAll();
        this.#want("all");
      },
    });
    this.#indexer = indexer;
    indexer.listen({
      report: (report) => this.#take(report),
      crashed: () => void this.#recover("It ended unexpectedly", false),
    });
  }

  /** A caller who is told that the index is behind also gets an event once it has caught up. */
  status(): { indexing: boolean; progress?: IndexProgress } {
    const indexing = !this.has("indexed");
    this.#isAwaited ||= indexing;
    return { indexing, progress: this.#progress };
  }

  /**
   * It starts with the daemon's own environment, since a login shell can be slow. That shell's homes are added later.
   */
  start(env: Env): void {
    const { records, hub, accounts, environments } = this.#core;
    this.#keeper.start();
    const addAccounts = (): void => {
      for (const { adapter, variables } of accounts.homes()) this.#addHomes({ ...env, ...variables }, adapter);
    };
    this.#addHomes(env);
    addAccounts();
    accounts.onChange(addAccounts);
    for (const { adapter, homeVariables } of records.table.homes()) this.#addHomes(homeVariables, adapter);
    for (const { conversationPath: path, modifiedAt } of records.table.page({}, MOST_WATCHED))
      if (path) this.#recent.add(path, modifiedAt);
    // The indexer looks at the files only once the watches are set, so no change falls between the two.
    this.#sendJob();
    this.#loginShell = environments.recent().then((login) => {
      this.#loginShell = undefined;
      this.#addHomes(login);
      if (this.#isAwaited) this.#announceSoon();
    });
    hub.subscribe((change) => {
      const record =
        change.type === "session" &&
        (change.session.state === "starting" || change.session.headless) &&
        records.table.find(change.session.sessionId);
      if (record) this.#addHomes(record.homeVariables, record.adapter);
    });
  }

  async stop(): Promise<void> {
    this.#phase = "stopped";
    for (const alarm of [this.#gather, this.#announce, this.#rescan]) alarm.stop();
    this.#homes.close();
    for (const copier of this.#copiers) copier.close();
    this.#recent.close();
    this.#release(() => true);
    await Promise.all([this.#indexer.stop(), this.#keeper.stop()]);
  }

  /** For a file that no watch covers. */
  lookAt(path: string): void {
    this.#want(path);
  }

  subscribe(listener: (change: HistoryChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  onLimits(listener: (limits: SavedLimits[]) => void): void {
    this.#takeLimits = listener;
  }

  /** Whether every change that is known has got that far. */
  has(stage: Stage): boolean {
    const isComing = this.#pending || this.#loginShell || this.#firstCopies.size > 0;
    return !isComing && this.#jobs[stage] === this.#jobs.sent;
  }

  /** Until every change that is known now has got that far, or the indexer has failed more than once. */
  async until(stage: Stage): Promise<void> {
    await this.#loginShell;
    await Promise.all(this.#firstCopies);
    if (this.has(stage) || this.#phase === "stopped" || this.#failures > 1) return;
    const job = this.#jobs.sent + (this.#pending ? 1 : 0);
    const reached = new Promise<void>((resolve) => this.#waiters.push({ stage, job, resolve }));
    if (this.#failures === 0) this.#sendJob();
    return reached;
  }

  /** Undefined when the index is not there, or damaged. It is then made anew. */
  read<T>(use: (index: Database) => T): T | undefined {
    try {
      return readOnly(this.#core.home.index, use);
    } catch (error) {
      if (error instanceof CodeTapError) throw error;
      // The indexer may not have made it yet.
      const isDamaged = !/locked|busy/i.test(messageOf(error)) && this.#jobs.listed > 0 && this.#failures === 0;
      if (isDamaged) void this.#recover(messageOf(error), true);
      return undefined;
    }
  }

  #fileChanged(path: string): void {
    this.#filesChanged = true;
    this.#found.touch(path);
    this.#keeper.fileChanged(path);
    this.#want(path);
  }

  /** Adds the homes that this environment names, for every agent or only for one. */
  #addHomes(env: Env, only?: string): void {
    const { agents, config, home } = this.#core;
    for (const adapter of agents.adapters) {
      if (
        (only ?? adapter.id) !== adapter.id ||
        !adapterConfig(config, adapter.id).enabled ||
        this.#phase === "stopped"
      )
        continue;
      const history = historyOf(adapter);
      const { files } = history;
      const variables = {
        ...homeVariablesOf(adapter, env),
        ...((!adapter.history || history.copy) && journalVariables(home.journal, adapter.id)),
      };
      if (!files) void this.#found.listFrom(adapter, variables).then((isTold) => isTold || this.#announceSoon());
      else if (this.#homes.add(adapter.id, files, variables)) {
        this.#want("all");
        this.#keepCopying(adapter.id, history, variables);
      }
    }
  }

  #keepCopying(adapter: string, history: History, variables: Env): void {
    const { log } = this.#core;
    const copying = history.copy?.(variables, (err) =>
      log.error({ err, adapter }, "Could not read an agent's conversations"),
    );
    if (copying) this.#copiers.push(copying);
    const first = copying?.first?.then(() => {
      if (first) this.#firstCopies.delete(first);
      this.#want("all");
    });
    if (first) this.#firstCopies.add(first);
  }

  #want(what: string): void {
    if (what === "all" || this.#pending === "all") this.#pending = "all";
    else this.#pending = (this.#pending ?? new Set<string>()).add(what);
    if (!this.#gather.isSet) this.#gather.set(GATHER_MS);
  }

  #sendJob(): void {
    if (!this.#pending || this.#phase !== "running") return;
    const paths = this.#pending === "all" ? undefined : [...this.#pending];
    this.#pending = undefined;
    this.#gather.clear();
    if (!paths) this.#rescan.set(this.#homes.areAllWatched ? RESCAN_MS.watched : RESCAN_MS.unwatched);
    this.#indexer.send({ id: ++this.#jobs.sent, homes: this.#homes.all, copies: this.#keeper.onlyCopies(), paths });
  }

  #take(report: Report): void {
    switch (report.type) {
      case "listings":
        for (const { path, modifiedAt } of report.listings) this.#recent.add(path, modifiedAt);
        if (!this.#found.store(report.listings, report.gone)) this.#announceSoon();
        return;
      case "progress": {
        if (report.progress.total <= FEW_FILES && !this.#progress) return;
        const isNewPhase = report.progress.phase !== this.#progress?.phase;
        this.#progress = report.progress;
        return isNewPhase ? this.#tell() : this.#announceSoon();
      }
      case "damaged":
        return void this.#recover(report.reason, true);
      case "limits":
        return this.#takeLimits?.(report.limits);
      case "listed":
      case "indexed":
      case "counted":
        this.#jobs[report.type] = report.job;
        this.#release(({ stage, job }) => stage === report.type && job <= report.job);
        if (report.type === "indexed") this.#finish();
        if (report.type === "counted") this.#rest();
    }
  }

  #finish(): void {
    if (this.#progress || this.#isAwaited) this.#announceSoon();
    [this.#progress, this.#isAwaited] = [undefined, false];
  }

  #rest(): void {
    this.#failures = 0;
    if (this.#jobs.counted < this.#jobs.sent) return;
    this.#indexer.rest(this.#filesChanged || this.#pending !== undefined);
    this.#filesChanged = false;
  }

  async #recover(reason: string, rebuild: boolean): Promise<void> {
    if (this.#phase !== "running") return;
    this.#core.log.warn({ reason }, rebuild ? "The history index is damaged, and is made anew" : "The indexer failed");
    const delay = Math.min(MOST_RETRY_MS, 250 * (4 ** this.#failures++ - 1));
    this.#pending = "all";
    this.#phase = "repairing";
    await this.#indexer.stop();
    if (this.#phase !== "repairing") return;
    this.#phase = "running";
    this.#gather.set(delay);
    if (this.#failures > 1) this.#release(() => true);
    if (rebuild) removeDatabase(this.#core.home.index);
  }

  #release(isDue: (waiter: { stage: Stage; job: number }) => boolean): void {
    for (const waiter of this.#waiters.filter(isDue)) waiter.resolve();
    this.#waiters = this.#waiters.filter((waiter) => !isDue(waiter));
  }

  #announceSoon(): void {
    if (!this.#announce.isSet) this.#announce.set(ANNOUNCE_MS);
  }

  #tell(): void {
    for (const listener of this.#listeners) listener({ type: "history", progress: this.#progress });
  }
}
