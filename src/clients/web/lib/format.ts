const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Formats a duration. A negative one counts as zero, since the phone's clock may be behind the daemon's. */
export function formatElapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (ms < MINUTE) return `${seconds}s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m ${seconds % 60}s`;
  return `${Math.floor(ms / HOUR)}h ${Math.floor(ms / MINUTE) % 60}m`;
}

export function formatAge(at: number, now: number): string {
  const ms = now - at;
  if (ms < MINUTE) return "now";
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m`;
  if (ms < DAY) return `${Math.floor(ms / HOUR)}h`;
  if (ms < 14 * DAY) return `${Math.floor(ms / DAY)}d`;
  const year = ms < 300 * DAY ? undefined : "numeric";
  return new Date(at).toLocaleDateString(undefined, { year, month: "short", day: "numeric" });
}

/** Such as "just now", "5m ago" or a date. */
export function formatAgo(at: number, now: number): string {
  return formatAge(at, now)
    .replace(/^\d+[mhd]$/, "$& ago")
    .replace(/^now$/, "just now");
}

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  if (count >= 999_950_000) return `${Number((count / 1e9).toFixed(2))}B`;
  return count < 999_500 ? `${Math.round(count / 1000)}k` : `${Number((count / 1_000_000).toFixed(1))}M`;
}

/** Leaves out the parts that are missing. */
export function joinFacts(...facts: (string | null | undefined | false)[]): string {
  return facts.filter(Boolean).join(" · ");
}

export function countOf(count: number, thing: string): string {
  return `${count} ${thing}${count === 1 ? "" : "s"}`;
}
