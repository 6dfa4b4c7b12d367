import { userInfo } from "node:os";
import type { CoreApi } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import { realFolder } from "../../platform/folders.ts";
import { IN_SOME_TMUX } from "../../platform/login-shell.ts";
import { foregroundGroupOf, listProcesses } from "../../platform/processes.ts";
import type { Size } from "../../platform/tmux/pane-size.ts";
import type { Terminal } from "../../platform/tmux/terminal.ts";
import type { Tmux } from "../../platform/tmux/tmux.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { TerminalOutput } from "../../protocol/events.ts";
import type { KeysBody } from "../../protocol/session.ts";
import { plainText } from "../../protocol/text.ts";
import { Panes } from "./panes.ts";

type Viewer = (output: Pick<TerminalOutput, "data" | "size" | "ended">) => void;

interface Watched {
  terminal: Terminal;
  viewers: Set<Viewer>;
  /** Lets go of a terminal that nobody uses, which would otherwise cost a tmux client for good. */
  unused: Alarm;
}

/** The lines at which the last command began, and the one that is being typed. */
interface Marks {
  last?: number;
  typing?: number;
}

const UNUSED_MS = 60_000;
const QUOTED_LINES = 200;

/** A shell of the user's in each session's folder. Only the user's own credentials lead here. */
export class Shells {
  readonly #core: CoreApi;
  readonly #panes: Panes;
  readonly #watched = new Map<string, Watched>();
  readonly #marks = new Map<string, Marks>();
  /** The names of those that the last pruning found unused, and that nobody has come to since. */
  #unused = new Set<string>();

  constructor(core: CoreApi, tmux: Tmux) {
    this.#core = core;
    this.#panes = new Panes(tmux, core.home, "shell");
  }

  open(id: string): Promise<void> {
    const record = this.#core.records.get(id);
    this.#unused.delete(this.#panes.nameOf(record.id));
    return this.#locked(record.id, () =>
      this.#panes.ensure(record.id, async () => {
        const cwd = realFolder(record.cwd);
        const env = await this.#core.sessions.environmentOf(record);
        this.#marks.delete(record.id);
        // Not a login shell: the variables come from the profile already, and some systems would reset PATH.
        return { argv: [env.SHELL || userInfo().shell || "/bin/sh", "-i"], cwd, env: { ...env, ...IN_SOME_TMUX } };
      }),
    );
  }

  /** Streams it until the returned function is called. */
  watch(id: string, size: Size | undefined, viewer: Viewer): () => void {
    const stops = this.#reach(id).then(
      ({ terminal, viewers }) => {
        viewers.add(viewer);
        return [size && terminal.size.fit(size, false), terminal.mirror.add(viewer), () => viewers.delete(viewer)];
      },
      () => {
        viewer({ data: "", ended: true });
        return [];
      },
    );
    return () => void stops.then((all) => all.forEach((stop) => stop?.()));
  }

  async press(id: string, { text, keys = [] }: KeysBody): Promise<void> {
    const { id: sessionId } = this.#core.records.get(id);
    const { terminal } = await this.#reach(sessionId);
    const marks = this.#marks.get(sessionId) ?? {};
    this.#marks.set(sessionId, marks);
    const isCommand = text !== undefined || keys.includes("Up");
    // What a running command is given belongs to its output.
    if (isCommand && marks.typing === undefined && !(await isBusy(terminal.pid)))
      marks.typing = await terminal.cursorLine();
    if (text) await (text.includes("\n") ? terminal.paste(plainText(text)) : terminal.type(plainText(text)));
    if (keys.length > 0) await terminal.press(...keys);
    if (keys.includes("Enter")) marks.last = marks.typing ?? marks.last;
    if (keys.includes("Enter") || keys.includes("C-c")) marks.typing = undefined;
  }

  /** The output of the last command. After a restart of the daemon, it is the shell's last lines. */
  async lastOutput(id: string): Promise<string> {
    const { id: sessionId } = this.#core.records.get(id);
    const { terminal } = await this.#reach(sessionId);
    return plainText(
      (await terminal.linesSince(this.#marks.get(sessionId)?.last ?? 0, QUOTED_LINES)).join("\n"),
    ).trim();
  }

  close(id: string): Promise<void> {
    const { id: sessionId } = this.#core.records.get(id);
    return this.#locked(sessionId, async () => {
      await this.#panes.end(this.#panes.nameOf(sessionId));
      this.#ended(sessionId);
    });
  }

  /**
   * Ends those that run nothing, whose agent has gone, and that nobody looks at. That must hold twice in a row, since
   * nobody looks at any when a daemon starts, or while a phone is offline.
   */
  async prune(): Promise<void> {
    const live = this.#core.lifecycle.all().map(({ record }) => record.id);
    const inUse = [...live, ...this.#watched.keys()].map((id) => this.#panes.nameOf(id));
    const shells = await this.#panes.all();
    const processes = shells.length > 0 ? await listProcesses() : [];
    const unused = shells
      .filter(({ name, pid }) => !inUse.includes(name) && !processes.some(({ parent }) => parent === pid))
      .map(({ name }) => name);
    const before = this.#unused;
    this.#unused = new Set(unused.filter((name) => !before.has(name)));
    for (const name of unused) if (before.has(name)) await this.#panes.end(name);
  }

  async closeAll(): Promise<void> {
    await Promise.all((await this.#panes.all()).map(({ name }) => this.#panes.end(name)));
  }

  /** Stops watching the shells, which keep running. */
  release(): void {
    for (const id of this.#watched.keys()) this.#letGo(id);
  }

  #reach(sessionId: string): Promise<Watched> {
    this.#unused.delete(this.#panes.nameOf(sessionId));
    return this.#locked(sessionId, async () => {
      const watched = this.#watched.get(sessionId) ?? (await this.#begin(sessionId));
      watched.unused.set(UNUSED_MS);
      return watched;
    });
  }

  async #begin(sessionId: string): Promise<Watched> {
    if ((await this.#panes.peek(sessionId))?.pane.pane_dead !== false)
      throw new CodeTapError("not_live", "This session has no shell now. Open one first.");
    const terminal: Terminal = await this.#panes.watch(sessionId, {
      changed: () => undefined,
      ended: () => this.#watched.get(sessionId)?.terminal === terminal && this.#ended(sessionId),
    });
    const viewers = new Set<Viewer>();
    const unused: Alarm = new Alarm(() => (viewers.size > 0 ? unused.set(UNUSED_MS) : this.#letGo(sessionId)));
    const watched = { terminal, viewers, unused };
    this.#watched.set(sessionId, watched);
    await terminal.look();
    return watched;
  }

  #ended(sessionId: string): void {
    for (const viewer of this.#watched.get(sessionId)?.viewers ?? []) viewer({ data: "", ended: true });
    this.#marks.delete(sessionId);
    this.#letGo(sessionId);
  }

  #letGo(sessionId: string): void {
    const watched = this.#watched.get(sessionId);
    this.#watched.delete(sessionId);
    watched?.unused.stop();
    watched?.terminal.release();
  }

  #locked<T>(sessionId: string, work: () => Promise<T>): Promise<T> {
    return this.#core.locks.withLock(`shell ${sessionId}`, work);
  }
}

async function isBusy(shell: number | undefined): Promise<boolean> {
  return shell !== undefined && ((await foregroundGroupOf(shell)) ?? shell) !== shell;
}
