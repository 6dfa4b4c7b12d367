import type { Session } from "../../../../protocol/session.ts";

type Live = Readonly<Record<string, Session>>;

export interface SessionGroups {
  working: Session[];
  pinned: Session[];
  recent: Session[];
}

export function isWorking({ state }: Session): boolean {
  return state === "starting" || state === "busy" || state === "waiting";
}

/** By the start of the turn, so that rows do not trade places with every step. */
export function workingSince({ turnStarted, lastModified }: Session): number {
  return turnStarted ?? lastModified;
}

/** The link knows best about the sessions it holds. */
export function freshen(listed: readonly Session[], live: Live): Session[] {
  return listed.map((session) => ({ ...(live[session.sessionId] ?? session), hit: session.hit }));
}

/** `live` are those of the link's sessions that belong in the list. `shownElsewhere` have their request on screen. */
export function groupSessions(
  listed: readonly Session[],
  live: readonly Session[],
  shownElsewhere: ReadonlySet<string>,
): SessionGroups {
  const byId = new Map([...listed, ...live].map((session) => [session.sessionId, session]));
  const all = [...byId.values()].filter(({ sessionId }) => !shownElsewhere.has(sessionId));
  const resting = all
    .filter((session) => !isWorking(session) && !session.archived)
    .toSorted((a, b) => b.lastModified - a.lastModified);
  return {
    working: all.filter(isWorking).toSorted((a, b) => workingSince(a) - workingSince(b)),
    pinned: resting.filter(({ pinned }) => pinned),
    recent: resting.filter(({ pinned }) => !pinned),
  };
}
