import type { CoreApi } from "../../core/api.ts";
import { Alarm, Serial } from "../../platform/async.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { isFolder } from "../../platform/files.ts";
import { mainWorkTreeOf } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { factsOf } from "./facts.ts";
import { addressOf, Gh } from "./gh.ts";
import { withLogs } from "./logs.ts";
import { askAbout } from "./query.ts";
import type { PullRequestRecord, PullRequestTable } from "./table.ts";

/** The pause doubles after each look that finds nothing new. */
const PAUSE_MS = { first: 15_000, whileChecksRun: 60_000, longest: 15 * 60_000 };
/** A check that is pending for longer waits for a person, or for a runner that never comes. */
const CHECKS_RUN_MS = 60 * 60_000;

export type Followed = Pick<PullRequestRecord, "sessionId" | "url">;
/** Stores what a look has found. `isLasting` marks a problem that only the user can end. */
export type Store = (before: PullRequestRecord, now: PullRequestRecord, isLasting: boolean) => void;

interface Watch {
  alarm: Alarm;
  looks: Serial;
  pauseMs: number;
  /** When the pull request last changed, or was pushed to. */
  newsAt: number;
  /** The environment is kept while gh works in it, since a new one costs a login shell. */
  env?: Env;
}

/** Asks gh about each pull request for as long as it is open. */
export class Follower {
  readonly #core: CoreApi;
  readonly #table: PullRequestTable;
  readonly #store: Store;
  readonly #watches = new Map<string, Watch>();
  /** The looks that nobody waits for go one at a time. */
  readonly #background = new Serial();
  #isStopped = false;

  constructor(core: CoreApi, table: PullRequestTable, store: Store) {
    this.#core = core;
    this.#table = table;
    this.#store = store;
  }

  /** Looks in a moment, and then often again. */
  soon(followed: Followed, env?: Env): void {
    const watch = this.#watchOf(followed);
    Object.assign(watch, { pauseMs: 0, newsAt: this.#core.clock.now(), env: env ?? watch.env });
    if (!this.#isStopped) watch.alarm.set(0);
  }

  /** What gh cannot answer is stored as the pull request's problem. */
  now({ sessionId, url }: Followed): Promise<void> {
    const watch = this.#watchOf({ sessionId, url });
    return watch.looks.run(async () => {
      watch.alarm.clear();
      const isNews = await this.#look(sessionId, url, watch);
      const record = this.#isStopped ? undefined : this.#table.find(sessionId, url);
      if (record?.state !== "open") return void this.#watches.delete(`${sessionId} ${url}`);
      const isWaiting = record.checks.some(({ state, logTries }) => state === "pending" || logTries);
      const time = this.#core.clock.now();
      if (isNews) watch.newsAt = time;
      const isRunning = isWaiting && !record.problem && time - watch.newsAt < CHECKS_RUN_MS;
      const longest = isRunning ? PAUSE_MS.whileChecksRun : PAUSE_MS.longest;
      watch.pauseMs = Math.min(Math.max(isNews ? 0 : watch.pauseMs * 2, PAUSE_MS.first), longest);
      if (!watch.alarm.isSet) watch.alarm.set(watch.pauseMs);
    });
  }

  stop(): void {
    this.#isStopped = true;
    for (const { alarm } of this.#watches.values()) alarm.stop();
  }

  #watchOf({ sessionId, url }: Followed): Watch {
    const { clock, log } = this.#core;
    const look = (): void =>
      void this.#background
        .run(() => this.now({ sessionId, url }))
        .catch((error: unknown) => log.error({ err: error }, "Could not follow a pull request"));
    const key = `${sessionId} ${url}`;
    const watch = this.#watches.get(key) ?? {
      alarm: new Alarm(look, clock),
      looks: new Serial(),
      pauseMs: 0,
      newsAt: clock.now(),
    };
    this.#watches.set(key, watch);
    return watch;
  }

  /** Says whether the pull request has changed. */
  async #look(sessionId: string, url: string, watch: Watch): Promise<boolean> {
    const known = this.#isStopped ? undefined : this.#table.find(sessionId, url);
    if (!known) return false;
    let isLasting = false;
    const found = await this.#read(known, watch).catch((error: unknown): Partial<PullRequestRecord> => {
      watch.env = undefined;
      isLasting = error instanceof CodeTapError && error.code !== "conflict";
      return { problem: messageOf(error) };
    });
    // A push or a message may have changed the record meanwhile.
    const before = this.#isStopped ? undefined : this.#table.find(sessionId, url);
    if (!before || before.head !== known.head) return before !== undefined;
    const now = { ...before, ...found };
    ignoreDiskFull(() => this.#store(before, now, isLasting));
    return (["head", "checks", "comments", "review"] as const).some(
      (key) => JSON.stringify(before[key]) !== JSON.stringify(now[key]),
    );
  }

  async #read(known: PullRequestRecord, watch: Watch): Promise<Partial<PullRequestRecord>> {
    const { records, environments, clock, home } = this.#core;
    const address = addressOf(known.url);
    if (!address) throw new CodeTapError("unsupported", `${known.url} is not the address of a pull request on GitHub.`);
    const session = records.table.find(known.sessionId);
    if (!session) {
      this.#table.handOver(known.sessionId, undefined);
      return {};
    }
    // A wrapper of gh may choose the account by the folder. A task's worktree can be gone, and is the worker's to write.
    const checkout = [mainWorkTreeOf(session.project)].find(isFolder);
    watch.env ??= await environments.recent(isFolder(session.cwd) ? session.cwd : checkout);
    const gh = new Gh(checkout ?? home.root, watch.env);
    const answer = await askAbout(gh, address);
    const { head, checks, ...facts } = factsOf(answer);
    const found = { ...facts, checkedAt: clock.now(), problem: answer.fault?.message };
    if (facts.state !== "open") return { ...found, head, checks, replacedHead: undefined };
    if (head === known.replacedHead) return found;
    return { ...found, head, checks: await withLogs(gh, address, checks, known.checks), replacedHead: undefined };
  }
}
