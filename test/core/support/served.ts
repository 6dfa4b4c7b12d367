import { existsSync, readFileSync } from "node:fs";
import { Api } from "../../../src/clients/api/api.ts";
import { tokenPath } from "../../../src/core/sessions/launch-files.ts";
import { McpInstalls } from "../../../src/core/tools/mcp-installs.ts";
import { Access } from "../../../src/daemon/access/access.ts";
import { Addresses } from "../../../src/daemon/access/addresses.ts";
import { ensureOwnerToken } from "../../../src/daemon/access/owner.ts";
import { ServedCertificate } from "../../../src/daemon/access/served-certificate.ts";
import { DeviceTable } from "../../../src/daemon/access/table.ts";
import { createBeside } from "../../../src/daemon/beside.ts";
import { Previews } from "../../../src/daemon/previews/previews.ts";
import { createApp } from "../../../src/daemon/server/app.ts";
import { listen, type Listening } from "../../../src/daemon/server/listen.ts";
import type { Services } from "../../../src/daemon/server/services.ts";
import { allTools } from "../../../src/daemon/server/tools/all.ts";
import { History } from "../../../src/features/history/history.ts";
import { IndexerProcess } from "../../../src/features/history/indexer-process.ts";
import { Machines } from "../../../src/features/machines/machines.ts";
import { KnownModels } from "../../../src/features/models/known-models.ts";
import { createNotifier } from "../../../src/features/notify/session-watch.ts";
import { PromptTable } from "../../../src/features/prompts/table.ts";
import { Usage } from "../../../src/features/usage/usage.ts";
import { LOOPBACK } from "../../../src/platform/config.ts";
import type { Home } from "../../../src/platform/home.ts";
import { Tmux } from "../../../src/platform/tmux/tmux.ts";
import { BUILD } from "../../../src/protocol/build.ts";
import type { RunOptions, RunResult } from "../../support/sandbox.ts";
import { tcpTransport } from "../../support/transport.ts";
import { runCommand } from "./command.ts";
import { type Chat, Rig, type RigOptions } from "./rig.ts";

export type ServedOptions = RigOptions & { password?: string };

/** A rig with the real routes, guards and commands in front of it. Time passes while a call or a command runs. */
export class ServedRig extends Rig {
  /** Speaks as the owner. */
  readonly api = this.#client(() => readFileSync(this.paths.ownerToken, "utf8"));
  readonly #password: string | undefined;
  #listening: Listening | undefined;
  #port = 0;
  #tmux: Tmux | undefined;
  #tmuxSocket = "";

  static override create(options: ServedOptions = {}): Promise<ServedRig> {
    return Rig.started(new ServedRig(options));
  }

  private constructor(options: ServedOptions) {
    super(options);
    this.#password = options.password;
  }

  /** Each daemon has another port. */
  get url(): string {
    return `http://${LOOPBACK}:${this.#port}`;
  }

  get paths(): Home {
    return this.core.home;
  }

  /** With no token, it sends no credential. */
  apiWith(token?: string): Api {
    return this.#client(() => token);
  }

  /** The token that a session's agent has now. */
  tokenOf({ agent }: Chat): string {
    return readFileSync(tokenPath(agent.launch.folder), "utf8");
  }

  /** Runs `codetap ARGS`, by default in the project. */
  cli(args: string[], { cwd = this.project.root, env }: RunOptions = {}): Promise<RunResult> {
    return this.settle(runCommand(args, cwd, { ...this.project.env, CODETAP_HOME: this.paths.root, ...env }));
  }

  override async startDaemon(): Promise<void> {
    await super.startDaemon();
    const services = await this.#services();
    this.core.toolbox.add(allTools(services));
    this.#listening = await listen(await createApp(services), this.paths, LOOPBACK, 0, services.certificate);
    this.#port = this.#listening.port;
  }

  override async killDaemon(): Promise<void> {
    const listening = this.#listening;
    this.#listening = undefined;
    await Promise.all([super.killDaemon(), listening?.stopServing()]);
    listening?.removeSocket();
  }

  /** A task's dev server runs in a real tmux, which outlives the daemon. */
  override async dispose(): Promise<void> {
    await super.dispose();
    if (!this.#tmux || !existsSync(this.#tmuxSocket)) return;
    for (const name of await this.#tmux.sessionNames()) await this.#tmux.killSession(name);
    await this.#tmux.stopIfEmpty();
  }

  #client(token: () => string | undefined): Api {
    return new Api((...call) => this.settle(tcpTransport(this.url, token)(...call)));
  }

  async #services(): Promise<Services> {
    const { core, work } = this;
    const { home, config, db } = core;
    const certificate = new ServedCertificate(home, config, (error) => this.errors.push(String(error)));
    const notifier = createNotifier(core, () => this.url);
    const history = new History(core, new IndexerProcess("", core.home), (id) => work.tasks.has(id));
    // The indexer is a program of the build, so nothing here is searched.
    await history.indexing.stop();
    const secrets = { ownerToken: ensureOwnerToken(home.ownerToken), password: this.#password };
    const access = new Access({ ...core.store, devices: new DeviceTable(db) }, secrets);
    const addresses = new Addresses(config, certificate);
    this.#tmuxSocket = home.tmuxSocket;
    this.#tmux = await Tmux.find(home, { PATH: process.env.PATH ?? "", HOME: this.project.home });
    return {
      ...work,
      ...createBeside(core, work, this.#tmux),
      previews: new Previews(core, access, addresses, certificate),
      core,
      lifecycle: core.lifecycle,
      sessions: core.sessions,
      guests: core.guests,
      catalog: core.catalog,
      mcpInstalls: new McpInstalls(core),
      models: new KnownModels(core),
      prompts: new PromptTable(db),
      history,
      usage: new Usage(core, work.limits, history.indexing),
      access,
      addresses,
      certificate,
      notifier,
      machines: new Machines(core, notifier),
      daemon: {
        info: () => ({ name: "rig", pid: process.pid, build: BUILD, host: LOOPBACK, port: this.#port, url: this.url }),
        stop: () => Promise.reject(new Error("Only its test stops the daemon of a rig")),
      },
      recovered: Promise.resolve(),
      webRoot: this.project.home,
    };
  }
}
