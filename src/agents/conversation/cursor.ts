import { CodeTapError } from "../../protocol/errors.ts";

/** The oldest item of a page. One record can hold several items, so its offset alone is not enough. */
export interface Cursor {
  offset: number;
  id: string;
}

interface Placed {
  offset: number;
  item: { id: string };
}

export function formatCursor({ offset, item }: Placed): string {
  return `${offset}.${Buffer.from(item.id, "utf8").toString("base64url")}`;
}

export function parseCursor(text: string): Cursor {
  const [, offset, id] = /^(\d{1,15})\.([\w-]*)$/.exec(text) ?? [];
  if (offset === undefined || id === undefined) {
    throw new CodeTapError(
      "bad_request",
      "That is not a cursor. Pass a page's `before` or `after`, or a `place`, unchanged.",
    );
  }
  return { offset: Number(offset), id: Buffer.from(id, "base64url").toString() };
}

export function entriesBefore<T extends Placed>(entries: T[], cursor: Cursor | undefined): T[] {
  if (!cursor) return entries;
  const index = entries.findIndex((entry) => entry.item.id === cursor.id);
  return index >= 0 ? entries.slice(0, index) : entries.filter((entry) => entry.offset < cursor.offset);
}
