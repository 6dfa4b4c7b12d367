import type { LimitFigure } from "../../agents/facets.ts";
import type { CoreApi, SessionRecord } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Env } from "../../platform/home.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import type { LimitsChange } from "../../protocol/events.ts";
import { limitAt, tightestWindow } from "../../protocol/limits.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Limit } from "../../protocol/usage.ts";
import type { SavedLimits } from "../history/jobs.ts";
import { LimitTable } from "./table.ts";

/** A figure that comes within this of a limited turn is of that same refusal. */
const SAME_REFUSAL_MS = 60_000;
/** An open screen asks again and again, and must not start a login shell each time. */
const PATH_MEMORY_MS = 10 * 60_000;

/** How much more an account can take. */
export interface Room {
  /** What is left of its fullest window. It is 0 at a limit, and undefined if the agent has given no figure. */
  percent?: number;
  /** With no room: when there is some again, if the agent has said so. */
  resetsAt?: number;
}

/** Knows how much of each account's plan is used, from what the agents say while they work. */
export class Limits {
  readonly #core: CoreApi;
  readonly #table: LimitTable;
  readonly #known: Map<string, Limit>;
  readonly #listeners = new Set<(change: LimitsChange) => void>();
  #login: { at: number; env: Env } | undefined;

  constructor(core: CoreApi) {
    this.#core = core;
    this.#table = new LimitTable(core.db);
    this.#known = new Map(this.#table.all().map((limit) => [keyOf(limit), limit]));
    core.limitNews.subscribe((record, figure) => this.#takeFigure(record, figure));
    core.accounts.onChange(() => this.#tell());
    core.hub.subscribe((change) => change.type === "turn" && this.#takeTurn(change.sessionId, change.turn));
  }

  /** An account's limit as it stands now. */
  of(adapter: string, account = DEFAULT_ACCOUNT): Limit {
    return limitAt(this.#stored({ adapter, account }), this.#core.clock.now());
  }

  room(adapter: string, account?: string): Room {
    const limit = this.of(adapter, account);
    const window = tightestWindow(limit);
    const isSpent = window !== undefined && window.usedPercent >= 100;
    if (!isSpent && !limit.reached) return window ? { percent: 100 - window.usedPercent } : {};
    const resetsAt = Math.max((isSpent && window.resetsAt) || 0, limit.reached?.resetsAt ?? 0);
    return { percent: 0, ...(resetsAt > 0 && { resetsAt }) };
  }

  /** The limits of which anything is known, except those of accounts that were removed. */
  known(): Limit[] {
    const { accounts } = this.#core;
    return [...this.#known.values()]
      .filter(({ adapter, account }) => account === DEFAULT_ACCOUNT || accounts.namesOf(adapter).includes(account))
      .map(({ adapter, account }) => this.of(adapter, account));
  }

  /** Every account that can be used, each with its figures or with why it has none. */
  async list(): Promise<Limit[]> {
    const { agents, environments, clock } = this.#core;
    if (!this.#login || clock.now() - this.#login.at > PATH_MEMORY_MS)
      this.#login = { at: clock.now(), env: await environments.recent() };
    const { env } = this.#login;
    return agents.adapters.flatMap((adapter) => {
      const { id, displayName, limits } = adapter;
      const known = this.known().flatMap((limit) => (limit.adapter === id ? limit.account : []));
      const accounts = new Set([
        ...(agents.isInstalled(adapter, env) ? [DEFAULT_ACCOUNT] : []),
        ...this.#core.accounts.namesOf(id),
        ...known,
      ]);
      const note = limits ? `No figure yet. ${limits.given}` : `${displayName} gives no figure for its limits.`;
      return [...accounts].map((account) => {
        const limit = this.of(id, account);
        return limit.windows.length > 0 ? limit : { ...limit, note };
      });
    });
  }

  subscribe(listener: (change: LimitsChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /**
   * Takes the figures of turns that ran outside CodeTap. Our own turns have reported already, perhaps under another
   * account.
   */
  takeSaved(saved: SavedLimits[]): void {
    const { records, catalog } = this.#core;
    for (const { figure, ...conversation } of saved) {
      const id = records.table.idOf(conversation);
      const record = id && !catalog.isLive(id) && records.table.find(id);
      // A conversation that was copied to another account begins with the figures of the first.
      if (record && figure.at > Math.max(record.lastTurn?.endedAt ?? 0, record.openedAt ?? 0))
        this.#takeFigure(record, figure);
    }
  }

  #takeFigure(record: SessionRecord, figure: LimitFigure): void {
    const now = this.#core.clock.now();
    const at = Math.min(figure.at, now);
    const { reached, ...limit } = this.#stored(accountOf(record));
    const { reportedAt = 0 } = limit;
    // One that lies in the future is from before the clock was set back.
    if (at < reportedAt && reportedAt <= now) return;
    const windows = figure.windows
      .map((window) => ({ ...window, usedPercent: Math.min(Math.max(Number(window.usedPercent.toFixed(2)), 0), 100) }))
      .toSorted((a, b) => a.minutes - b.minutes);
    const isStillReached = reached && at < reached.at + SAME_REFUSAL_MS;
    this.#save({ ...limit, windows, reportedAt: at, ...(isStillReached && { reached }) });
  }

  /** This is all that is known of an agent that gives no figure. A plan may also have limits that no window shows. */
  #takeTurn(sessionId: string, { outcome, startedAt, endedAt = startedAt, resetsAt, summary }: Turn): void {
    const wasAnswered = outcome === "completed" && summary !== undefined;
    const record = (outcome === "limited" || wasAnswered) && this.#core.records.table.find(sessionId);
    if (!record) return;
    const { reached, ...limit } = this.#stored(accountOf(record));
    if (outcome === "limited" && endedAt > (reached?.at ?? 0))
      this.#save({ ...limit, reached: { at: endedAt, resetsAt: resetsAt ?? null } });
    else if (wasAnswered && reached && startedAt >= reached.at) this.#save(limit);
  }

  #stored(account: Pick<Limit, "adapter" | "account">): Limit {
    return this.#known.get(keyOf(account)) ?? { ...account, windows: [] };
  }

  #save(limit: Limit): void {
    if (JSON.stringify(limit) === JSON.stringify(this.#known.get(keyOf(limit)))) return;
    ignoreDiskFull(() => this.#table.save(limit));
    this.#known.set(keyOf(limit), limit);
    this.#tell();
  }

  #tell(): void {
    for (const listener of this.#listeners) listener({ type: "limits", limits: this.known() });
  }
}

function accountOf({ adapter, account = DEFAULT_ACCOUNT }: SessionRecord): Pick<Limit, "adapter" | "account"> {
  return { adapter, account };
}

function keyOf({ adapter, account }: Pick<Limit, "adapter" | "account">): string {
  return `${adapter} ${account}`;
}
