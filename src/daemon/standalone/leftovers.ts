import fs from "node:fs";
import { basename } from "node:path";
import { journalVariables } from "../../agents/conversation/journal.ts";
import { ADAPTERS } from "../../agents/registry.ts";
import { Accounts } from "../../core/accounts/accounts.ts";
import { Agents } from "../../core/agents/agents.ts";
import { isThere, KeptCopy } from "../../core/sessions/kept-copy.ts";
import { SessionTable } from "../../core/store/sessions.ts";
import { MachineTable } from "../../features/machines/table.ts";
import { defaultConfig } from "../../platform/config.ts";
import { filesUnder } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import type { Env, Home } from "../../platform/home.ts";
import { readOnly } from "../../platform/sqlite/database.ts";
import type { Account } from "../../protocol/account.ts";

/** Removes what launches and kept copies put in the agents' folders, wherever a session had those. Gives the paths. */
export function removeLeftovers(home: Home, env: Env): string[] {
  const used = fs.existsSync(home.database) ? readOnly(home.database, (db) => new SessionTable(db).homes()) : [];
  const ofLaunches = ADAPTERS.flatMap(({ id, leftovers }) => {
    const homes = [env, ...used.filter(({ adapter }) => adapter === id).map(({ homeVariables }) => homeVariables)];
    return homes.flatMap((variables) => leftovers?.remove(variables) ?? []);
  });
  return [...ofLaunches, ...KeptCopy.all(home).flatMap((copy) => copy.unlink() ?? [])];
}

export function hasJoinedMachines(home: Home): boolean {
  return fs.existsSync(home.database) && readOnly(home.database, (db) => new MachineTable(db).all().length > 0);
}

/** The accounts, removed ones too, whose conversations would go if the user deleted CodeTap's folder. */
export function accountsWithConversations(home: Home): Pick<Account, "name" | "adapter" | "home">[] {
  const agents = new Agents(ADAPTERS, defaultConfig(), home, { profileProblem: undefined });
  return new Accounts(home, agents).homes().flatMap(({ variables, ...account }) => {
    const withCopies = { ...variables, ...journalVariables(home.journal, account.adapter) };
    const trees = agents.adapter(account.adapter).history?.files?.saved.trees(withCopies) ?? [];
    const hasAny = trees.some(({ root, files }) => filesUnder(root).some((path) => files.test(basename(path))));
    return hasAny && isInside(home.root, account.home) ? account : [];
  });
}

/** How many kept conversations the agents no longer have. */
export function countOnlyCopies(home: Home): number {
  return KeptCopy.all(home).filter(({ notes }) => notes && !isThere(notes.record.conversationPath)).length;
}
