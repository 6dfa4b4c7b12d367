import { Alarm } from "../async.ts";
import type { Pane } from "./pane.ts";

/** Every screen of every agent can be read at this size. */
export const GOOD_SIZE = { columns: 100, rows: 40 };
/** Below this, a message can push its own composer off the screen. It is what a desk of 24 rows leaves. */
const CRAMPED = { columns: 60, rows: 23 };
const LOAN_MS = 3000;
const MOST_LOANS = 3;

export type Size = typeof GOOD_SIZE;

export interface SizedWindow {
  /** Runs a tmux command on the window. */
  command(name: string, ...args: string[]): Promise<unknown>;
  /** Something waits to see the screen change. */
  isAwaited(): boolean;
}

/**
 * A pane follows its desk's size, and with no desk that of the app. It grows again when they leave, and borrows room
 * from a cramped desk to be typed in.
 */
export class PaneSize {
  readonly #window: SizedWindow;
  readonly #loan = new Alarm(() => (this.#window.isAwaited() ? this.#loan.set(LOAN_MS) : this.#followDesk()));
  #pane: Pane | undefined;
  /** The sizes that viewers in the app have asked for. The newest one counts. */
  readonly #wishes = new Set<Size>();
  #asker = { id: "", loans: 0 };

  constructor(window: SizedWindow) {
    this.#window = window;
  }

  /** Call on every look. */
  follow(pane: Pane): void {
    const isFirst = this.#pane === undefined;
    this.#pane = pane;
    // An earlier daemon may have died with room borrowed.
    if (isFirst && isFixed(pane)) return this.#followDesk();
    // One of the clients is our own.
    if (pane.session_attached > 1 || isFixed(pane)) return;
    const size = [...this.#wishes].at(-1) ?? atLeast(sizeOf(pane), GOOD_SIZE);
    if (size.columns === pane.pane_width && size.rows === pane.pane_height) return;
    this.#resize(size);
    this.#followDesk();
  }

  /**
   * Fits the pane to a viewer in the app until the returned function is called. An agent's pane keeps a usable size.
   */
  fit(size: Size, isAgents: boolean): () => void {
    const wish = isAgents ? atLeast(size, CRAMPED) : { ...size };
    const again = (): void => this.#pane && this.follow(this.#pane);
    this.#wishes.add(wish);
    again();
    // A viewer that only changes its size is back by then.
    return () => void setImmediate(() => this.#wishes.delete(wish) && isAgents && again());
  }

  /**
   * Enlarges a cramped pane for some seconds, in which the desk shows only its corner. Says whether it grew just now.
   */
  borrow(): boolean {
    const pane = this.#pane;
    if (!pane || !(this.#loan.isSet || isBelow(pane, CRAMPED))) return false;
    const grows = !this.#loan.isSet;
    if (grows) this.#resize(atLeast(sizeOf(pane), GOOD_SIZE));
    this.#loan.set(LOAN_MS);
    return grows;
  }

  /**
   * Enlarges the pane for a message that waits behind an unreadable screen. Size may not be the cause, so tries are
   * few.
   */
  borrowFor(messageId: string): void {
    if (this.#loan.isSet || !this.#pane || !isBelow(this.#pane, CRAMPED)) return;
    if (this.#asker.id !== messageId) this.#asker = { id: messageId, loans: 0 };
    if (this.#asker.loans++ < MOST_LOANS) this.borrow();
  }

  /** Resolves once any borrowed room is given back. */
  async release(): Promise<void> {
    const isBorrowed = this.#loan.isSet;
    this.#loan.stop();
    if (isBorrowed) await this.#run("set-option", "-wu", "window-size");
  }

  /** tmux then keeps that size, whatever the desks have. */
  #resize({ columns, rows }: Size): void {
    void this.#run("resize-window", "-x", String(columns), "-y", String(rows));
  }

  #followDesk(): void {
    void this.#run("set-option", "-wu", "window-size");
  }

  /** It fails only when the pane is gone, which a look reports. */
  async #run(name: string, ...args: string[]): Promise<void> {
    await this.#window.command(name, ...args).catch(() => undefined);
  }
}

function isFixed(pane: Pane): boolean {
  return pane["window-size"] === "manual";
}

function isBelow({ pane_width, pane_height }: Pane, size: Size): boolean {
  return pane_width < size.columns || pane_height < size.rows;
}

function sizeOf({ pane_width, pane_height }: Pane): Size {
  return { columns: pane_width, rows: pane_height };
}

function atLeast(size: Size, least: Size): Size {
  return { columns: Math.max(size.columns, least.columns), rows: Math.max(size.rows, least.rows) };
}
