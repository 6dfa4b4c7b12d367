import type { UsageReport } from "../../protocol/usage.ts";
import type { Call, Query } from "./call.ts";

export type UsageQuery = Query<"GET /api/usage">;

/** Days are those of the caller's time zone, which may not be the daemon's. */
export function readUsage(call: Call, query: UsageQuery = {}): Promise<UsageReport> {
  const own = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return call("GET /api/usage", {
    query: { ...query, timeZone: query.timeZone ?? (own === "Etc/Unknown" ? undefined : own) },
  });
}
