import fs from "node:fs";
import { connect, type Socket } from "node:net";

/** Undefined if nothing listens on that Unix socket. */
export function tryConnect(path: string): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(socket)).on("error", () => resolve(undefined));
  });
}

/**
 * Keeps a second name for another program's socket, and brings the first back from it once that is deleted. A program
 * may put a link there in place of the socket itself.
 */
export function keepSocket(path: string, spare: string): void {
  const [original, copy] = [path, spare].map((name) => fs.lstatSync(name, { throwIfNoEntry: false }));
  const found = original ?? copy;
  if (!found || (original && copy)) return;
  const [from, to] = original ? [path, spare] : [spare, path];
  try {
    if (found.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    else fs.linkSync(from, to);
  } catch {
    // The program has just ended, or the two names are on different disks.
  }
}
