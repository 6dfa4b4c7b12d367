// A release of OpenCode makes or migrates its database at its first start, with no lock. Of several that do so at once, as in a
// race, all but one exit.
import { once } from "node:events";
import fs from "node:fs";
import { connect } from "node:net";
import { poll } from "../../platform/async.ts";
import type { Launch } from "../adapter.ts";
import { databasePath } from "./paths.ts";

const PATIENCE_MS = 60_000;

/** For each release and database, whether its first server has begun to listen. */
const firstStarts = new Map<string, Promise<boolean>>();

/** Waits until the database is migrated, unless this launch is the one that migrates it. */
export async function awaitFirstStart(
  { env, version, folder }: Pick<Launch, "env" | "version" | "folder">,
  address: { host: string; port: number },
): Promise<void> {
  const key = `${version} ${databasePath(env)}`;
  for (let first = firstStarts.get(key); first; first = firstStarts.get(key)) if (await first) return;
  // A launch that has ended has no folder.
  const outcome = async (): Promise<string | false> =>
    fs.existsSync(folder) ? (await listens(address)) && "listens" : "ended";
  const first = poll(outcome, PATIENCE_MS, 100).then((how) => {
    if (how !== "listens") firstStarts.delete(key);
    return how === "listens";
  });
  firstStarts.set(key, first);
}

async function listens(address: { host: string; port: number }): Promise<boolean> {
  const socket = connect(address);
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
