import { type CoreApi, projectEntries, type SessionRecord } from "../../core/api.ts";
import { realFolder } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { DEFAULT_ACCOUNT, withAccount } from "../../protocol/account-text.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Limits } from "../usage/limits.ts";

const AUTO = "auto";

export interface Target {
  adapter: string;
  account: string;
}

/** Where a session can go, and which of those has room. */
export class Targets {
  readonly #core: CoreApi;
  readonly #limits: Pick<Limits, "room">;

  constructor(core: CoreApi, limits: Pick<Limits, "room">) {
    this.#core = core;
    this.#limits = limits;
  }

  /** An entry is `AGENT` or `AGENT:ACCOUNT`. It throws for one that names neither. */
  parse(entry: string, cwd: string): Target {
    const { agents, accounts } = this.#core;
    const [id = "", name] = entry.split(":");
    const { id: adapter } = agents.adapter(id);
    const ofProject = projectEntries(accounts, cwd).find((one) => one.accounts[adapter])?.accounts[adapter];
    const account = name ?? ofProject ?? DEFAULT_ACCOUNT;
    return { adapter, account: account === DEFAULT_ACCOUNT ? account : accounts.get(account, adapter).name };
  }

  /** The list that the user gave a task, else the project's in their own config. */
  fallbackOf({ fallback, cwd }: Pick<SessionRecord, "fallback" | "cwd">): string[] {
    return fallback ?? projectEntries(this.#core.accounts, cwd).find((entry) => entry.fallback)?.fallback ?? [];
  }

  /** A launch that names the agent `auto`, with the entry of its list that has the most room. Of equals, the first. */
  resolve<Wish extends { cwd: string; adapter?: string; account?: string; fallback?: string[] }>(
    wish: Wish,
    except?: SessionRecord,
  ): Wish {
    if (wish.adapter !== AUTO) return wish;
    if (wish.account !== undefined)
      throw new CodeTapError("bad_request", `"${AUTO}" chooses the account too. Leave the account out.`);
    const cwd = realFolder(wish.cwd);
    const listed = this.fallbackOf({ ...wish, cwd }).map((entry) => this.parse(entry, cwd));
    const soonest = ({ adapter, account }: Target): number => this.#limits.room(adapter, account).resetsAt ?? 2 ** 53;
    const [best] = listed
      .filter((target) => !except || !isWhere(except, target))
      .toSorted((a, b) => this.roomOf(b) - this.roomOf(a) || soonest(a) - soonest(b));
    if (best) return { ...wish, ...best };
    throw new CodeTapError(
      "bad_request",
      `"${AUTO}" chooses from this project's fallback list, which names no other agent or account. Give the project a \`fallback\` under \`projects\` in CodeTap's config.`,
    );
  }

  /** In percent. An account that has given no figure is unused, but an agent that never gives one cannot be counted on. */
  roomOf({ adapter, account }: Target): number {
    const givesFigures = this.#core.agents.adapter(adapter).limits?.given !== undefined;
    return this.#limits.room(adapter, account).percent ?? (givesFigures ? 100 : 1);
  }

  /** Every installed agent and account with room but the session's own. Those of its own agent come first. One that may never ask is left out. */
  others(record: SessionRecord, env: Env): Target[] {
    const { agents, accounts } = this.#core;
    const isOwn = ({ adapter }: Target): number => Number(adapter === record.adapter);
    return agents.adapters
      .filter((adapter) => adapter.id === record.adapter || (!adapter.caution && agents.isInstalled(adapter, env)))
      .flatMap(({ id }) => [DEFAULT_ACCOUNT, ...accounts.namesOf(id)].map((account) => ({ adapter: id, account })))
      .filter((target) => !isWhere(record, target) && this.roomOf(target) > 0)
      .toSorted((a, b) => isOwn(b) - isOwn(a) || this.roomOf(b) - this.roomOf(a));
  }

  name({ adapter, account }: Pick<SessionRecord, "adapter" | "account">): string {
    return withAccount(
      this.#core.agents.adapter(adapter).displayName,
      account === DEFAULT_ACCOUNT ? undefined : account,
    );
  }
}

export function isWhere(place: Pick<SessionRecord, "adapter" | "account">, { adapter, account }: Target): boolean {
  return place.adapter === adapter && (place.account ?? DEFAULT_ACCOUNT) === account;
}
