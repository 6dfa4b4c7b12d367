// Where a fork leaves its original: in the conversation, and in the history of the files.
import type { Cut, Cuts } from "../../agents/conversation/cuts.ts";
import type { CoreApi, SessionRecord } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ForkBody } from "../../protocol/fork.ts";
import { turnAt } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Checkpoints } from "../checkpoints/checkpoints.ts";

const RECENT_ITEMS = 100;

export interface Point {
  cut: Cut;
  /** Undefined for the files as they are now. A fork's first turns are stored under the session that ran them. */
  files?: { sessionId: string; turnId: string; side: "before" | "after" } | "unrecorded";
}

export function findPoint(
  { core, checkpoints }: { core: CoreApi; checkpoints: Checkpoints },
  original: SessionRecord,
  cuts: Cuts,
  { before, after, beforeItem }: ForkBody,
): Point {
  const { id: sessionId } = original;
  if (beforeItem !== undefined) {
    const cut = cuts.all.find(({ next }) => next?.item.id === beforeItem && next.item.kind === "user");
    if (cut) return { cut, files: filesBefore(core, original, cut.next?.item.at) };
    throw new CodeTapError("not_found", "That is no saved prompt of this conversation. Open the conversation again.");
  }
  if (before === undefined && after === undefined) return { cut: atEnd(core, sessionId, cuts) };
  const [turn, following] = checkpoints.turnsFrom(sessionId, before ?? after);
  const first = before === undefined ? following : turn;
  const side = before === undefined ? "after" : "before";
  return {
    cut: (first && beforeTurn(cuts, first)) ?? atEnd(core, sessionId, cuts),
    files: side === "after" && turn.outcome === "running" ? undefined : { sessionId, turnId: turn.id, side },
  };
}

/** A turn that a hook refused may have no item of its own. */
function beforeTurn({ all }: Cuts, turn: Turn): Cut | undefined {
  return (
    all.find(({ next }) => turnAt([turn], next?.item.at)) ??
    all.find(({ next }) => (next?.item.at ?? 0) >= turn.startedAt)
  );
}

/** A running agent may have been rewound at the desk, and not have saved that yet. */
function atEnd({ lifecycle }: CoreApi, sessionId: string, { all, shown, whole }: Cuts): Cut {
  const live = lifecycle.get(sessionId);
  if (live?.state !== "idle") return whole;
  const recent = new Set(live.recentItems(RECENT_ITEMS).map(({ id }) => id));
  const standing = all.filter(({ next }) => shown.has(next?.item.id ?? ""));
  const dropped = standing[standing.findLastIndex(({ next }) => recent.has(next?.item.id ?? "")) + 1];
  return dropped?.next?.item.kind === "user" ? dropped : whole;
}

function filesBefore(core: CoreApi, original: SessionRecord, at: number | undefined): Point["files"] {
  const seen = new Set<string>();
  for (let record: SessionRecord | undefined = original; record && !seen.has(record.id);) {
    seen.add(record.id);
    const turn = turnAt(core.turns.of(record.id), at);
    if (turn) return { sessionId: record.id, turnId: turn.id, side: "before" };
    record = core.records.table.find(record.forkedFrom?.conversationId ?? "");
  }
  return "unrecorded";
}
