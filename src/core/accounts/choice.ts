// Which account a new session gets.
import type { Adapter } from "../../agents/adapter.ts";
import type { Config } from "../../platform/config-file.ts";
import { isInside, realFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import { type Env, expandTilde } from "../../platform/home.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { Accounts } from "./accounts.ts";

export interface AccountWish {
  cwd: string;
  /** The account that the launch names. */
  account?: string;
  /** An agent asks, and not the user. */
  isByAgent?: boolean;
  /** The session that starts this one, or whose work it is about. */
  relative?: SessionRecord;
}

/** The entries of the user's config that cover a folder, the nearest first. A worktree counts as its project. */
export function projectEntries(accounts: Pick<Accounts, "projects">, cwd: string): Config["projects"][string][] {
  return Object.entries(accounts.projects())
    .map(([folder, entry]) => ({ folder: realIfThere(folder), entry }))
    .filter(({ folder }) => isInside(folder, cwd) || isInside(folder, locate(cwd).project.path))
    .toSorted((a, b) => b.folder.length - a.folder.length)
    .map(({ entry }) => entry);
}

export function projectDefault(accounts: Accounts, adapterId: string, cwd: string): string | undefined {
  return projectEntries(accounts, cwd).find((entry) => entry.accounts[adapterId])?.accounts[adapterId];
}

/** Undefined is the agent's default account. `env` may name an account's home, as in a shell that was set up for it. */
export function chooseAccount(accounts: Accounts, adapter: Adapter, wish: AccountWish, env: Env): string | undefined {
  const { cwd, account: asked, isByAgent, relative } = wish;
  const ofProject = projectDefault(accounts, adapter.id, cwd);
  const ofRelative = relative?.adapter === adapter.id ? (relative.account ?? DEFAULT_ACCOUNT) : undefined;
  const isNear = relative?.project === locate(cwd).project.path;
  const usual =
    (isNear ? ofRelative : undefined) ??
    ofProject ??
    ofRelative ??
    accounts.nameOfHome(adapter.id, env) ??
    DEFAULT_ACCOUNT;
  const name = asked ?? usual;
  if (isByAgent && name !== usual && name !== ofProject)
    throw new CodeTapError(
      "forbidden",
      `An agent can use only an account that the user chose, which here is "${usual}". Leave the account out, or ask the user.`,
    );
  if (name === DEFAULT_ACCOUNT) return undefined;
  if (asked !== undefined) return accounts.get(asked, adapter.id).name;
  if (name === ofProject && !accounts.list().some((one) => one.adapter === adapter.id && one.name === name))
    throw new CodeTapError(
      "bad_config",
      `In CodeTap's config, \`projects\` gives this folder the account "${name}", which ${adapter.displayName} does not have. Add that account, change that entry, or name another account.`,
    );
  return name;
}

function realIfThere(folder: string): string {
  try {
    return realFolder(folder);
  } catch {
    return expandTilde(folder);
  }
}
