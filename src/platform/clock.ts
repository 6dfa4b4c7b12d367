/** Time, as the core and the features use it. A test passes in one that it moves by hand. */
export interface Clock {
  now(): number;
  /** Returns the function that cancels it. */
  after(delayMs: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, action) {
    const timer = setTimeout(action, delayMs);
    return () => clearTimeout(timer);
  },
};
