import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import type { CoreApi } from "../../core/api.ts";
import { poll } from "../../platform/async.ts";
import type { Tmux } from "../../platform/tmux/tmux.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { DevServer } from "../../protocol/preview.ts";
import { plainText } from "../../protocol/text.ts";
import { Panes } from "../shells/panes.ts";
import type { DevCommands } from "../tasks/dev-commands.ts";

const LOG_LINES = 300;
/** A worker waits no longer than this for a server that does not listen on its port. */
const START_MS = 5000;
/** Some servers write their first files only once they listen. */
const SETTLE_MS = 1000;

/** Keeps each task's `dev` command running from its set-up to its landing. */
export class DevServers {
  readonly #core: CoreApi;
  readonly #commands: DevCommands;
  readonly #panes: Panes;

  constructor(core: CoreApi, commands: DevCommands, tmux: Tmux) {
    this.#core = core;
    this.#commands = commands;
    this.#panes = new Panes(tmux, core.home, "dev");
    commands.startWith((id) => this.#startAndWait(id));
    // A server that failed on unfinished work gets another try at each step of its task.
    commands.onMove((id) => {
      this.#follow(id).catch((err: unknown) => core.log.info({ err }, "Could not start or stop a dev server"));
    });
  }

  async get(id: string): Promise<DevServer> {
    const { taskId, command, port } = this.#commands.get(id);
    const { pane, text = "" } = (await this.#panes.peek(taskId, LOG_LINES)) ?? {};
    const state = !pane ? "off" : pane.pane_dead ? "exited" : "running";
    return { command, port, state, exitCode: pane?.pane_dead_status ?? undefined, log: plainText(text) };
  }

  async start(id: string): Promise<DevServer> {
    const { taskId, isSetUp } = this.#commands.get(id);
    if (!isSetUp)
      throw new CodeTapError("conflict", "The task's worktree is not set up. Wait for it, or retry the task.");
    this.#commands.setOff(taskId, false);
    await this.#locked(taskId, () => this.#ensure(taskId));
    return this.get(taskId);
  }

  async stop(id: string): Promise<DevServer> {
    const { taskId } = this.#commands.get(id);
    this.#commands.setOff(taskId, true);
    await this.end(taskId);
    return this.get(taskId);
  }

  /** Whether this process group is the one of a task's dev command. */
  async isGroupOf(sessionId: string, group: number): Promise<boolean> {
    return (await this.#panes.peek(sessionId))?.pane.pane_pid === group;
  }

  end(taskId: string): Promise<void> {
    return this.#locked(taskId, () => this.#panes.end(this.#panes.nameOf(taskId)));
  }

  async endAll(): Promise<void> {
    await Promise.all((await this.#panes.all()).map(({ name }) => this.#panes.end(name)));
  }

  async #startAndWait(taskId: string): Promise<void> {
    await this.#locked(taskId, () => this.#ensure(taskId));
    const { port = 0 } = this.#commands.get(taskId);
    const hasEnded = async (): Promise<boolean> => (await this.get(taskId)).state !== "running";
    await poll(async () => (await isListening(port)) || hasEnded(), START_MS, 100);
    await setTimeout(SETTLE_MS);
  }

  #follow(taskId: string): Promise<void> {
    return this.#locked(taskId, async () => {
      const wish = this.#commands.wishOf(taskId);
      if (wish === "run") await this.#ensure(taskId);
      if (wish === "end") await this.#panes.end(this.#panes.nameOf(taskId));
    });
  }

  #ensure(taskId: string): Promise<void> {
    return this.#panes.ensure(taskId, () => this.#commands.programOf(taskId));
  }

  #locked(taskId: string, work: () => Promise<void>): Promise<void> {
    return this.#core.locks.withLock(`dev ${taskId}`, work);
  }
}

function isListening(port: number): Promise<boolean> {
  const socket = connect({ host: "localhost", port, autoSelectFamily: true });
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
