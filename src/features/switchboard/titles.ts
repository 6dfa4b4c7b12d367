import type { CoreApi } from "../../core/api.ts";
import { foldTitle } from "../../protocol/title-text.ts";
import type { Session } from "../../protocol/session.ts";

/** More than this could never be one session, and nobody would read the list. */
const MOST_SAVED = 50;

/** The sessions with this in their title: all the live ones, then the saved with just that title, then the newest. */
export function sessionsTitled(
  { records, catalog, lifecycle }: CoreApi,
  part: string,
  mayReach: (sessionId: string) => boolean,
): Session[] {
  const wanted = foldTitle(part);
  if (wanted === "") return [];
  const saved = records.table
    .titles()
    .map(({ id, title }) => ({ id, title: foldTitle(title) }))
    .filter(({ title }) => title.includes(wanted))
    .toSorted((a, b) => Number(b.title === wanted) - Number(a.title === wanted));
  const live = lifecycle.all().map(({ record }) => record.id);
  const found: Session[] = [];
  for (const id of new Set([...live, ...saved.map((one) => one.id)])) {
    if (found.length >= live.length + MOST_SAVED) break;
    const session = mayReach(id) ? catalog.session(id) : undefined;
    // A first prompt stands in for a title only as far as it is shown.
    if (session && foldTitle(session.title).includes(wanted)) found.push(session);
  }
  return found;
}
