import { type CoreApi, earlierCursor } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Item } from "../../protocol/item.ts";
import { withoutNote } from "../../protocol/upload-rules.ts";

export const EARLIER_TOOL = "read_earlier_conversation";

const PAGE = 30;
const MOST_REPLY = 30_000;
const MOST_ENTRY = 4000;

/** The pages of a timeline, newest first. */
export async function* pagesOf(
  { catalog }: CoreApi,
  sessionId: string,
  limit: number,
  before?: string,
): AsyncIterable<{ items: Item[]; before: string | null }> {
  for (let cursor = before; ;) {
    const page = await catalog.items(sessionId, { limit, before: cursor });
    yield page;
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
  for await (const page of pagesOf(core, sessionId, PAGE, before ?? earlierCursor(index))) {
    for (const text of page.items.toReversed().map(inFull)) {
      const lower = text.toLowerCase();
      if (!text || !words.every((word) => lower.includes(word))) continue;
      const start = Math.max(0, lower.indexOf(words[0] ?? "") - MOST_ENTRY / 2);
      entries.push(
        text.length > MOST_ENTRY ? `${start > 0 ? "…" : ""}${text.slice(start, start + MOST_ENTRY)}…` : text,
      );
    }
    if (entries.join("").length > MOST_REPLY / 2) return { entries, before: page.before };
  }
  return { entries, before: null };
}

function inFull(item: Item): string {
  if (item.kind === "thinking") return "";
  if (item.kind !== "tool") return `${item.kind}: ${withoutNote(item.text)}`;
  return [`tool (${item.status}): ${item.summary}`, item.diff ?? item.input, item.output].filter(Boolean).join("\n");
}
