import type { TextItem, Timeline } from "../../../../../protocol/item.ts";
import type { Restore } from "../../../../../protocol/restore.ts";
import type { Turn } from "../../../../../protocol/turn.ts";

/** A turn that is over, with its last reply if that is on the page. Of one that CodeTap did not see, only that is known. */
export interface EndedTurn {
  turn?: Turn;
  reply?: TextItem;
}

/** An agent may note an interruption just after the end that it gave. */
const AFTERMATH_MS = 1000;

/** Which turn ends with which item of a page. Items know nothing of turns, so it goes by their times. */
export function placeTurns({ items, after }: Timeline, turns: readonly Turn[]): Map<string, EndedTurn> {
  const found = new Map<Turn, { index: number; reply: EndedTurn["reply"] }>();
  let [next, time] = [0, 0];
  for (const [index, item] of items.entries()) {
    time = Math.max(time, item.at ?? 0);
    while ((turns[next]?.startedAt ?? Infinity) <= time) next++;
    const turn = turns[next - 1];
    if (turn?.endedAt === undefined || time > turn.endedAt + (item.kind === "user" ? 0 : AFTERMATH_MS)) continue;
    found.set(turn, { index, reply: item.kind === "assistant" ? item : found.get(turn)?.reply });
  }
  const places = new Map<string, EndedTurn>();
  for (const [turn, { index, reply }] of found)
    // The last turn of a page may go on in the next.
    if (!after || index < items.length - 1) places.set(items[index]?.id ?? "", { turn, reply });
  return places;
}

/** A turn's end and its changes become known a moment after its reply, by when the user may have opened it. */
export function presentTurn({ turn, reply }: EndedTurn, turns: readonly Turn[]): Turn | undefined {
  if (turn) return turns.find(({ id }) => id === turn.id) ?? turn;
  return reply && placeTurns({ items: [reply], before: null }, turns).get(reply.id)?.turn;
}

/** Which restores are marked after which item. One that waits stays at the end, where its button can be found. */
export function placeRestores({ items, after }: Timeline, restores: readonly Restore[]): Map<string, Restore[]> {
  const places = new Map<string, Restore[]>();
  for (const restore of restores) {
    if (restore.state === "cancelled" || (restore.kind === "undo" && restore.state === "done" && !restore.canUndo))
      continue;
    const next = restore.state === "waiting" ? -1 : items.findIndex(({ at = 0 }) => at > restore.at);
    const place = next < 0 && after ? undefined : items[(next < 0 ? items.length : next) - 1]?.id;
    if (place !== undefined) places.set(place, [...(places.get(place) ?? []), restore]);
  }
  return places;
}
