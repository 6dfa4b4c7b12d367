import { fileURLToPath } from "node:url";
import { IndexerProcess } from "../features/history/indexer-process.ts";
import type { Env, Home } from "../platform/home.ts";
import type { DaemonInfo } from "../protocol/machine.ts";

/** Runs the daemon. The indexer's process is started first, so that the two load their code side by side. */
export async function bootDaemon(home: Home, env: Env, onReady: (info: DaemonInfo) => void): Promise<void> {
  const indexer = new IndexerProcess(fileURLToPath(new URL("indexer.js", import.meta.url)), home);
  indexer.start();
  try {
    const { runDaemon } = await import("./daemon.ts");
    await runDaemon(home, env, indexer, onReady);
  } finally {
    await indexer.stop();
  }
}
