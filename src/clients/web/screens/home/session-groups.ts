import { standingOf } from "../../../../protocol/news.ts";
import type { Session } from "../../../../protocol/session.ts";

type Live = Readonly<Record<string, Session>>;

export interface SessionGroups {
  unread: Session[];
  working: Session[];
  pinned: Session[];
  /** The scripted runs that are loaded, newest first. */
  runs: Session[];
  recent: Session[];
}

/** The session that is shown beside the list. */
export interface Opened {
  sessionId?: string;
  /** Its last turn, if it was among the new when it was opened. */
  newTurnId?: string;
}

export function isWorking({ state, limitWait }: Session): boolean {
  return state === "starting" || state === "busy" || state === "waiting" || limitWait !== undefined;
}

/** Sorts by the start of the turn, so that rows do not swap places with every step. */
export function workingSince({ turnStarted, lastModified }: Session): number {
  return turnStarted ?? lastModified;
}

/** Replaces listed sessions with the link's copies, which are newer. */
export function freshen(listed: readonly Session[], live: Live): Session[] {
  return listed.map((session) => ({ ...(live[session.sessionId] ?? session), hit: session.hit }));
}

/** `live` are those of the link's sessions that belong in the list. `shownElsewhere` have their request on screen. */
export function groupSessions(
  listed: readonly Session[],
  live: readonly Session[],
  shownElsewhere: ReadonlySet<string>,
  opened: Opened,
): SessionGroups {
  const byId = new Map([...listed, ...live].map((session) => [session.sessionId, session]));
  const groups: SessionGroups = { unread: [], working: [], pinned: [], runs: [], recent: [] };
  for (const session of [...byId.values()].toSorted((a, b) => b.lastModified - a.lastModified)) {
    const group = shownElsewhere.has(session.sessionId) ? undefined : groupOf(session, opened);
    if (group) groups[group].push(session);
  }
  return { ...groups, working: groups.working.toSorted((a, b) => workingSince(a) - workingSince(b)) };
}

/** The open session stays in its group, so that its row does not move when it is read or its turn ends. */
function groupOf(session: Session, opened: Opened): keyof SessionGroups | undefined {
  const { sessionId, archived, pinned, scripted } = session;
  if (archived && !isWorking(session)) return undefined;
  if (scripted && !pinned) return "runs";
  const wasNew = opened.newTurnId !== undefined && opened.newTurnId === session.lastTurn?.id;
  if (sessionId === opened.sessionId ? wasNew : standingOf(session) === "new") return "unread";
  if (isWorking(session)) return "working";
  return pinned ? "pinned" : "recent";
}
