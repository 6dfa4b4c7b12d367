import fs from "node:fs";
import { ADAPTERS } from "../agents/registry.ts";
import { isThere, KeptCopy } from "../core/sessions/kept-copy.ts";
import { SessionTable } from "../core/store/sessions.ts";
import { MachineTable } from "../features/machines/table.ts";
import type { Env, Home } from "../platform/home.ts";
import { readOnly } from "../platform/sqlite/database.ts";

/** Removes what launches put in the agents' folders, wherever a session had those. Gives the paths. */
export function removeLeftovers(home: Home, env: Env): string[] {
  const used = fs.existsSync(home.database) ? readOnly(home.database, (db) => new SessionTable(db).homes()) : [];
  return ADAPTERS.flatMap(({ id, leftovers }) => {
    const homes = [env, ...used.filter(({ adapter }) => adapter === id).map(({ homeVariables }) => homeVariables)];
    return homes.flatMap((variables) => leftovers?.remove(variables) ?? []);
  });
}

export function hasJoinedMachines(home: Home): boolean {
  return fs.existsSync(home.database) && readOnly(home.database, (db) => new MachineTable(db).all().length > 0);
}

/** How many kept conversations the agents no longer have. */
export function countOnlyCopies(home: Home): number {
  return KeptCopy.all(home).filter(({ notes }) => notes && !isThere(notes.record.conversationPath)).length;
}
