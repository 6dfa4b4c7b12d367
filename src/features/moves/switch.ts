// The stored step of a move, and its undoing. Call both under the session's lock, while it has no agent.
import { randomUUID } from "node:crypto";
import type { ForkedConversation } from "../../agents/shared/fork.ts";
import { type CoreApi, HANDOVER, type SessionRecord, type StoredMove } from "../../core/api.ts";

export interface Switch {
  /** A record as if for a new session of the target. */
  fresh: SessionRecord;
  carried?: ForkedConversation;
  handover?: string;
  isAutomatic?: boolean;
}

/** The conversation that it leaves becomes an archived session of its own. Returns the new record, and the way back. */
export function switchOver(
  core: CoreApi,
  old: SessionRecord,
  { fresh, carried, handover, isAutomatic }: Switch,
): { record: SessionRecord; undo: () => void } {
  const { db, records, agents, notes, clock, catalog } = core;
  const { id, adapter, account } = old;
  const hasSaid = old.conversationId !== null && (old.hasTurns ?? old.conversationPath !== undefined);
  // A pin or a name is what keeps a conversation from its agent's clean-up.
  const left: SessionRecord | undefined = hasSaid
    ? { ...old, id: randomUUID(), labels: { ...old.labels, archived: true }, movedTo: id }
    : undefined;
  const move: StoredMove = {
    at: clock.now(),
    from: { adapter, account, name: agents.adapter(adapter).displayName },
    to: { adapter: fresh.adapter, account: fresh.account, name: agents.adapter(fresh.adapter).displayName },
    title: old.firstPrompt === null ? undefined : catalog.session(id).title,
    leftId: left?.id,
    isCarried: carried !== undefined,
    isAutomatic,
  };
  const record: SessionRecord = {
    ...old,
    ...{ adapter: fresh.adapter, account: fresh.account, homeVariables: fresh.homeVariables, provider: fresh.provider },
    ...{ chosen: fresh.chosen, current: {}, chosenModelShown: undefined, usage: {}, trust: fresh.trust },
    ...{ conversationId: carried?.id ?? null, conversationPath: carried?.path, hasTurns: carried && true },
    ...{ isOnlyCopy: undefined, closedIdle: undefined, warned: undefined, exit: undefined, movedTo: undefined },
    agentArgs: fresh.adapter === adapter ? old.agentArgs : [],
    moves: [...(old.moves ?? []), move],
  };
  const unsent = notes.find(id, HANDOVER);
  db.transaction(() => {
    // The history may have listed the new file already.
    const listed = carried && records.table.idOf({ adapter: fresh.adapter, conversationId: carried.id });
    if (listed) records.remove(listed);
    records.table.save(record);
    if (left) records.table.save({ ...left, parentId: undefined, fallback: undefined, variables: undefined });
    if (left) records.table.label(left.id, left.labels);
    if (!carried) notes.put(id, HANDOVER, handover);
  });
  const undo = (): void =>
    db.transaction(() => {
      if (left) records.remove(left.id);
      records.table.save(old);
      notes.put(id, HANDOVER, unsent);
      records.publish(records.get(id));
    });
  return { record, undo };
}
