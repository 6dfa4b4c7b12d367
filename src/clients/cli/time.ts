import { UsageError } from "./output.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3600_000, d: 24 * 3600_000 };
const YEAR_MS = 366 * 24 * 3600_000;
const DELAY = /^\+(\d+[smhd])+$/;
const TIME_OF_DAY = /^(tomorrow )?(\d{1,2})(?::([0-5]\d))? ?(am|pm)?$/;
const ISO = /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)$/;

export const TIME_HELP = "07:30, 7pm, tomorrow 9:00, +2h, +1h30m, or 2030-01-31T07:30";

/** A time that is to come, in this machine's zone unless it names another. A time of day is its next one. */
export function readTime(text: string, now: number): number {
  const words = text.trim().toLowerCase();
  const at = afterDelay(words, now) ?? nextTimeOfDay(words, now) ?? isoTime(words);
  if (at === undefined) throw new UsageError(`"${text}" is not a time. Write it like ${TIME_HELP}.`);
  if (at <= now) throw new UsageError(`"${text}" has passed. Give a later time, or leave --at out to send now.`);
  if (at > now + YEAR_MS) throw new UsageError(`"${text}" is over a year away. Give an earlier time.`);
  return at;
}

function afterDelay(words: string, now: number): number | undefined {
  if (!DELAY.test(words)) return undefined;
  const parts = [...words.matchAll(/(\d+)(\w)/g)];
  return parts.reduce((at, [, count, unit = ""]) => at + Number(count) * (UNIT_MS[unit] ?? 0), now);
}

function nextTimeOfDay(words: string, now: number): number | undefined {
  const [, tomorrow, digits, minutes, half] = TIME_OF_DAY.exec(words) ?? [];
  const hour = Number(digits);
  // A bare number could as well be a delay.
  if (half ? hour < 1 || hour > 12 : minutes === undefined || hour > 23) return undefined;
  const hours = half ? (hour % 12) + (half === "pm" ? 12 : 0) : hour;
  const today = new Date(now);
  const inDays = (days: number): number =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() + days, hours, Number(minutes ?? 0)).getTime();
  return tomorrow || inDays(0) <= now ? inDays(1) : inDays(0);
}

function isoTime(words: string): number | undefined {
  const [, day, time] = ISO.exec(words) ?? [];
  const at = Date.parse(`${day}T${time?.toUpperCase()}`);
  // JavaScript would take February 30 for a day in March.
  return Number.isNaN(at) || !new Date(`${day}T00:00Z`).toISOString().startsWith(day ?? "") ? undefined : at;
}
