// A fork's first turns are stored under the session that ran them.
import type { CoreApi, SessionRecord } from "../../core/api.ts";
import type { Turn } from "../../protocol/turn.ts";

/** A session, and then those that may have run its earlier turns. One that has moved on has taken its turns along. */
export function lineageOf({ records }: CoreApi, session: SessionRecord): SessionRecord[] {
  const lineage: SessionRecord[] = [];
  for (let next: SessionRecord | undefined = session; next;) {
    lineage.push(next);
    const found: SessionRecord | undefined = records.table.find(next.movedTo ?? next.forkedFrom?.conversationId ?? "");
    next = lineage.some(({ id }) => id === found?.id) ? undefined : found;
  }
  return lineage;
}

/** Every turn that a session's conversation holds, oldest first. */
export function turnsWithInherited(core: CoreApi, sessionId: string): Turn[] {
  let turns: Turn[] = [];
  let until = Infinity;
  for (const { id, forkedAt = Infinity } of lineageOf(core, core.records.get(sessionId))) {
    turns = [...core.turns.of(id).filter(({ startedAt }) => startedAt < until), ...turns];
    until = Math.min(until, forkedAt);
  }
  return turns;
}
