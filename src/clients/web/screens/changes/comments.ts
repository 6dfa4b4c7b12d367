import { randomId } from "../../lib/id.ts";
import { readList, writeList } from "../../lib/storage.ts";
import { useStored } from "../../lib/stored.ts";
import type { Line } from "./lines.ts";

/** A remark on some lines, which waits to be sent with the others. */
export interface Comment {
  id: string;
  path: string;
  /** Identifies the last of its lines, under which the comment is shown. */
  anchor: string;
  /** Such as `cart.ts:3-5`. */
  place: string;
  /** Those lines as they were seen, ready for a message. */
  quote: string;
  text: string;
}

interface Comments {
  comments: Comment[];
  add: (comment: Omit<Comment, "id">) => void;
  remove: (ids: string[]) => void;
}

export function anchorOf({ kind, number, text }: Line): string {
  return `${kind === "removed" ? "-" : "+"}${number} ${text.slice(0, 200)}`;
}

/** A session's unsent comments. They survive a reload, as a draft does. */
export function useComments(sessionId: string): Comments {
  const [stored, store] = useStored(`draft.comments.${sessionId}`);
  const slot = { read: () => stored || null, write: (text: string | null) => store(text ?? "") };
  const comments = readList<Comment>(slot, ["id", "path", "anchor", "place", "quote", "text"]);
  return {
    comments,
    add: (comment) => writeList(slot, [...comments, { ...comment, id: randomId() }]),
    remove: (ids) =>
      writeList(
        slot,
        comments.filter(({ id }) => !ids.includes(id)),
      ),
  };
}

export function asMessage(comments: readonly Comment[]): string {
  return comments.map(({ quote, text }) => quote + text).join("\n\n");
}
