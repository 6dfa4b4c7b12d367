import {
  describeReached,
  describeShare,
  describeWindowEnd,
  nameWindow,
  NEAR_PERCENT,
} from "../../../protocol/limits.ts";
import { oneLine } from "../../../protocol/text.ts";
import { COST_NOTE, formatCost, GROUP_KEYS, nameProject, totalOf, usageBy } from "../../../protocol/usage-totals.ts";
import type { Grouping, Totals, UsageGroup } from "../../../protocol/usage-totals.ts";
import type { Limit, UsageDay, UsageReport } from "../../../protocol/usage.ts";
import { age, indent, style, table, wrap } from "../output.ts";

type Label = (adapter: string) => string;

const COMPACT = { notation: "compact", maximumSignificantDigits: 3 } as const;
const BAR_COLUMNS = 10;
/** Of projects and models, unless their table is asked for. */
const MOST_ROWS = 8;

export function renderUsage(usage: UsageReport, label: Label, only?: Grouping): string {
  const limits = usage.limits.map((limit) => renderLimit(limit, label)).join("\n");
  return [
    limits || "No agent is installed. `codetap agents` says how to get one.",
    ...renderTokens(usage, label, only),
    ...(usage.counting ? [style("dim", "Some conversations are not counted yet.")] : []),
  ].join("\n\n");
}

function renderLimit(limit: Limit, label: Label): string {
  const { adapter, account, windows, reportedAt, note } = limit;
  const now = Date.now();
  const reached = describeReached(limit, now);
  const rows = windows.map((window) => {
    const share = `${bar(window.usedPercent / 100).padEnd(BAR_COLUMNS, "░")} ${describeShare(window)}`;
    const shown = window.usedPercent < NEAR_PERCENT ? share : style(window.usedPercent < 100 ? "yellow" : "red", share);
    return [nameWindow(window), shown, describeWindowEnd(window, now)];
  });
  const lines = [table(rows), reached && style("red", reached), note && style("dim", wrap(note, 2))];
  const reported = reportedAt === undefined ? "" : style("dim", `  reported ${age(reportedAt)} ago`);
  return `${label(adapter)} (${oneLine(account, 40)})${reported}\n${indent(lines.filter(Boolean).join("\n"))}`;
}

function renderTokens({ days, from, to, timeZone }: UsageReport, label: Label, only: Grouping | undefined): string[] {
  const period = `from ${from} to ${to} (${timeZone})`;
  if (days.length === 0) return [`No saved conversation has a reply ${period}.`];
  const total = totalOf(days);
  const hasCost = total.costUsd !== undefined;
  const names: Record<Grouping, (entry: UsageDay, groups: UsageGroup[]) => string> = {
    day: ({ date }) => date,
    project: (entry, groups) => oneLine(nameProject(entry, groups), 32),
    agent: ({ adapter }) => label(adapter),
    model: ({ model }) => oneLine(model ?? "Unknown model", 32),
  };
  const figures = ({ totalTokens, cachedInputTokens, outputTokens, costUsd }: Totals): string[] => [
    ...[totalTokens, cachedInputTokens, outputTokens].map((count) => count.toLocaleString("en", COMPACT).padStart(6)),
    ...(hasCost ? [(costUsd === undefined ? "" : formatCost(costUsd)).padStart(8)] : []),
  ];
  const head = ["Tokens", "Cached", "Output", ...(hasCost ? ["    Cost"] : [])];
  const rows = (only ? [only] : (Object.keys(GROUP_KEYS) as Grouping[])).flatMap((grouping) => {
    const groups = usageBy(days, grouping);
    const shown = only || grouping === "day" ? groups : groups.slice(0, MOST_ROWS);
    const most = Math.max(1, ...groups.map(({ totalTokens }) => totalTokens));
    const rest = groups.slice(shown.length);
    return [
      [`By ${grouping}`, ...head].map((cell) => style("bold", cell)),
      ...shown.map((group) => [names[grouping](group.first, groups), ...figures(group), bar(group.totalTokens / most)]),
      ...(rest.length > 0 ? [[style("dim", `${rest.length} more (--by ${grouping})`), ...figures(totalOf(rest))]] : []),
      [],
    ];
  });
  return [
    `Tokens ${period}`,
    table([...rows, [style("bold", "Total"), ...figures(total)]]),
    ...(hasCost ? [style("dim", wrap(COST_NOTE))] : []),
  ];
}

function bar(share: number): string {
  return "█".repeat(Math.max(Number(share > 0), Math.floor(share * BAR_COLUMNS)));
}
