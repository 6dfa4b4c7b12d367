/** Time, as the core and the features use it. A test passes in one that it moves by hand. */
export interface Clock {
  now(): number;
  /** Returns the function that cancels it. */
  after(delayMs: number, action: () => void): () => void;
}

/** Node fires a timer of more than this at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, action) {
    const start = (leftMs: number): NodeJS.Timeout =>
      leftMs > LONGEST_DELAY_MS
        ? setTimeout(() => (timer = start(leftMs - LONGEST_DELAY_MS)), LONGEST_DELAY_MS)
        : setTimeout(action, leftMs);
    let timer = start(delayMs);
    return () => clearTimeout(timer);
  },
};
