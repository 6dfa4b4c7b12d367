import { digestOf, type Home } from "../../platform/home.ts";
import { endGroups, groupsBelow } from "../../platform/process-tree.ts";
import type { Program } from "../../platform/programs.ts";
import { Terminal, type TerminalListener } from "../../platform/tmux/terminal.ts";
import { paneCommand, type Tmux } from "../../platform/tmux/tmux.ts";

/**
 * One program for each session, beside its agent. Each has a tmux session of its own, so it outlives the agent and the
 * daemon, and needs no agent that has a terminal.
 */
export class Panes {
  readonly #tmux: Tmux;
  readonly #folder: string;
  readonly #kind: string;

  constructor(tmux: Tmux, home: Home, kind: "shell" | "dev") {
    this.#tmux = tmux;
    this.#folder = home.run;
    this.#kind = kind;
  }

  /** Undefined if none was started. One that has ended keeps its last lines. */
  peek(sessionId: string, lines = 0): ReturnType<Tmux["peek"]> {
    return this.#tmux.peek(this.nameOf(sessionId), lines);
  }

  /** Starts the program, unless it runs already. */
  async ensure(sessionId: string, program: () => Promise<Program>): Promise<void> {
    const found = await this.peek(sessionId);
    if (found && !found.pane.pane_dead) return;
    const wanted = await program();
    if (found) await this.#tmux.killSession(this.nameOf(sessionId));
    await this.#tmux.createSession(this.nameOf(sessionId), paneCommand(this.#folder, wanted));
  }

  watch(sessionId: string, listener: TerminalListener): Promise<Terminal> {
    return Terminal.open(this.#tmux, this.nameOf(sessionId), this.#folder, listener);
  }

  /** Every pane of this kind, with its process if it still runs. */
  async all(): Promise<{ name: string; pid?: number }[]> {
    const names = (await this.#tmux.sessionNames()).filter((name) => name.startsWith(`${this.#kind}-`));
    return Promise.all(names.map(async (name) => ({ name, pid: await this.#pidOf(name) })));
  }

  /** Ends a pane, with every process that it has started. */
  async end(name: string): Promise<void> {
    const found = await this.#tmux.peek(name, 0);
    if (!found) return;
    const groups = found.pane.pane_dead ? [] : await groupsBelow(found.pane.pane_pid);
    await this.#tmux.killSession(name);
    await endGroups(groups);
  }

  nameOf(sessionId: string): string {
    return `${this.#kind}-${digestOf(sessionId).slice(0, 16)}`;
  }

  async #pidOf(name: string): Promise<number | undefined> {
    const { pane } = (await this.#tmux.peek(name, 0)) ?? {};
    return pane?.pane_dead ? undefined : pane?.pane_pid;
  }
}
