import type { UsageDay } from "./usage.ts";

export type Totals = Pick<UsageDay, "inputTokens" | "cachedInputTokens" | "outputTokens" | "totalTokens" | "costUsd">;

/** The entries that have one thing in common. `first` is one of them. */
export type UsageGroup = Totals & { key: string; first: UsageDay };

export const GROUP_KEYS = {
  day: ({ date }) => date,
  project: ({ project }) => project.path,
  agent: ({ adapter }) => adapter,
  model: ({ model }) => model ?? "",
} satisfies Record<string, (entry: UsageDay) => string>;
export type Grouping = keyof typeof GROUP_KEYS;

export const COST_NOTE = "Cost is only what an agent has saved itself, at API prices, so it may cover part of a row.";

/** There is a cost only if some entry has one. */
export function totalOf(entries: readonly Totals[]): Totals {
  const sum = (field: keyof Totals): number => entries.reduce((total, entry) => total + (entry[field] ?? 0), 0);
  return {
    inputTokens: sum("inputTokens"),
    cachedInputTokens: sum("cachedInputTokens"),
    outputTokens: sum("outputTokens"),
    totalTokens: sum("totalTokens"),
    ...(entries.some(({ costUsd }) => costUsd !== undefined) && { costUsd: Number(sum("costUsd").toFixed(6)) }),
  };
}

/** In the order in which their keys first occur. */
export function groupUsage(entries: readonly UsageDay[], keyOf: (entry: UsageDay) => string): UsageGroup[] {
  const groups = new Map<string, [UsageDay, ...UsageDay[]]>();
  for (const entry of entries) {
    const group = groups.get(keyOf(entry));
    if (group) group.push(entry);
    else groups.set(keyOf(entry), [entry]);
  }
  return [...groups].map(([key, group]) => ({ key, first: group[0], ...totalOf(group) }));
}

/** Days keep their order. Of anything else, the largest comes first. */
export function usageBy(entries: readonly UsageDay[], grouping: Grouping): UsageGroup[] {
  const groups = groupUsage(entries, GROUP_KEYS[grouping]);
  return grouping === "day" ? groups : groups.toSorted((a, b) => b.totalTokens - a.totalTokens);
}

/** With its parent folder, if another project has the same name. */
export function nameProject({ project }: UsageDay, groups: readonly UsageGroup[]): string {
  const isShared = groups.some(
    ({ first }) => first.project.name === project.name && first.project.path !== project.path,
  );
  return isShared ? project.path.split("/").slice(-2).join("/") : project.name;
}

/** Dates are YYYY-MM-DD. */
export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);
}

export function formatCost(costUsd: number): string {
  return costUsd > 0 && costUsd < 0.005 ? "<$0.01" : `$${costUsd.toFixed(2)}`;
}
