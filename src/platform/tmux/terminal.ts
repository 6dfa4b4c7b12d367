import { Alarm, poll } from "../async.ts";
import { endGroups } from "../process-tree.ts";
import { signalProcess } from "../programs.ts";
import type { Program } from "../programs.ts";
import { Control } from "./control.ts";
import { CLIENT_FORMAT, parseDesks, seenUpTo } from "./desks.ts";
import { Mirror } from "./mirror.ts";
import { PaneSize } from "./pane-size.ts";
import { PANE_FORMAT, parsePane } from "./pane.ts";
import type { Pane } from "./pane.ts";
import { BLANK_SCREEN, toScreen } from "./screen.ts";
import type { Screen } from "./screen.ts";
import { AGENT_WINDOW, paneCommand } from "./tmux.ts";
import type { Tmux } from "./tmux.ts";

export interface Death {
  code: number | null;
  signal?: string;
  /** The pane's last lines. */
  lastWords: string;
}

export interface TerminalListener {
  /** The screen or the attached clients may have changed. */
  changed(): void;
  /** The agent's process ended; with no `death`, its tmux session is gone. */
  ended(death?: Death): void;
}

const UI_WINDOW = "ui";
const REDRAW_MS = 1000;
const LOOK_EVERY_MS = 30;
/** One frame comes as several pieces of output. */
const FRAME_MS = 5;
const LAST_LOOK_MS = 150;
const LAST_LINES = 8;

/**
 * One tmux session, watched through control mode. Its first window runs the agent; an agent whose UI is a program of
 * its own has that in a second one, which is then the one that is seen and typed into.
 */
export class Terminal {
  readonly mirror = new Mirror(() => this.#capture());
  readonly size = new PaneSize({
    command: (name, ...args) => this.#control.command(name, "-t", this.#target, ...args),
    isAwaited: () => this.#waits > 0,
  });
  readonly #tmux: Tmux;
  readonly #name: string;
  readonly #folder: string;
  readonly #listener: TerminalListener;
  readonly #nextLook = new Alarm(() => void this.look().catch(() => undefined));
  /** An agent that exits has usually just printed something. */
  readonly #lastLook = new Alarm(() => this.#lookSoon());
  /** tmux counts activity in seconds, so it does not report a focus that comes back in the second in which it left. */
  readonly #focusLook = new Alarm(() => this.#lookSoon());
  /** The id of a pane that died long ago may be another process's by now. */
  readonly #seenAlive = new Set<number>();
  #control: Control;
  #panes: Pane[] = [];
  #seenUpTo = 0;
  /** Processes that were gone before `#panes` was read, which therefore has all that tmux knows of their end. */
  #gone: number[] = [];
  #screen = BLANK_SCREEN;
  #lookAt = 0;
  #waits = 0;
  #done = false;

  /** `folder` is the launch's private one. */
  static open(tmux: Tmux, name: string, folder: string, listener: TerminalListener): Promise<Terminal> {
    return tmux.withLock(async () => {
      const terminal = new Terminal(tmux, name, folder, listener);
      await terminal.#control.connected();
      return terminal;
    });
  }

  private constructor(tmux: Tmux, name: string, folder: string, listener: TerminalListener) {
    this.#tmux = tmux;
    this.#name = name;
    this.#folder = folder;
    this.#listener = listener;
    this.#control = this.#connect();
  }

  /** As last seen. */
  get screen(): Screen {
    return this.#screen;
  }

  get pid(): number | undefined {
    return this.#pane(AGENT_WINDOW)?.pane_pid;
  }

  /** Whether someone is at the desk. One of the clients is our own. */
  get attached(): boolean {
    return (this.#panes[0]?.session_attached ?? 0) > 1;
  }

  /** Someone at a desk has seen all that the agent showed up to this time. */
  get seenUpTo(): number {
    return this.#seenUpTo;
  }

  get ui(): { running: boolean; code: number | null } | undefined {
    const pane = this.#pane(UI_WINDOW);
    return pane && { running: !this.#hasEnded(pane), code: pane.pane_dead_status };
  }

  get attachCommand(): string[] {
    return this.#tmux.attach(this.#name).argv;
  }

  /** When a key was last pressed at a desk. */
  lastKeyAt(): Promise<number> {
    return this.#tmux.lastKeyAt(this.#name);
  }

  async look(): Promise<Screen> {
    const { pane, rows } = await this.#capture();
    if (this.#panes.some((other) => other.pane_dead && !this.#hasEnded(other))) {
      // Some builds of tmux miss the signal that a child has ended, and never learn its status.
      signalProcess(pane.pid, "SIGCHLD");
      this.#lastLook.set(LAST_LOOK_MS);
    }
    const agent = this.#pane(AGENT_WINDOW);
    if (agent && this.#hasEnded(agent)) {
      this.#end(await this.#deathOf(agent));
    } else if (!this.#done) {
      this.#screen = toScreen(rows, pane.pane_title, { x: pane.cursor_x, y: pane.cursor_y, isShown: pane.cursor_flag });
      this.mirror.follow(pane);
      this.size.follow(pane);
      this.#listener.changed();
    }
    return this.#screen;
  }

  /** Looks until `read` gives a truthy value; undefined if it does not in time. */
  until<T>(read: (screen: Screen) => T, timeoutMs: number): Promise<T | undefined> {
    this.#waits++;
    return poll(async () => read(await this.look()), timeoutMs, 15).finally(() => this.#waits--);
  }

  /** The line of the cursor, counted from the first that the pane ever had. */
  async cursorLine(): Promise<number> {
    const { pane } = await this.#capture();
    return pane.history_size + pane.cursor_y;
  }

  /** From such a line up to the cursor's, which is left out, and at most so many. Wrapped lines are joined. */
  async linesSince(line: number, most: number): Promise<string[]> {
    const { pane } = await this.#capture();
    const end = pane.cursor_y - 1;
    // After `clear` the line no longer exists.
    const wanted = line - pane.history_size > pane.cursor_y ? 0 : line - pane.history_size;
    const start = Math.max(wanted, end - most + 1, -pane.history_size);
    if (start > end) return [];
    const range = ["-S", String(start), "-E", String(end)];
    const rows = await this.#control.command("capture-pane", "-p", "-J", ...range, "-t", this.#target);
    return rows.map((row) => row.trimEnd());
  }

  /** Sends the text as one bracketed paste. */
  async paste(text: string): Promise<void> {
    if (this.size.borrow()) await this.#redrawn();
    await Promise.all([
      this.#control.command("set-buffer", "-b", this.#name, "--", text),
      this.#control.command("paste-buffer", "-p", "-r", "-d", "-b", this.#name, "-t", this.#target),
    ]);
  }

  /** An agent that has not noticed its new size takes a paste of two lines for a long one. */
  async #redrawn(): Promise<void> {
    const resized = (await this.look()).lines.join("\n");
    await this.until(({ lines }) => lines.join("\n") !== resized, REDRAW_MS);
  }

  /** Keys by tmux's names. */
  press(...keys: string[]): Promise<void> {
    return this.#sendKeys("--", ...keys);
  }

  type(text: string): Promise<void> {
    return this.#sendKeys("-l", "--", text);
  }

  /** Starts the agent's UI, or replaces it. */
  async runUi(program: Program): Promise<void> {
    // `respawn-pane` crashes tmux, and every agent with it, if we have not read all of the pane's output (tmux issue 5499).
    const place = this.ui ? ["-k", "-t", this.#target] : ["-t", `=${this.#name}:`];
    const open = ["new-window", "-n", UI_WINDOW, ...place];
    await this.#tmux.withLock(() => this.#control.command(...open, "--", ...paneCommand(this.#folder, program)));
    await this.look();
  }

  /** Stops watching and leaves the agent running. */
  release(): void {
    this.#done = true;
    this.#nextLook.stop();
    this.#lastLook.stop();
    this.#focusLook.stop();
    const sized = this.size.release();
    void this.#tmux.withLock(async () => {
      await sized;
      this.#control.close();
      return poll(() => this.#control.hasExited, 1000, 5);
    });
  }

  /** Hangs up, as closing a terminal does, and kills what has not gone after a grace. */
  async kill(): Promise<void> {
    if (!this.#done) await this.#capture().catch(() => undefined);
    this.release();
    // Each pane is a process group: a launcher and the real agent under it.
    const leaders = this.#panes.map((pane) => pane.pane_pid).filter((pid) => this.#seenAlive.has(pid));
    await this.#tmux.killSession(this.#name);
    await endGroups(leaders);
  }

  get #target(): string {
    return `=${this.#name}:=${this.ui ? UI_WINDOW : AGENT_WINDOW}`;
  }

  #pane(window: string): Pane | undefined {
    return this.#panes.find((pane) => pane.window_name === window);
  }

  /** tmux calls a pane dead a moment before it learns how the process ended; and 3.2 never names a signal. */
  #hasEnded({ pane_dead, pane_dead_status, pane_dead_signal, pane_pid }: Pane): boolean {
    return pane_dead && (pane_dead_status !== null || pane_dead_signal !== "" || this.#gone.includes(pane_pid));
  }

  async #sendKeys(...args: string[]): Promise<void> {
    // While someone scrolls back at the desk, keys would go to tmux's copy mode and not to the agent.
    await Promise.all([
      this.#control.command("copy-mode", "-q", "-t", this.#target),
      this.#control.command("send-keys", "-t", this.#target, ...args),
    ]);
  }

  async #capture(): Promise<{ pane: Pane; rows: string[] }> {
    const target = this.#target;
    const gone = this.#panes.filter((pane) => pane.pane_dead && !signalProcess(pane.pane_pid, 0));
    const askedAt = Date.now();
    const [panes, rows, clients] = await Promise.all([
      this.#control.command("list-panes", "-s", "-t", `=${this.#name}:`, "-F", PANE_FORMAT),
      this.#control.command("capture-pane", "-p", "-e", "-t", target),
      this.#control.command("list-clients", "-t", `=${this.#name}`, "-F", CLIENT_FORMAT),
    ]);
    const desks = parseDesks(clients);
    this.#seenUpTo = seenUpTo(desks);
    const restOfSecond =
      Math.max(...desks.map(({ activeAt, isFocused }) => (isFocused ? 0 : activeAt + 1000))) - askedAt;
    if (restOfSecond > 0 && !this.#done) this.#focusLook.set(restOfSecond);
    this.#panes = panes.map(parsePane);
    for (const { pane_dead, pane_pid } of this.#panes) if (!pane_dead) this.#seenAlive.add(pane_pid);
    this.#gone = gone.map((pane) => pane.pane_pid);
    const pane = this.#pane(UI_WINDOW) ?? this.#pane(AGENT_WINDOW);
    if (!pane) throw new Error("The agent's tmux window is gone");
    return target === this.#target ? { pane, rows } : this.#capture();
  }

  async #deathOf(pane: Pane): Promise<Death> {
    const rows = await this.#control.command("capture-pane", "-p", "-J", "-S", "-100", "-t", pane.pane_id);
    const lines = rows.map((row) => row.trimEnd()).filter((row) => row && !row.startsWith("Pane is dead"));
    // A program may print its whole help, or a long stack, after the cause.
    const cause = lines.slice(0, -LAST_LINES).findLast((line) => /^(\w*error|unknown|invalid)\b/i.test(line));
    return {
      code: pane.pane_dead_status,
      signal: pane.pane_dead_signal || undefined,
      lastWords: [...(cause ? [cause, "…"] : []), ...lines.slice(-LAST_LINES)].join("\n"),
    };
  }

  #connect(): Control {
    // Control mode has no notice of a death, or of a key at a desk. tmux checks a subscription by itself, once a second.
    // It is in the arguments because a command on stdin can run before the attach, and then has no client.
    const subscribe = [";", "refresh-client", "-B", "watch:%*:#{pane_dead} #{session_activity}"];
    const attach = this.#tmux.attach(this.#name, "-C");
    return new Control({ ...attach, argv: [...attach.argv, ...subscribe] }, this.#tmux.reaper, {
      output: (paneId, bytes) => {
        this.mirror.write(paneId, bytes);
        this.#lookSoon();
        this.#lastLook.set(LAST_LOOK_MS);
      },
      changed: () => this.#lookSoon(),
      lost: () => void this.#reconnect(),
    });
  }

  #lookSoon(): void {
    if (this.#nextLook.isSet) return;
    const delay = Math.max(FRAME_MS, this.#lookAt + LOOK_EVERY_MS - performance.now());
    this.#lookAt = performance.now() + delay;
    this.#nextLook.set(delay);
  }

  /** Our client can be detached or killed while the agent lives on. */
  async #reconnect(): Promise<void> {
    const names = await this.#tmux.sessionNames().catch(() => [this.#name]);
    if (this.#done) return;
    if (!names.includes(this.#name)) return this.#end();
    await this.#tmux.withLock(async () => this.#done || (this.#control = this.#connect()).connected());
  }

  #end(death?: Death): void {
    if (this.#done) return;
    this.release();
    this.#listener.ended(death);
  }
}
