// How a time that is to come reads, alike in the daemon, at the terminal and in the app.
import type { LimitWait } from "./turn.ts";

/** The `reason` of a message that is queued behind a limit. */
export const AT_LIMIT = "Waiting for the plan's limit to reset";

const DAY_MS = 24 * 3600_000;

/** Such as "at 7:30 AM" or "on Tue at 7:30 AM". A text that is read on another machine needs the zone. */
export function nameTime(at: number, now: number, { withZone = false } = {}): string {
  const date = new Date(at);
  const time = date.toLocaleTimeString(undefined, {
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: withZone ? "short" : undefined,
  });
  if (date.toDateString() === new Date(now).toDateString()) return `at ${time}`;
  const day = at - now < 6 * DAY_MS ? ({ weekday: "short" } as const) : ({ month: "short", day: "numeric" } as const);
  return `on ${date.toLocaleDateString(undefined, day)} at ${time}`;
}

/** What the session will do, such as "goes on at 7:30 AM". */
export function describeWait({ until, isRetry }: LimitWait, now: number, how?: { withZone: boolean }): string {
  if (until === undefined) return "waits for you";
  return `${isRetry ? "tries again" : "goes on"} ${until > now ? nameTime(until, now, how) : "shortly"}`;
}
