// Each launch's folder has a copy of its rows, so that its agent is found again if the database loses them.
import fs from "node:fs";
import { join } from "node:path";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import { copyPin } from "../environment/provider-pin.ts";
import type { Parts } from "../parts.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/sessions.ts";

const FILE = "rows.json";

interface Rows {
  record: SessionRecord;
  stored: LaunchRecord;
}

export function tokenPath(folder: string): string {
  return join(folder, "token");
}

/** An agent that was started by hand has no folder. */
export function copyRows(home: Home, rows: Rows): void {
  copyPin(home, rows.record);
  if (rows.stored.host === "byHand") return;
  const path = join(home.launches, rows.stored.id, FILE);
  fs.writeFileSync(`${path}.new`, JSON.stringify(rows), { mode: 0o600 });
  fs.renameSync(`${path}.new`, path);
}

/** Keeps something about a launch for the daemon that takes over. */
export function noteLaunch(
  { store, home }: Parts,
  { record, stored }: Rows,
  note: Pick<LaunchRecord, "memory" | "process">,
): void {
  store.launches.save(Object.assign(stored, note));
  copyRows(home, { record, stored });
}

/** Call it before the history is listed, which would give their conversations to new sessions. */
export function restoreRows({ store, home, log }: Parts): void {
  const known = store.launches.all().map(({ id }) => id);
  for (const id of listFolder(home.launches).filter((name) => !known.includes(name))) {
    const rows = parseJson(readText(join(home.launches, id, FILE))) as Rows | undefined;
    if (!rows) continue;
    const { record, stored } = rows;
    // Its agent says again which conversation it is in.
    const isTaken = store.sessions.find(record.conversationId ?? "") !== undefined;
    try {
      if (!store.sessions.find(record.id)) store.sessions.save(isTaken ? { ...record, conversationId: null } : record);
      store.launches.save(stored);
    } catch (error) {
      log.error({ err: error, sessionId: record.id }, "Could not restore a launch");
    }
  }
  ignoreDiskFull(() => store.messages.dropThoseOfLostSessions());
}
