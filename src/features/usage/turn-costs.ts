import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Session } from "../../protocol/session.ts";

/** An agent reports its cost a moment after a reply, by when a queued message may have begun the next turn. */
const REPORT_MS = 700;

interface Seen {
  usd: number;
  turnId?: string;
  before?: { turnId: string; until: number };
}

/** Agents report one sum for the session. Each rise that this daemon sees goes to the turn that caused it. */
export function noteTurnCosts({ hub, turns, clock }: CoreApi): void {
  const all = new Map<string, Seen>();

  function note({ sessionId, state, usage: { costUsd }, lastTurn }: Session): void {
    if (state === "saved") return void all.delete(sessionId);
    // What a session had spent before we saw it belongs to no turn that we know.
    const seen = all.get(sessionId) ?? { usd: costUsd ?? (lastTurn ? Infinity : 0), turnId: lastTurn?.id };
    all.set(sessionId, seen);
    const isNew = lastTurn !== undefined && lastTurn.id !== seen.turnId;
    if (isNew) {
      const ended = turns.of(sessionId).find(({ id }) => id === seen.turnId);
      seen.before = ended && { turnId: ended.id, until: (ended.endedAt ?? 0) + REPORT_MS };
      seen.turnId = lastTurn.id;
    }
    if (costUsd === undefined) return;
    const [rise, turnId] = [
      costUsd - seen.usd,
      clock.now() < (seen.before?.until ?? 0) ? seen.before?.turnId : seen.turnId,
    ];
    seen.usd = costUsd;
    if (rise > 0 && turnId) ignoreDiskFull(() => turns.addCost(sessionId, turnId, rise));
  }

  hub.subscribe((change) => change.type === "session" && note(change.session));
}
