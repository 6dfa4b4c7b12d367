import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { Access } from "../access/access.ts";
import { Addresses } from "../access/addresses.ts";
import { ensureOwnerToken } from "../access/owner.ts";
import { ServedCertificate } from "../access/served-certificate.ts";
import { History } from "../history/history.ts";
import { Machines } from "../machines/machines.ts";
import { createNotifier, SessionWatch } from "../notify/session-watch.ts";
import { tellOfTasks } from "../notify/task-notices.ts";
import { BUILD, VERSION } from "../protocol/build.ts";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import type { DaemonInfo } from "../protocol/machine.ts";
import { Reviews } from "../reviews/reviews.ts";
import { Runs } from "../runs/runs.ts";
import type { Services } from "../server/services.ts";
import { Catalog } from "../sessions/catalog.ts";
import { Guests } from "../sessions/guests.ts";
import { restoreRows } from "../sessions/launch-rows.ts";
import { Lifecycle } from "../sessions/lifecycle.ts";
import { McpInstalls } from "../sessions/mcp-installs.ts";
import { Sessions } from "../sessions/sessions.ts";
import { Specs } from "../specs/specs.ts";
import { type HomeLock, takeLock } from "../store/lock.ts";
import { rescueIfDamaged } from "../store/rescue.ts";
import { loadConfig, LOOPBACK } from "../system/config.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Env, Home } from "../system/home.ts";
import { openLog } from "../system/log.ts";
import { ownName } from "../system/network.ts";
import { readPdf } from "../uploads/pdf.ts";
import { keepAwake } from "../upkeep/awake.ts";
import { IdleSessions } from "../upkeep/idle.ts";
import { Pruning } from "../upkeep/pruning.ts";
import { Tasks } from "../tasks/tasks.ts";
import { Uploads } from "../uploads/uploads.ts";
import { Trims } from "../trim/trims.ts";
import { assembleCore } from "./assemble.ts";
import { lostTasks } from "./damage.ts";
import { keepRunFolder } from "./run-folder.ts";

/** Serves until a signal or a client stops it. `onReady` is called once it answers. */
export async function runDaemon(home: Home, env: Env, onReady: (info: DaemonInfo) => void): Promise<void> {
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
  const rescued = rescueIfDamaged(home.database, fs.existsSync(home.ownerToken));
  const core = await assembleCore(home, config, env, log);
  const lifecycle = new Lifecycle(core);
  restoreRows(core);
  core.store.tasks.restore();
  const warning =
    [rescued, rescued && lostTasks(home, core.store), lock.warning].filter(Boolean).join(" ") || undefined;
  if (warning) log.warn(warning);
  const sessions = new Sessions(core, lifecycle);
  const guests = new Guests(core, lifecycle);
  const mcpInstalls = new McpInstalls(core);
  const pdfProgram = fileURLToPath(new URL("pdf-text.js", import.meta.url));
  const uploads = new Uploads(home, core.outbox, pdfProgram);
  const catalog = new Catalog(core, lifecycle);
  const history = new History(core, lifecycle, catalog, fileURLToPath(new URL("indexer.js", import.meta.url)));
  // The indexer works while the server, which is most of our code, is loaded and put together.
  history.indexing.start({ ...env, ...config.env });
  const [{ createApp }, { listen }, { allTools }] = await Promise.all([
    import("../server/app.ts"),
    import("../server/listen.ts"),
    import("../server/tools/all.ts"),
  ]);
  const notifier = createNotifier(core, lifecycle, () => info().url);
  const machines = new Machines(core, notifier);
  const trims = new Trims(core, lifecycle);
  const runs = new Runs(core, lifecycle, sessions);
  const specs = new Specs({
    ...{ table: core.store.specs, runs, environment: () => core.environments.recent() },
    readPdf: (bytes) => readPdf(pdfProgram, bytes),
    displayName: (adapter) => core.agents.adapter(adapter).displayName,
  });
  const reviews = new Reviews({ core, lifecycle, sessions, catalog, uploads });
  const tasks = new Tasks({ core, lifecycle, sessions, specs, uploads });
  const host = config.host ?? LOOPBACK;
  let { port } = config;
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
    warning: [warning, certificate.warning].filter(Boolean).join(" ") || undefined,
  });
  const [stopped, recovered] = [deferred(), deferred()];
  const stop = async (all: boolean): Promise<void> => {
    await Promise.all([trims.settled(), tasks.release()]);
    if (all) await Promise.all(lifecycle.all().map((live) => lifecycle.end(live)));
    // After the reply has gone.
    setTimeout(stopped.resolve, 10);
  };
  const services: Services = {
    ...{ core, lifecycle, sessions, guests, mcpInstalls, daemon: { info, stop }, recovered: recovered.promise },
    uploads,
    specs,
    ...{ catalog, history },
    tasks,
    trims,
    access: new Access(core.store, { ownerToken: ensureOwnerToken(home.ownerToken), password: env.CODETAP_PASSWORD }),
    addresses,
    certificate,
    notifier,
    machines,
    reviews,
    runs,
    webRoot: fileURLToPath(new URL("web", import.meta.url)),
  };
  core.toolbox.add(allTools(services));
  const app = await createApp(services);

  // The port comes first: if it is taken, no agent has been touched.
  const listening = await listen(app, home, host, port, certificate);
  port = listening.port;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stopped.resolve);
  // A suspended daemon would stop reading from tmux, and tmux would then hold the agents up.
  process.on("SIGTSTP", () => undefined);
  mcpInstalls.refresh();
  const watch = new SessionWatch(core, lifecycle, notifier);
  await machines.start();
  tellOfTasks(tasks, notifier);
  const stopKeeping = await keepRunFolder(home, log, [
    () => listening.restoreSocket(),
    () => core.tmux.restoreSocket(),
    () => lifecycle.launcher.keepSockets(),
  ]);
  await lifecycle.recover();
  guests.recover();
  await runs.recover();
  trims.start();
  reviews.progress.start();
  tasks.start();
  await sessions.recover();
  recovered.resolve();
  log.info({ version: VERSION, host, port, live: lifecycle.all().length }, "Started");
  onReady(info());
  const upkeep = [new Pruning(core, lifecycle, uploads), new IdleSessions(core, lifecycle, sessions)];
  for (const chore of upkeep) chore.start();
  const allowSleep = keepAwake(core, lifecycle, env);
  void core.environments.recent().then(async (agentEnv) => {
    // Asking the agents for their versions takes seconds of processor time.
    await history.indexing.until("listed");
    await core.agents.list(agentEnv);
  });

  await stopped.promise;
  for (const chore of upkeep) chore.stop();
  allowSleep();
  await tasks.release();
  runs.release();
  machines.stop();
  await stopKeeping();
  await listening.stopServing();
  await specs.stop();
  await history.indexing.stop();
  watch.stop();
  trims.stop();
  await reviews.progress.stop();
  guests.release();
  await lifecycle.release();
  await core.tmux.stopIfEmpty();
  log.info("Stopped");
  core.store.db.close();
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
