import { Alarm } from "../async.ts";
import type { Pane } from "./pane.ts";

/** Every screen of every agent can be read at this size. */
export const GOOD_SIZE = { columns: 100, rows: 40 };
/** Below this, a message can push its own composer off the screen. It is what a desk of 24 rows leaves. */
const CRAMPED = { columns: 60, rows: 23 };
const LOAN_MS = 3000;
const MOST_LOANS = 3;

export interface SizedWindow {
  /** Runs a tmux command on the window. */
  command(name: string, ...args: string[]): Promise<unknown>;
  /** Something waits to see the screen change. */
  isAwaited(): boolean;
}

/** A pane follows its desk's size. It grows again when the desk leaves, and borrows room from a cramped one to be typed in. */
export class PaneSize {
  readonly #window: SizedWindow;
  readonly #loan = new Alarm(() => (this.#window.isAwaited() ? this.#loan.set(LOAN_MS) : this.#followDesk()));
  #pane: Pane | undefined;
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
    if (pane.session_attached > 1 || isFixed(pane) || !isBelow(pane, GOOD_SIZE)) return;
    this.#grow(pane);
    this.#followDesk();
  }

  /** For some seconds, in which a cramped desk shows only a corner of the pane. Says whether it has grown just now. */
  borrow(): boolean {
    const pane = this.#pane;
    if (!pane || !(this.#loan.isSet || isBelow(pane, CRAMPED))) return false;
    const grows = !this.#loan.isSet;
    if (grows) this.#grow(pane);
    this.#loan.set(LOAN_MS);
    return grows;
  }

  /** For a message that waits behind a screen that cannot be read. Size may not be the cause, so it gets a few tries. */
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
  #grow({ pane_width, pane_height }: Pane): void {
    const [columns, rows] = [Math.max(pane_width, GOOD_SIZE.columns), Math.max(pane_height, GOOD_SIZE.rows)];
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

function isBelow({ pane_width, pane_height }: Pane, size: typeof GOOD_SIZE): boolean {
  return pane_width < size.columns || pane_height < size.rows;
}
