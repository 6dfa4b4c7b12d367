import { type CoreApi, earlierCursor } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Item } from "../../protocol/item.ts";

export const EARLIER_TOOL = "read_earlier_conversation";

const PAGE = 30;
/** In characters. Agents cut a longer result. */
const MOST_REPLY = 30_000;
const MOST_OF = { tool: 4000, message: 24_000 };

/** The pages of a timeline, newest first. */
export async function* pagesOf(
  { catalog }: CoreApi,
  sessionId: string,
  query: { limit: number; before?: string; detail?: "whole" },
): AsyncIterable<{ items: Item[]; cursor?: string }> {
  for (let cursor = query.before; ;) {
    const page = await catalog.items(sessionId, { ...query, before: cursor });
    yield { items: page.items, cursor };
    if (page.before === null) return;
    cursor = page.before;
  }
}

/** What the agents before this one said and did, a reply's worth at a time. */
export async function readEarlier(
  core: CoreApi,
  sessionId: string,
  { search = "", before }: { search?: string; before?: string },
): Promise<{ entries: string[]; before: string | null }> {
  const index = core.records.get(sessionId).moves?.findLastIndex(({ isCarried }) => !isCarried) ?? -1;
  if (index < 0) throw new CodeTapError("not_found", "No other agent had this session. You have all its conversation.");
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const entries: string[] = [];
  // A reply can end inside a page, so `before` is how many of its items were read, and the page's cursor.
  const [, read = "0", start = earlierCursor(index)] = /^(\d+):(.+)$/s.exec(before ?? "") ?? [];
  let room = MOST_REPLY;
  for await (const { items, cursor } of pagesOf(core, sessionId, { limit: PAGE, before: start, detail: "whole" })) {
    for (const [count, item] of items.toReversed().entries()) {
      const entry = cursor === start && count < Number(read) ? "" : excerpt(item, words);
      room -= entry.length;
      if (room < 0) return { entries, before: `${count}:${cursor}` };
      if (entry) entries.push(entry);
    }
  }
  return { entries, before: null };
}

/** An item's text if it has all the words, else nothing. Of a long text, it gives the part around the first word. */
function excerpt(item: Item, words: string[]): string {
  const text = inFull(item);
  const lower = text.toLowerCase();
  if (!words.every((word) => lower.includes(word))) return "";
  const most = item.kind === "tool" ? MOST_OF.tool : MOST_OF.message;
  if (text.length <= most) return text;
  const start = Math.max(0, lower.indexOf(words[0] ?? "") - most / 2);
  return `${start > 0 ? "…" : ""}${text.slice(start, start + most)}…`.toWellFormed();
}

function inFull(item: Item): string {
  if (item.kind === "thinking") return "";
  if (item.kind !== "tool") return `${item.kind}: ${item.text}`;
  return [`tool (${item.status}): ${item.summary}`, item.diff ?? item.input, item.output].filter(Boolean).join("\n");
}
