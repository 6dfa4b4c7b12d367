import { formatCost } from "../../../../protocol/usage-totals.ts";
import type { Totals } from "../../../../protocol/usage-totals.ts";
import { formatTokens, joinFacts } from "../../lib/format.ts";

export function formatDate(date: string, weekday?: "short"): string {
  return new Date(date).toLocaleDateString(undefined, { timeZone: "UTC", weekday, month: "short", day: "numeric" });
}

export function describeTotals({ totalTokens, costUsd }: Totals): string {
  return joinFacts(`${formatTokens(totalTokens)} tokens`, costUsd !== undefined && formatCost(costUsd));
}
