// The order of the start and the stop. `features.ts` makes the features, and `server/start.ts` opens the ports.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createCore } from "../core/core.ts";
import type { IndexerProcess } from "../features/history/indexer-process.ts";
import { keepAwake } from "../features/upkeep/awake.ts";
import { loadConfig } from "../platform/config.ts";
import { makePrivateFolder } from "../platform/files.ts";
import type { Env, Home } from "../platform/home.ts";
import { openLog } from "../platform/log.ts";
import { type HomeLock, takeLock } from "../platform/sqlite/lock.ts";
import { rescueIfDamaged } from "../platform/sqlite/rescue.ts";
import { VERSION } from "../protocol/build.ts";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import type { DaemonInfo } from "../protocol/machine.ts";
import { findSurroundings } from "./assemble.ts";
import { describeDamage } from "./damage.ts";
import { createFeatures } from "./features.ts";
import { keepRunFolder } from "./run-folder.ts";
import { Status } from "./status.ts";

const WARM_UP_AFTER_MS = 15_000;

/** Serves until a signal or a client stops it. `onReady` is called once it answers. */
export async function runDaemon(
  home: Home,
  env: Env,
  indexer: IndexerProcess,
  onReady: (info: DaemonInfo) => void,
): Promise<void> {
  const config = loadConfig(home, env);
  const lock = lockHome(home);
  const log = openLog(home.log);
  // One fault must not cut every other session off from its phone.
  process.on("uncaughtException", (error) => log.error({ err: error }, "Uncaught error"));
  const status = new Status(home, config, log);
  await status.certificate.ensure();

  // The first start makes the token after the database, so with a token there must be a database too.
  const rescued = rescueIfDamaged(home.database, home.spare, fs.existsSync(home.ownerToken));
  const { tmux, ...surroundings } = await findSurroundings(home, config, env, log);
  const core = createCore(surroundings);
  const running = createFeatures(core, { tmux, indexer, env, appUrl: () => status.info().url });
  const { features } = running;
  status.warn(rescued && describeDamage(home, rescued, features));
  status.warn(lock.warning);

  const [stopped, recovered] = [deferred(), deferred()];
  const stop = async (all: boolean): Promise<void> => {
    await running.finish(all);
    // The reply must go first.
    setTimeout(stopped.resolve, 10);
  };
  // The server is most of our code, so the indexer works while it loads.
  const { startServer } = await import("./server/start.ts");
  // The port is opened before the features start, so that no agent has been touched if it is taken.
  const server = await startServer({ core, features, status, env, stop, recovered: recovered.promise });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stopped.resolve);
  // A suspended daemon would stop reading from tmux, and tmux would then hold the agents up.
  process.on("SIGTSTP", () => undefined);
  const stopKeeping = await keepRunFolder(home, log, [
    () => server.restoreSocket(),
    () => tmux.restoreSocket(),
    () => core.lifecycle.launcher.keepSockets(),
    () => running.restoreScript(),
  ]);
  await running.start();
  recovered.resolve();
  log.info({ version: VERSION, host: status.host, port: status.port, live: core.lifecycle.all().length }, "Started");
  onReady(status.info());
  const allowSleep = keepAwake(core, env, () => features.tasks.runsCommands);
  void core.environments.recent().then(async (agentEnv) => {
    // Asking the agents for their versions takes seconds of processor time, so that waits for the list of sessions, and
    // for the command that has started the daemon.
    await Promise.all([features.history.indexing.until("listed"), sleep(WARM_UP_AFTER_MS, undefined, { ref: false })]);
    await core.agents.list(agentEnv);
  });

  await stopped.promise;
  allowSleep();
  await running.stop();
  await stopKeeping();
  await server.stopServing();
  await running.release();
  await core.release();
  await tmux.stopIfEmpty();
  log.info("Stopped");
  core.db.close();
  server.removeSocket();
  lock.release();
}

function lockHome(home: Home): HomeLock {
  try {
    fs.mkdirSync(home.root, { recursive: true, mode: 0o700 });
    for (const folder of [home.run, home.launches]) makePrivateFolder(folder);
  } catch (error) {
    if (error instanceof CodeTapError) throw error;
    throw new CodeTapError(
      "bad_config",
      `${home.root} cannot be used (${messageOf(error)}). Set CODETAP_HOME to a folder of yours.`,
    );
  }
  const lock = takeLock(home.lock);
  if (!lock)
    throw new CodeTapError("conflict", `CodeTap is already running for ${home.root}. Stop it with \`codetap stop\`.`);
  return lock;
}

function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => undefined;
  const promise = new Promise<void>((settle) => (resolve = () => settle()));
  return { promise, resolve };
}
