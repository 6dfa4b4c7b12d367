// What Home and `codetap ls` say of a session, so that both say the same.
import type { OpenRequest } from "./request.ts";
import type { Session } from "./session.ts";
import { describeWait } from "./time-text.ts";
import { failureLabel } from "./turn-text.ts";
import type { LimitWait, Turn } from "./turn.ts";

/** In the order in which they are listed. */
export const STANDINGS = ["waiting", "new", "working", "resting"] as const;
export type Standing = (typeof STANDINGS)[number];

export interface Verdict {
  label: string;
  tone: "good" | "warn" | "bad" | "plain";
}

export function standingOf({ state, unread, lastTurn, limitWait }: Session): Standing {
  if (state === "waiting" || (limitWait && limitWait.until === undefined)) return "waiting";
  // A server that it left in the background keeps it busy, and must not hide its news.
  if (unread && lastTurn?.outcome !== "running") return "new";
  return state === "starting" || state === "busy" || limitWait ? "working" : "resting";
}

/** A saved session can have a request too, such as the one after a failed turn. */
export function needsYou(session: Session, requests: readonly OpenRequest[]): boolean {
  return (
    standingOf(session) === "waiting" ||
    requests.some(({ sessionId, isOptional }) => sessionId === session.sessionId && !isOptional)
  );
}

/** Its last turn, unless it has gone on since. */
export function endedTurn(session: Session): Turn | undefined {
  const standing = standingOf(session);
  const isOver = (standing === "new" || standing === "resting") && session.lastTurn?.outcome !== "running";
  return isOver || session.limitWait ? session.lastTurn : undefined;
}

export function verdictOf(turn: Turn): Verdict {
  const failure = failureLabel({ state: "idle", lastTurn: turn });
  if (failure) return { label: failure, tone: "bad" };
  if (turn.outcome === "interrupted") return { label: "Stopped", tone: "plain" };
  return turn.question ? { label: "Asks you", tone: "warn" } : { label: "Finished", tone: "good" };
}

/** Why it did not complete, or else how its reply begins, and what it asks. After a limit, when it goes on. */
export function gistOf(
  { outcome, reason, firstLine, question }: Turn,
  wait?: LimitWait,
): { said?: string; asked?: string } {
  if (wait) return { said: `It ${describeWait(wait, Date.now())}.` };
  if (outcome !== "completed") return { said: reason ?? firstLine };
  return {
    said: question && firstLine?.endsWith(question) ? firstLine.slice(0, -question.length).trim() : firstLine,
    asked: question,
  };
}

/** The `upTo` for someone who was shown the session in this state. A turn that still ran may yet bring news. */
export function shownUpTo({ lastTurn }: Pick<Session, "lastTurn">): number {
  return lastTurn?.endedAt ?? lastTurn?.startedAt ?? 0;
}
