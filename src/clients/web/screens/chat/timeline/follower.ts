import { createStore } from "../../../lib/store.ts";

const NEAR_END_PX = 32;
const FAR_FROM_END_PX = 400;
/** How long a hit is held in view while the rows around it are measured. */
const SETTLE_MS = 1500;
const ABOVE_START_PX = 48;

/** Keeps a scroller at its end. Once the reader scrolls up, it keeps what they are reading in place instead. */
export class Follower {
  readonly farFromEnd = createStore(false);
  #scroller: HTMLElement | undefined;
  #following = true;
  #endless = false;
  #lastTop = 0;
  #anchor: { row: Element; top: number } | undefined;
  #target: { locate: () => DOMRect | undefined; until: number; isStart: boolean } | undefined;

  get following(): boolean {
    return this.#following;
  }

  /** The ref for the scroller. The list in it reports its own changes of size, through `resized`. */
  readonly attach = (scroller: HTMLElement | null): (() => void) | undefined => {
    if (!scroller) return undefined;
    this.#scroller = scroller;
    const observer = new ResizeObserver(() => this.hold());
    for (const element of [scroller, scroller.lastElementChild]) if (element) observer.observe(element);
    const listening = new AbortController();
    const options = { signal: listening.signal, passive: true };
    scroller.addEventListener("scroll", () => this.#scrolled(scroller), options);
    scroller.addEventListener("click", (event) => this.#clicked(scroller, event), options);
    for (const input of ["wheel", "pointerdown", "keydown"]) {
      scroller.addEventListener(input, () => (this.#target = undefined), options);
    }
    return () => {
      observer.disconnect();
      listening.abort();
    };
  };

  /** Set while newer pages are not loaded. The end of the list is then not followed. */
  setEndless(endless: boolean): void {
    this.#endless = endless;
    if (endless) this.#following = false;
  }

  toEnd(): void {
    this.#following = true;
    this.#target = undefined;
    this.hold();
  }

  /** Brings something into the upper part of the view. If all that follows a `start` fits, the end is still followed. */
  seek(locate: () => DOMRect | undefined, as: "hit" | "start" = "hit"): void {
    this.#following = false;
    this.#target = { locate, until: performance.now() + SETTLE_MS, isStart: as === "start" };
    this.hold();
  }

  /**
   * Corrects the scroll position after rows change size. The virtual list does that too, but after a page was added
   * above, it mistakes growth below the view for growth above it until scrolling pauses.
   */
  readonly resized = (): void => {
    const [scroller, anchor] = [this.#scroller, this.#anchor];
    const moved = scroller && anchor?.row.isConnected ? topWithin(scroller, anchor.row) - anchor.top : 0;
    if (scroller && Math.abs(moved) >= 1) scroller.scrollTop += moved;
    this.hold();
  };

  hold(): void {
    const scroller = this.#scroller;
    if (!scroller) return;
    if (this.#target && performance.now() > this.#target.until) this.#target = undefined;
    const target = this.#target?.locate();
    if (target) this.#bringUp(scroller, target);
    else if (this.#following) scroller.scrollTop = scroller.scrollHeight;
    else if (distanceToEnd(scroller) <= 1) this.#reachedEnd();
    this.#remember(scroller);
  }

  #bringUp(scroller: HTMLElement, { top }: DOMRect): void {
    const isStart = this.#target?.isStart;
    const above = isStart ? ABOVE_START_PX : scroller.clientHeight / 3;
    scroller.scrollTop += top - scroller.getBoundingClientRect().top - above;
    if (isStart) this.#following = !this.#endless && distanceToEnd(scroller) <= 1;
  }

  #scrolled(scroller: HTMLElement): void {
    // Distance alone would mistake text that has just arrived for the reader scrolling away.
    const distance = distanceToEnd(scroller);
    if (scroller.scrollTop < this.#lastTop && distance > 1) this.#following = false;
    else if (scroller.scrollTop > this.#lastTop && distance < NEAR_END_PX) this.#reachedEnd();
    this.#remember(scroller);
  }

  #reachedEnd(): void {
    if (!this.#endless && !this.#target) this.#following = true;
  }

  /** What the reader unfolds must stay under their finger. */
  #clicked(scroller: HTMLElement, { target }: Event): void {
    if (!(target instanceof Element && target.closest("[aria-expanded='false']"))) return;
    this.#following = false;
    this.#remember(scroller);
  }

  #remember(scroller: HTMLElement): void {
    this.#lastTop = scroller.scrollTop;
    const row = this.#following ? undefined : firstRowInView(scroller);
    this.#anchor = row && { row, top: topWithin(scroller, row) };
    this.farFromEnd.set(this.#endless || distanceToEnd(scroller) > FAR_FROM_END_PX);
  }
}

function distanceToEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number {
  return scrollHeight - scrollTop - clientHeight;
}

/** The list hides a row until it has measured it. */
function firstRowInView(scroller: HTMLElement): Element | undefined {
  const view = scroller.getBoundingClientRect();
  return [...scroller.querySelectorAll(".entry")].find((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return bottom > view.top && top < view.bottom && getComputedStyle(row).visibility === "visible";
  });
}

function topWithin(scroller: HTMLElement, row: Element): number {
  return row.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
}
