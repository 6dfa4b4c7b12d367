import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { createCore } from "../core/core.ts";
import { McpInstalls } from "../core/tools/mcp-installs.ts";
import { History } from "../features/history/history.ts";
import type { IndexerProcess } from "../features/history/indexer-process.ts";
import { Machines } from "../features/machines/machines.ts";
import { KnownModels } from "../features/models/known-models.ts";
import { movedNotice } from "../features/notify/notices.ts";
import { tellOfPullRequests } from "../features/notify/pull-request-notices.ts";
import { createNotifier, SessionWatch } from "../features/notify/session-watch.ts";
import { tellOfTasks } from "../features/notify/task-notices.ts";
import { PromptTable } from "../features/prompts/table.ts";
import { StatusLine } from "../features/switchboard/status-line.ts";
import { keepAwake } from "../features/upkeep/awake.ts";
import { Usage } from "../features/usage/usage.ts";
import { loadConfig, LOOPBACK } from "../platform/config.ts";
import { makePrivateFolder } from "../platform/files.ts";
import type { Env, Home } from "../platform/home.ts";
import { openLog } from "../platform/log.ts";
import { ownName } from "../platform/network.ts";
import { localOrigin } from "../platform/network.ts";
import { type HomeLock, takeLock } from "../platform/sqlite/lock.ts";
import { rescueIfDamaged } from "../platform/sqlite/rescue.ts";
import { BUILD, VERSION } from "../protocol/build.ts";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import type { DaemonInfo } from "../protocol/machine.ts";
import { Access } from "./access/access.ts";
import { Addresses } from "./access/addresses.ts";
import { ensureOwnerToken } from "./access/owner.ts";
import { ServedCertificate } from "./access/served-certificate.ts";
import { DeviceTable } from "./access/table.ts";
import { serveTailnet, type Tailnet } from "./access/tailnet.ts";
import { findSurroundings } from "./assemble.ts";
import { createBeside } from "./beside.ts";
import { lostTasks } from "./damage.ts";
import { McpPorts } from "./mcp/ports.ts";
import { Previews } from "./previews/previews.ts";
import { keepRunFolder } from "./run-folder.ts";
import type { Services } from "./server/services.ts";
import { createWork } from "./work.ts";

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
  const certificate = new ServedCertificate(home, config, (err) =>
    log.error({ err }, "Could not renew the certificate"),
  );
  await certificate.ensure();
  const addresses = new Addresses(config, certificate);

  // The first start makes the token after the database.
  const rescued = rescueIfDamaged(home.database, home.spare, fs.existsSync(home.ownerToken));
  const { tmux, ...surroundings } = await findSurroundings(home, config, env, log);
  const core = createCore(surroundings);
  const { lifecycle, sessions, guests, catalog } = core;
  const work = createWork(core, fileURLToPath(new URL("pdf-text.js", import.meta.url)));
  const { uploads, checkpoints, restores, trims, runs, specs, tasks, reviews } = work;
  const beside = createBeside(core, work, tmux);
  work.pruning.add(() => beside.shells.prune());
  const warning =
    [
      rescued?.text,
      rescued?.isWhole === false && lostTasks(home, [...tasks.list(), ...work.forks.worktrees.list()]),
      lock.warning,
    ]
      .filter(Boolean)
      .join(" ") || undefined;
  if (warning) log.warn(warning);
  const mcpInstalls = new McpInstalls(core);
  const history = new History(core, indexer, (id) => tasks.has(id));
  const usage = new Usage(core, work.limits, history.indexing);
  // The indexer works while the server, which is most of our code, is loaded and put together.
  history.indexing.start({ ...env, ...config.env });
  const [{ createApp }, { listen }, { allTools }] = await Promise.all([
    import("./server/app.ts"),
    import("./server/listen.ts"),
    import("./server/tools/all.ts"),
  ]);
  const notifier = createNotifier(core, () => info().url);
  const machines = new Machines(core, notifier);
  const host = config.host ?? LOOPBACK;
  let { port } = config;
  let tailnet: Tailnet | undefined = undefined;
  const info = (): DaemonInfo => ({
    name: ownName(),
    pid: process.pid,
    build: BUILD,
    host,
    port,
    url: addresses.url(host, port),
    publicUrl: addresses.publicUrl,
    insecure: addresses.insecure || undefined,
    certificate: addresses.certificate?.leaf.fingerprint256,
    warning: [warning, certificate.warning, tailnet?.warning].filter(Boolean).join(" ") || undefined,
  });
  const [stopped, recovered] = [deferred(), deferred()];
  const stop = async (all: boolean): Promise<void> => {
    await Promise.all([trims.settled(), tasks.release()]);
    if (all) await Promise.all(core.store.launches.all().map(({ sessionId }) => sessions.close(sessionId)));
    if (all) await Promise.all([beside.shells.closeAll(), beside.devServers.endAll()]);
    // After the reply has gone.
    setTimeout(stopped.resolve, 10);
  };
  const access = new Access(
    { ...core.store, devices: new DeviceTable(core.db) },
    { ownerToken: ensureOwnerToken(home.ownerToken), password: env.CODETAP_PASSWORD },
  );
  const services: Services = {
    ...beside,
    core,
    lifecycle,
    sessions,
    guests,
    mcpInstalls,
    daemon: { info, stop },
    recovered: recovered.promise,
    uploads,
    models: new KnownModels(core),
    prompts: new PromptTable(core.db),
    specs,
    catalog,
    history,
    limits: work.limits,
    usage,
    tasks,
    checkpoints,
    restores,
    trims,
    access,
    previews: new Previews(core, access, addresses, certificate),
    races: work.races,
    addresses,
    certificate,
    notifier,
    machines,
    reviews,
    shipping: work.shipping,
    pullRequests: work.pullRequests,
    forks: work.forks,
    moves: work.moves,
    runs,
    webRoot: fileURLToPath(new URL("web", import.meta.url)),
  };
  core.toolbox.add(allTools(services));
  // Some of them list the agents.
  core.agents.onChange(() => core.toolbox.add(allTools(services)));
  void core.environments.recent().then((login) => core.agents.offered(login));
  const app = await createApp(services);

  // The port comes first: if it is taken, no agent has been touched.
  const listening = await listen(app, home, host, port, certificate);
  port = listening.port;
  tailnet = serveTailnet(core, localOrigin(host, port));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stopped.resolve);
  // A suspended daemon would stop reading from tmux, and tmux would then hold the agents up.
  process.on("SIGTSTP", () => undefined);
  mcpInstalls.refresh();
  const mcpPorts = new McpPorts(home, log, fileURLToPath(new URL("mcp-stand-in.js", import.meta.url)));
  mcpPorts.start();
  core.toolbox.httpOrigin = () => mcpPorts.origin();
  const watch = new SessionWatch(core, notifier, (id) => tasks.has(id));
  await machines.start();
  tellOfTasks(tasks, notifier);
  tellOfPullRequests(core, work, notifier);
  work.movesAtLimit.onMoved((session, text) => notifier.tell(movedNotice(session, text)));
  const cli = fileURLToPath(new URL("codetap.js", import.meta.url));
  const statusLine = new StatusLine(core, { tmux, cli, launches: () => core.store.launches.all() });
  const stopKeeping = await keepRunFolder(home, log, [
    () => listening.restoreSocket(),
    () => tmux.restoreSocket(),
    () => lifecycle.launcher.keepSockets(),
    () => statusLine.writeScript(),
  ]);
  await statusLine.start();
  await work.start();
  recovered.resolve();
  log.info({ version: VERSION, host, port, live: lifecycle.all().length }, "Started");
  onReady(info());
  const allowSleep = keepAwake(core, env, () => tasks.runsCommands);
  void core.environments.recent().then(async (agentEnv) => {
    // Asking the agents for their versions takes seconds of processor time.
    await history.indexing.until("listed");
    await core.agents.list(agentEnv);
  });

  await stopped.promise;
  allowSleep();
  await tailnet?.stop();
  await work.stop();
  await services.previews.stop();
  beside.shells.release();
  machines.stop();
  await stopKeeping();
  mcpPorts.stop();
  await listening.stopServing();
  await specs.stop();
  await history.indexing.stop();
  watch.stop();
  await statusLine.stop();
  await core.release();
  await tmux.stopIfEmpty();
  log.info("Stopped");
  core.db.close();
  listening.removeSocket();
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
