// How a plan's figures age and read, alike in the daemon, at the terminal and in the app.
import type { Limit, LimitWindow } from "./usage.ts";

/** From here on, Home and New show a window. */
export const NEAR_PERCENT = 80;
const MINUTE_MS = 60_000;
/** A limit whose end the agent did not name is believed for so long. */
const UNDATED_LIMIT_MS = 60 * MINUTE_MS;

/** The limit as it stands at a later time, when some of it may have been reset. */
export function limitAt({ reached, ...limit }: Limit, now: number): Limit {
  const windows = limit.windows.map((window) => {
    const endsBy = window.resetsAt ?? (limit.reportedAt ?? 0) + window.minutes * MINUTE_MS;
    return endsBy > now ? window : { ...window, usedPercent: 0, resetsAt: null };
  });
  const isReached = reached && (reached.resetsAt ?? reached.at + UNDATED_LIMIT_MS) > now;
  return { ...limit, windows, ...(isReached && { reached }) };
}

/** The window that is most used. Of those that are used up, it is the one that ends last. */
export function tightestWindow({ windows }: Limit): LimitWindow | undefined {
  return windows.toSorted((a, b) => b.usedPercent - a.usedPercent || (b.resetsAt ?? 0) - (a.resetsAt ?? 0))[0];
}

/** Older agents give a minute less than the whole hours. */
export function nameWindow({ minutes }: Pick<LimitWindow, "minutes">): string {
  const hours = Math.round(minutes / 60);
  if (Math.abs(minutes - hours * 60) > 1 || hours === 0) return `${minutes}-minute limit`;
  if (hours % 24 !== 0) return `${hours}-hour limit`;
  return { 24: "Daily limit", 168: "Weekly limit" }[hours] ?? `${hours / 24}-day limit`;
}

/** Rounded down, so that only a window that is used up reads as 100%. */
export function describeShare({ usedPercent }: LimitWindow): string {
  return `${Math.floor(usedPercent)}% used`;
}

/** In the reader's own time zone. */
export function describeReset(resetsAt: number, now: number): string {
  const reset = new Date(resetsAt);
  const isToday = reset.toDateString() === new Date(now).toDateString();
  const isSoon = resetsAt - now < 6 * 24 * 60 * MINUTE_MS;
  const day = isToday ? {} : isSoon ? ({ weekday: "short" } as const) : ({ month: "short", day: "numeric" } as const);
  return `resets ${reset.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" })}`;
}

export function describeWindowEnd({ usedPercent, resetsAt }: LimitWindow, now: number): string {
  if (resetsAt !== null) return describeReset(resetsAt, now);
  return usedPercent === 0 ? "has been reset since" : "no reset time given";
}

/** For a limit that a turn has met, unless a window shows it already. */
export function describeReached(limit: Limit, now: number): string | undefined {
  if (!limit.reached || limit.windows.some(({ usedPercent }) => usedPercent >= 100)) return undefined;
  const { resetsAt } = limit.reached;
  return resetsAt === null ? "Limit reached" : `Limit reached, ${describeReset(resetsAt, now)}`;
}

/** One line, if the limit is near or reached. */
export function describeNear(limit: Limit, now: number): string | undefined {
  const window = tightestWindow(limit);
  const isNear = window && window.usedPercent >= NEAR_PERCENT;
  const near = isNear ? `${nameWindow(window)} ${describeShare(window)}, ${describeWindowEnd(window, now)}` : undefined;
  return describeReached(limit, now) ?? near;
}
