import type { TimelineChange } from "./events.ts";
import type { Item, Timeline } from "./item.ts";

export const EMPTY_TIMELINE: Timeline = { items: [], before: null };

/** Saved items stand in the file's order, and provisional ones after them. */
export function reduceTimeline(timeline: Timeline, change: TimelineChange): Timeline {
  switch (change.type) {
    case "timeline":
      return { items: change.items, before: change.before, unknown: change.unknown };
    case "item.added":
      return { ...timeline, items: add(timeline.items, change.item, change.replaces) };
    case "item.updated":
      return { ...timeline, items: timeline.items.map((item) => (item.id === change.item.id ? change.item : item)) };
    case "item.delta":
      return { ...timeline, items: timeline.items.map((item) => extend(item, change.id, change.text)) };
    case "item.removed":
      return { ...timeline, items: timeline.items.filter((item) => item.id !== change.id) };
  }
}

export function prependPage(timeline: Timeline, page: Timeline): Timeline {
  return { ...spanning(page, timeline), items: [...newTo(timeline, page), ...timeline.items] };
}

export function appendPage(timeline: Timeline, page: Timeline): Timeline {
  return { ...spanning(timeline, page), items: [...timeline.items, ...newTo(timeline, page)] };
}

/** A stretch of a conversation continued by its newest page, or undefined where the two do not meet. */
export function joinNewest(stretch: Timeline, newest: Timeline): Timeline | undefined {
  if (newest.before === null) return newest;
  const seam = stretch.items.findLastIndex(({ id }) => id === newest.items[0]?.id);
  if (seam > 0) return { ...spanning(stretch, newest), items: stretch.items.slice(0, seam).concat(newest.items) };
  return newest.items.some(({ id }) => id === stretch.items[0]?.id) ? newest : undefined;
}

function spanning(first: Timeline, last: Timeline): Omit<Timeline, "items"> {
  const unknown = [...new Set([...(first.unknown ?? []), ...(last.unknown ?? [])])];
  return { before: first.before, after: last.after, unknown: unknown.length > 0 ? unknown : undefined };
}

function newTo(timeline: Timeline, page: Timeline): Item[] {
  const known = new Set(timeline.items.map(({ id }) => id));
  return page.items.filter(({ id }) => !known.has(id));
}

function add(items: Item[], added: Item, replaces: string | undefined): Item[] {
  const kept = items.filter((item) => item.id !== added.id && item.id !== replaces);
  const place = added.provisional ? kept.length : kept.findLastIndex((item) => !item.provisional) + 1;
  return kept.toSpliced(place, 0, added);
}

function extend(item: Item, id: string, text: string): Item {
  return item.id === id && item.provisional && item.kind !== "tool" ? { ...item, text: item.text + text } : item;
}
