import { fileURLToPath } from "node:url";
import type { Core } from "../core/core.ts";
import { McpInstalls } from "../core/tools/mcp-installs.ts";
import { History } from "../features/history/history.ts";
import type { IndexerProcess } from "../features/history/indexer-process.ts";
import { Machines } from "../features/machines/machines.ts";
import { KnownModels } from "../features/models/known-models.ts";
import { movedNotice } from "../features/notify/notices.ts";
import type { Notifier } from "../features/notify/notifier.ts";
import { tellOfPullRequests } from "../features/notify/pull-request-notices.ts";
import { createNotifier, SessionWatch } from "../features/notify/session-watch.ts";
import { tellOfTasks } from "../features/notify/task-notices.ts";
import { PromptTable } from "../features/prompts/table.ts";
import { StatusLine } from "../features/switchboard/status-line.ts";
import { Usage } from "../features/usage/usage.ts";
import type { Env } from "../platform/home.ts";
import type { Tmux } from "../platform/tmux/tmux.ts";
import { type Beside, createBeside } from "./beside.ts";
import { createWork, type Work } from "./work.ts";

/** Every feature that the routes and the tools call. */
export interface Features extends Omit<Work, "start" | "stop">, Beside {
  history: History;
  usage: Usage;
  notifier: Notifier;
  machines: Machines;
  mcpInstalls: McpInstalls;
  models: KnownModels;
  prompts: PromptTable;
}

/** The features, and the steps of their life in the order that the daemon takes them. */
export interface RunningFeatures {
  features: Features;
  /** Writes the picker's script, which lies in the folder of the sockets. */
  restoreScript(): void;
  /** Takes over the agents of an earlier daemon, and goes on with whatever that left unfinished. */
  start(): Promise<void>;
  /** What a client's request to stop waits for. With `all`, it ends the agents, the shells and the dev servers. */
  finish(all: boolean): Promise<void>;
  /** Begins no more work. The server still answers meanwhile. */
  stop(): Promise<void>;
  /** Ends the rest, once no request can come. */
  release(): Promise<void>;
}

interface Needs {
  tmux: Tmux;
  indexer: IndexerProcess;
  /** The daemon's own environment. */
  env: Env;
  appUrl: () => string;
}

/** Only the indexing begins at once. All else waits for `start`. */
export function createFeatures(core: Core, { tmux, indexer, env, appUrl }: Needs): RunningFeatures {
  const work = createWork(core, fileURLToPath(new URL("pdf-text.js", import.meta.url)));
  const beside = createBeside(core, work, tmux);
  work.pruning.add(() => beside.shells.prune());
  const isTask = (id: string): boolean => work.tasks.has(id);
  const history = new History(core, indexer, isTask);
  const usage = new Usage(core, work.limits, history.indexing);
  history.indexing.start({ ...env, ...core.config.env });
  const notifier = createNotifier(core, appUrl);
  const features: Features = {
    ...work,
    ...beside,
    history,
    usage,
    notifier,
    machines: new Machines(core, notifier),
    mcpInstalls: new McpInstalls(core),
    models: new KnownModels(core),
    prompts: new PromptTable(core.db),
  };
  const cli = fileURLToPath(new URL("codetap.js", import.meta.url));
  const statusLine = new StatusLine(core, { tmux, cli, launches: () => core.store.launches.all() });
  let watch: SessionWatch | undefined;

  return {
    features,
    restoreScript: () => statusLine.writeScript(),
    async start() {
      features.mcpInstalls.refresh();
      watch = new SessionWatch(core, notifier, isTask);
      await features.machines.start();
      tellOfTasks(work.tasks, notifier);
      tellOfPullRequests(core, work, notifier);
      work.movesAtLimit.onMoved((session, text) => notifier.tell(movedNotice(session, text)));
      await statusLine.start();
      await work.start();
    },
    async finish(all) {
      await Promise.all([work.trims.settled(), work.tasks.release()]);
      if (!all) return;
      await Promise.all(core.store.launches.all().map(({ sessionId }) => core.sessions.close(sessionId)));
      await Promise.all([beside.shells.closeAll(), beside.devServers.endAll()]);
    },
    async stop() {
      await work.stop();
      beside.shells.release();
      features.machines.stop();
    },
    async release() {
      await work.specs.stop();
      await history.indexing.stop();
      watch?.stop();
      await statusLine.stop();
    },
  };
}
