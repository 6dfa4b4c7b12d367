// After a move to another vendor, a session's timeline goes on upwards into the conversation that it left.
import { withAccount } from "../../protocol/account-text.ts";
import type { Item, Timeline } from "../../protocol/item.ts";
import type { SessionRecord, StoredMove } from "../store/session-record.ts";

/** A cursor or a place in the conversation that the move with this index left. */
const EARLIER = /^m(\d+)_(.*)$/s;

export interface Earlier {
  index: number;
  inner: string | undefined;
}

/** The cursor of the last page of the conversation that this move left. */
export function earlierCursor(index: number): string {
  return `m${index}_`;
}

export function parseEarlier(text: string | undefined): Earlier | undefined {
  const [, index, inner] = EARLIER.exec(text ?? "") ?? [];
  return index === undefined ? undefined : { index: Number(index), inner: inner || undefined };
}

/** A copy of a conversation keeps the moves that came before the original, but not their titles. */
export function movesOfCopy({ moves = [] }: SessionRecord): StoredMove[] | undefined {
  const above = moves.slice(0, moves.findLastIndex(({ isCarried }) => !isCarried) + 1);
  return above.length > 0 ? above.map((move) => Object.assign({}, move, { title: undefined })) : undefined;
}

/**
 * Adds the dividers to a page, and the way up from its start. The page is of the conversation that the move `index` left,
 * else of the present one. `reachesEnd` says that nothing of that conversation follows it.
 */
export function withMoves(
  page: Timeline,
  { moves = [] }: Pick<SessionRecord, "moves">,
  reachesEnd: boolean,
  index = moves.length,
): Timeline {
  if (moves.length === 0) return page;
  const mark = (text: string): string => (index < moves.length ? earlierCursor(index) + text : text);
  const items = page.items.map((item) => ({
    ...item,
    id: mark(item.id),
    ...(item.place && { place: mark(item.place) }),
  }));
  const began = moves.findLastIndex(({ isCarried }, at) => at < index && !isCarried);
  // A conversation that was carried over holds all that came before, so those moves stand inside it.
  for (const move of moves.slice(began + 1, index)) {
    const next = items.findIndex(({ at = 0 }) => at > move.at);
    if (next > 0 || (next < 0 && reachesEnd)) items.splice(next < 0 ? items.length : next, 0, divider(move));
  }
  const opening = moves[began];
  const after = page.after && mark(page.after);
  if (page.before !== null || !opening) return { ...page, items, after, before: page.before && mark(page.before) };
  return { ...page, items: [divider(opening), ...items], after, before: earlierCursor(began) };
}

function divider({ at, from, to, leftId, isCarried, isAutomatic }: StoredMove): Item {
  const way = `from ${withAccount(from.name, from.account)} to ${withAccount(to.name, to.account)}`;
  const why = isAutomatic ? `Moved by itself ${way}, since the plan's limit was reached.` : `Moved ${way}.`;
  const what = isCarried ? "The conversation came along." : `${to.name} knows the conversation above from a handover.`;
  const text = leftId ? `${why} ${what}` : why;
  return { id: `move:${at}`, kind: "notice", level: "info", text, at, isDivider: true };
}
