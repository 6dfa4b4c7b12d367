import type { CoreApi } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Session } from "../../protocol/session.ts";

/** An agent reports its cost a moment after a reply, by when a queued message may have begun the next turn. */
const REPORT_MS = 700;

interface Seen {
  conversationId: string | null;
  since: number;
  usd: number;
  /** False while the sum may lack spending that we did not see, which its next change would then include. */
  isWhole: boolean;
  turnId?: string;
  before?: { turnId: string; until: number };
  /** A turn that gets no rise, since we cannot tell how much of one is its own. No cost is better than a wrong one. */
  unpriced?: string;
}

/** Agents report one sum for the session. Each rise that this daemon sees goes to the turn that caused it. */
export function noteTurnCosts({ hub, turns, clock }: CoreApi): void {
  const all = new Map<string, Seen>();

  function meet({ sessionId, conversationId, state, usage, forkedFrom }: Session, isSwitch: boolean): Seen {
    const last = turns.of(sessionId).at(-1);
    // An agent that an earlier daemon left may have had turns since its sum was stored.
    const isCurrent = usage.costUsd !== undefined && (state === "starting" || last?.costUsd !== undefined);
    // A fork's sum, and that of a conversation that was switched to, may start with what was spent elsewhere.
    const isWhole = !isSwitch && (last ? isCurrent : !forkedFrom);
    const unpriced = last?.outcome === "running" ? undefined : last?.id;
    const usd = usage.costUsd ?? (isWhole ? 0 : NaN);
    return { conversationId, since: clock.now(), usd, isWhole, turnId: last?.id, unpriced };
  }

  function note(session: Session): void {
    const { sessionId, conversationId, state, usage, lastTurn } = session;
    if (state === "saved") return void all.delete(sessionId);
    const known = all.get(sessionId);
    const isSwitch = Boolean(known?.conversationId) && known?.conversationId !== conversationId;
    const seen = known && !isSwitch ? known : meet(session, isSwitch);
    all.set(sessionId, seen);
    seen.conversationId = conversationId;
    if (lastTurn && lastTurn.id !== seen.turnId) {
      const ended = seen.turnId === undefined ? undefined : turns.find(sessionId, seen.turnId);
      seen.before = ended && { turnId: ended.id, until: (ended.endedAt ?? 0) + REPORT_MS };
      seen.turnId = lastTurn.id;
      // It began while no daemon ran, and so may others before it.
      if (lastTurn.startedAt < seen.since) seen.isWhole = false;
    }
    if (usage.costUsd === undefined || usage.costUsd === seen.usd) return;
    const rise = usage.costUsd - seen.usd;
    const turnId = clock.now() < (seen.before?.until ?? 0) ? seen.before?.turnId : seen.turnId;
    if (!seen.isWhole || rise < 0) seen.unpriced = turnId;
    Object.assign(seen, { usd: usage.costUsd, isWhole: true });
    if (turnId && turnId !== seen.unpriced) ignoreDiskFull(() => turns.addCost(sessionId, turnId, rise));
  }

  hub.subscribe((change) => change.type === "session" && note(change.session));
}
