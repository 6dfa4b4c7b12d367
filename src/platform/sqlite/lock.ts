import fs from "node:fs";
import { tryLock } from "./database.ts";
import { isDamage } from "./rescue.ts";

export interface HomeLock {
  release(): void;
  /** What to tell the user, if the file was damaged. */
  warning?: string;
}

/** The daemon's lock. Its file is always empty, so whatever is in it is damage, and is taken out. */
export function takeLock(path: string): HomeLock | undefined {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats || (stats.isFile() && stats.size === 0)) return tryLock(path);
  if (stats.isFile() && isHeld(path)) return undefined;
  // The file is emptied and not replaced, since two daemons that start now must lock the same file.
  if (stats.isFile()) fs.truncateSync(path);
  else fs.renameSync(path, `${path}.damaged-${Date.now()}`);
  const lock = tryLock(path);
  return lock && { ...lock, warning: `${path} was damaged, and has been made anew. It holds no data.` };
}

function isHeld(path: string): boolean {
  try {
    const lock = tryLock(path);
    lock?.release();
    return lock === undefined;
  } catch (error) {
    // SQLite reads the file only once it has its lock.
    if (isDamage(error)) return false;
    throw error;
  }
}
