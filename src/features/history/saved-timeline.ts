import type { TimelineChange } from "../../protocol/events.ts";
import type { Timeline } from "../../protocol/item.ts";

/** What turns the newest page of a saved session into a later one, and leaves a reader's earlier pages alone. */
export function changesBetween(old: Timeline | undefined, now: Timeline): TimelineChange[] {
  const start = old?.items.findIndex(({ id }) => id === now.items[0]?.id) ?? -1;
  const shared = start < 0 ? [] : (old?.items.slice(start) ?? []);
  if (shared.length === 0 || shared.some(({ id }, index) => id !== now.items[index]?.id))
    return [{ type: "timeline", ...now }];
  return now.items.flatMap((item, index): TimelineChange[] => {
    if (index >= shared.length) return [{ type: "item.added", item }];
    return JSON.stringify(item) === JSON.stringify(shared[index]) ? [] : [{ type: "item.updated", item }];
  });
}
