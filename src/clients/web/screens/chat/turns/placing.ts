import type { TextItem, Timeline } from "../../../../../protocol/item.ts";
import type { Restore } from "../../../../../protocol/restore.ts";
import type { Turn } from "../../../../../protocol/turn.ts";

/**
 * An ended turn, with its last reply if that is on the page. For a turn that CodeTap did not see, there is only the
 * reply.
 */
export interface EndedTurn {
  turn?: Turn;
  reply?: TextItem;
}

/** An agent may note an interruption just after the end that it gave. */
const AFTERMATH_MS = 1000;

/** Maps the id of each turn's last item to that turn. Items do not name their turn, so they are matched by time. */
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

/** Finds the newest record of an opened turn, whose end and changes can arrive after the user has opened it. */
export function presentTurn({ turn, reply }: EndedTurn, turns: readonly Turn[]): Turn | undefined {
  if (turn) return turns.find(({ id }) => id === turn.id) ?? turn;
  return reply && placeTurns({ items: [reply], before: null }, turns).get(reply.id)?.turn;
}

/**
 * Maps an item's id to the restores that are shown after it. A waiting restore stays at the end, with its Cancel
 * button.
 */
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
