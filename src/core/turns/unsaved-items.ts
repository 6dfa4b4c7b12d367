import type { Item, Timeline } from "../../protocol/item.ts";
import type { UnsavedItem } from "../store/turns.ts";

/** Puts each after the item that it followed. A reply that the agent has saved after all is left out. */
export function withUnsaved({ items, before }: Pick<Timeline, "items" | "before">, unsaved: UnsavedItem[]): Item[] {
  if (unsaved.length === 0) return items;
  const after = (id: string | undefined, next: Item | undefined): Item[] =>
    unsaved.flatMap(({ afterId, item }) =>
      afterId !== id || (item.kind === "assistant" && next?.kind === "assistant") ? [] : item,
    );
  return [
    ...(before === null ? after(undefined, items[0]) : []),
    ...items.flatMap((item, index) => [item, ...after(item.id, items[index + 1])]),
  ];
}
