import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Adapter } from "../../agents/adapter.ts";
import { hasFacet, needFacet } from "../../agents/facets.ts";
import { ACCOUNT_VARIABLE, type AccountMark } from "../../agents/shared/account.ts";
import type { Config } from "../../platform/config-file.ts";
import { isFolder, listFolder, makePrivateFolder } from "../../platform/files.ts";
import { type Env, expandTilde, type Home } from "../../platform/home.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import type { Account, AccountBody } from "../../protocol/account.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Agents } from "../agents/agents.ts";
import { forgetAccount, readAccounts, saveAccount, type Stored, type StoredAccount } from "./account-files.ts";

export type AccountHome = Pick<Account, "adapter" | "name" | "home"> & { variables: Env };

/**
 * The agents' named accounts. Each has a home folder of its own, also one that is a set of variables: a sign-in in a
 * shared home could win over those, and a conversation's folder says whose it is.
 */
export class Accounts {
  readonly #home: Home;
  readonly #agents: Pick<Agents, "adapters" | "adapter">;
  readonly #listeners: (() => void)[] = [];
  #stored: Stored = { accounts: [], projects: {} };

  constructor(home: Home, agents: Pick<Agents, "adapters" | "adapter">) {
    this.#home = home;
    this.#agents = agents;
  }

  list(): Account[] {
    return this.#read().accounts.map((stored) => this.#describe(stored));
  }

  /** The names of one agent's accounts. It never throws. */
  namesOf(adapterId: string): string[] {
    return this.#readOrRecall().flatMap(({ adapter, name }) => (adapter === adapterId ? name : []));
  }

  /** The entries of the user's config, by the folder that each is for. */
  projects(): Config["projects"] {
    return this.#read().projects;
  }

  /** With no adapter, only one agent may have that name. */
  get(name: string, adapterId?: string): Account {
    return this.#describe(this.#find(name, adapterId));
  }

  /** The agent that a launch means by naming only an account. */
  ownerOf(name: string | undefined): string | undefined {
    const owners = name === undefined ? [] : this.list().filter((account) => account.name === name);
    return owners.length === 1 ? owners[0]?.adapter : undefined;
  }

  add({ name, adapter: id, env = {} }: AccountBody): Account {
    const { displayName, accounts } = needFacet(this.#agents.adapter(id), "accounts");
    const given = env[accounts.homeVariable];
    if (given && !(isAbsolute(expandTilde(given)) && isFolder(expandTilde(given))))
      throw new CodeTapError("bad_folder", `${accounts.homeVariable} must be the full path of a folder that exists.`);
    const account = this.#describe({ adapter: id, name, env });
    const same = this.list().find((one) => one.adapter === id && (one.name === name || one.home === account.home));
    if (same) {
      const cause = `${displayName} already has the account "${same.name}"${same.name === name ? "" : " in that folder"}`;
      throw new CodeTapError("conflict", `${cause}. Use that one, or remove it first.`);
    }
    saveAccount(this.#home, { adapter: id, name, env });
    if (!given) makePrivateFolder(account.home);
    this.#read();
    return account;
  }

  /** The account's folder stays, and its running sessions go on. */
  remove(name: string, adapterId?: string): Account {
    const stored = this.#find(name, adapterId);
    forgetAccount(this.#home, stored);
    this.#read();
    return this.#describe(stored);
  }

  /**
   * The one answer to which environment and home an agent gets under an account. `env` is what it would get with no
   * accounts at all, and no `name` is its default account. The home is ready for use afterwards.
   */
  async environment(adapter: Adapter, name: string | undefined, env: Env): Promise<Env> {
    const homeVariable = this.#homeVariable(adapter.id);
    const usual = this.nameOfHome(adapter.id, env) ? without(env, (one) => one === homeVariable) : env;
    if (name === undefined) return usual;
    const support = needFacet(adapter, "accounts").accounts;
    const stored = this.#read().accounts.find((one) => one.adapter === adapter.id && one.name === name);
    if (!stored) throw removed(adapter, name);
    const { [homeVariable]: given, ...own } = stored.env;
    const { home } = this.#describe(stored);
    const added = { ...support.variables?.(home, usual), [homeVariable]: home };
    const [ownNames, addedNames] = [Object.keys(own), Object.keys(added)];
    const mark: AccountMark = { adapter: adapter.id, name, own: ownNames, added: addedNames, shares: !given };
    const ofAccount = { ...added, ...own, [ACCOUNT_VARIABLE]: JSON.stringify(mark) };
    // A folder that the user brought is theirs, and stays as it is.
    if (!given) {
      makePrivateFolder(home);
      await support.share(usual, ofAccount);
    }
    const provider = await adapter.variables?.provider(ofAccount);
    return { ...without(usual, (one) => Boolean(provider?.test(one)) || support.overriding.test(one)), ...ofAccount };
  }

  /** Every folder that may hold an account's conversations, also one of an account that was removed. It never throws. */
  homes(): AccountHome[] {
    const known = this.#readOrRecall();
    return this.#agents.adapters.filter(hasFacet("accounts")).flatMap(({ id: adapter, accounts }) => {
      const made = listFolder(join(this.#home.accounts, adapter)).filter((name) => !name.startsWith("."));
      const all = [
        ...known.filter((one) => one.adapter === adapter),
        ...made.map((name) => ({ adapter, name, env: {} })),
      ].map((stored) => this.#describe(stored));
      const byHome = new Map(all.map(({ home, name }) => [home, name]));
      return [...byHome].map(([home, name]) => ({ adapter, name, home, variables: { [accounts.homeVariable]: home } }));
    });
  }

  /** The account whose home these variables name, if any. It reads no file, since the history asks for each of its rows. */
  nameOfHome(adapterId: string, variables: Env): string | undefined {
    const named = variables[this.#homeVariable(adapterId)];
    if (!named) return undefined;
    const home = resolve(named);
    if (dirname(home) === join(this.#home.accounts, adapterId)) return basename(home);
    return this.#stored.accounts.find((one) => one.adapter === adapterId && this.#describe(one).home === home)?.name;
  }

  /** Called when the accounts are found to have changed. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** The files are read at each use, so that an edit counts at once. It throws if one has a mistake. */
  #read(): Stored {
    const before = JSON.stringify(this.#stored);
    this.#stored = readAccounts(this.#home);
    if (JSON.stringify(this.#stored) !== before) for (const listener of this.#listeners) listener();
    return this.#stored;
  }

  /** Falls back on the last good reading, for callers that only show accounts. The next launch reports the mistake. */
  #readOrRecall(): StoredAccount[] {
    try {
      return this.#read().accounts;
    } catch {
      return this.#stored.accounts;
    }
  }

  #find(name: string, adapterId: string | undefined): StoredAccount {
    const agent = adapterId === undefined ? undefined : this.#agents.adapter(adapterId).displayName;
    if (name === DEFAULT_ACCOUNT)
      throw new CodeTapError(
        "bad_request",
        `"${name}" is an agent's usual sign-in. Use the agent's own commands for it.`,
      );
    const all = this.#read().accounts.filter(({ adapter }) => adapter === (adapterId ?? adapter));
    const [found, ...others] = all.filter((one) => one.name === name);
    if (found && others.length === 0) return found;
    if (found)
      throw new CodeTapError("bad_request", `Several agents have an account "${name}". Say which, with --adapter.`);
    const fix = `\`codetap accounts\` lists them, and \`codetap accounts add\` makes one`;
    throw new CodeTapError("bad_request", `${agent ? `${agent} has` : "There is"} no account "${name}". ${fix}.`);
  }

  #describe({ adapter, name, env }: StoredAccount): Account {
    const given = env[this.#homeVariable(adapter)];
    const home = given ? resolve(this.#home.root, expandTilde(given)) : join(this.#home.accounts, adapter, name);
    return { name, adapter, home, variables: Object.keys(env) };
  }

  #homeVariable(adapterId: string): string {
    return this.#agents.adapters.find(({ id }) => id === adapterId)?.accounts?.homeVariable ?? "";
  }
}

function removed({ id, displayName }: Adapter, name: string): CodeTapError {
  return new CodeTapError(
    "conflict",
    `That needs the account "${name}" of ${displayName}, which was removed. To go on, add it again: \`codetap accounts add ${name} --adapter ${id}\`, with its variables if it had any.`,
  );
}

function without(env: Env, isDropped: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isDropped(name)));
}
