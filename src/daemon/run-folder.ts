import fs from "node:fs";
import { Alarm, onBeat, Serial } from "../platform/async.ts";
import { makePrivateFolder } from "../platform/files.ts";
import type { Home } from "../platform/home.ts";
import type { Log } from "../platform/log.ts";

/** Lets an `rm -r` finish first, which would fail on a folder that fills again. */
const SETTLE_MS = 100;
const BACKSTOP_MS = 2000;

/**
 * Brings back the sockets that somebody deleted, as a cleaner of temporary files does. Each of `restorers` makes its own
 * again if it is missing. Resolves after the first round, with the function that stops.
 */
export async function keepRunFolder(
  home: Home,
  log: Log,
  restorers: (() => Promise<void> | void)[],
): Promise<() => Promise<void>> {
  const rounds = new Serial();
  const soon = new Alarm(() => void rounds.run(restore));
  let watcher: fs.FSWatcher | undefined;

  async function restore(): Promise<void> {
    // A home that was deleted whole is meant to be gone.
    if (!fs.existsSync(home.launches)) return;
    for (const step of [watchFolder, ...restorers]) {
      try {
        await step();
      } catch (error) {
        log.error({ err: error }, "Could not restore a socket");
      }
    }
  }

  /** The watcher is made anew each time, since the folder may have been replaced. */
  function watchFolder(): void {
    if (!fs.existsSync(home.socket)) makePrivateFolder(home.run);
    watcher?.close();
    watcher = fs.watch(home.run, { persistent: false }, (event) => event === "rename" && soon.set(SETTLE_MS));
    watcher.on("error", () => undefined);
  }

  const stopBackstop = onBeat(BACKSTOP_MS, () => fs.existsSync(home.socket) || soon.set(SETTLE_MS));
  await rounds.run(restore);
  return () => {
    soon.stop();
    stopBackstop();
    return rounds.run(() => watcher?.close());
  };
}
