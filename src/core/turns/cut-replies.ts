import type { Item } from "../../protocol/item.ts";
import type { CutReply } from "../store/turns.ts";

/** Puts each reply that was interrupted after the item that it followed, unless the agent has saved it after all. */
export function withCutReplies(items: Item[], cuts: CutReply[]): Item[] {
  if (cuts.length === 0) return items;
  const byAnchor = new Map(cuts.map(({ afterId, item }) => [afterId, item]));
  return items.flatMap((item, index) => {
    const cut = items[index + 1]?.kind === "assistant" ? undefined : byAnchor.get(item.id);
    return cut ? [item, cut] : item;
  });
}
