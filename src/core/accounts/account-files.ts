// Where accounts are written down: in the user's config, or by `codetap accounts add` in a private file of ours.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AccountsConfig } from "../../platform/config-file.ts";
import { loadAccounts } from "../../platform/config.ts";
import { makePrivateFolder, readText } from "../../platform/files.ts";
import type { Env, Home } from "../../platform/home.ts";
import { editJsonc, removeJsonc } from "../../platform/jsonc.ts";

export interface StoredAccount {
  adapter: string;
  name: string;
  env: Env;
}

export interface Stored extends Pick<AccountsConfig, "projects"> {
  accounts: StoredAccount[];
}

/** If an account is in both files, the config's variables win. */
export function readAccounts(home: Home): Stored {
  // A mistake in a config that says nothing of accounts must not keep anyone from starting an agent.
  if (!existsSync(ownFile(home)) && !/"(accounts|projects)"/.test(readText(home.config) ?? ""))
    return { accounts: [], projects: {} };
  const config = loadAccounts(home.config);
  const accounts = new Map<string, StoredAccount>();
  for (const file of [loadAccounts(ownFile(home)), config])
    for (const [adapter, byName] of Object.entries(file.accounts))
      for (const [name, { env }] of Object.entries(byName))
        accounts.set(`${adapter} ${name}`, {
          adapter,
          name,
          env: { ...accounts.get(`${adapter} ${name}`)?.env, ...env },
        });
  return { accounts: [...accounts.values()], projects: config.projects };
}

/** Writes to a private file, since many people keep their config in a repository of dotfiles. */
export function saveAccount(home: Home, { adapter, name, env }: StoredAccount): void {
  makePrivateFolder(home.accounts);
  editJsonc(ownFile(home), ["accounts", adapter, name], { env });
}

export function forgetAccount(home: Home, { adapter, name }: StoredAccount): void {
  for (const path of [home.config, ownFile(home)]) removeJsonc(path, ["accounts", adapter, name]);
}

function ownFile(home: Home): string {
  return join(home.accounts, "accounts.json");
}
