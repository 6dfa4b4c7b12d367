// Where a fork leaves its original: in the conversation, and in the history of the files.
import type { Cut, Cuts } from "../../agents/conversation/cuts.ts";
import { type CoreApi, parseEarlier, type SessionRecord } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ForkBody } from "../../protocol/fork.ts";
import { turnAt } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Checkpoints } from "../checkpoints/checkpoints.ts";
import { lineageOf } from "../checkpoints/lineage.ts";

const RECENT_ITEMS = 100;

interface Parts {
  core: CoreApi;
  checkpoints: Checkpoints;
}

export interface Point {
  cut: Cut;
  /** Undefined for the files as they are now. */
  files?: { sessionId: string; turnId: string; side: "before" | "after" } | "unrecorded";
  /** The session in which the conversation went on from here. A fork's first turns are stored under the one that ran them. */
  runner: SessionRecord;
  /** The first turn that is left out, if CodeTap saw it. */
  dropped?: Turn;
  /** The cut is at a prompt that came in the middle of that turn, after some of its tool calls. */
  isInsideTurn?: boolean;
}

/** The record of the conversation that holds the point. From before a move to another agent, that is the one that was left. */
export function holderOf({ core, checkpoints }: Parts, original: SessionRecord, body: ForkBody): SessionRecord {
  const { moves = [] } = original;
  const name = body.before ?? body.after;
  if (name !== undefined && !original.lastTurn)
    throw new CodeTapError(
      "not_found",
      "CodeTap has seen no turn of this session. Fork it whole, or before one of its prompts in the app.",
    );
  const startedAt = name === undefined ? Infinity : checkpoints.turnsFrom(original.id, name)[0].startedAt;
  const index = parseEarlier(body.beforeItem)?.index;
  const move = index === undefined ? moves.find(({ at, isCarried }) => at > startedAt && !isCarried) : moves[index];
  if (!move) return original;
  const left = core.records.table.find(move.leftId ?? "");
  if (left) return { ...left, parentId: original.parentId };
  throw new CodeTapError(
    "not_found",
    `That point is from before the session moved, and ${move.from.name}'s conversation is gone. Fork at a later turn.`,
  );
}

/** `cuts` are those of the conversation of `holder`. */
export function findPoint(
  { core, checkpoints }: Parts,
  { original, holder }: { original: SessionRecord; holder: SessionRecord },
  cuts: Cuts,
  { before, after, beforeItem }: ForkBody,
): Point {
  const { id: sessionId } = original;
  if (beforeItem !== undefined) {
    const itemId = parseEarlier(beforeItem)?.inner ?? beforeItem;
    const cut = cuts.all.find(({ next }) => next?.item.id === itemId && next.item.kind === "user");
    if (cut) return atPrompt(core, original, cuts, cut);
    throw new CodeTapError(
      "not_found",
      "That item is not a saved prompt of this conversation. Open the conversation again.",
    );
  }
  if (before === undefined && after === undefined) {
    const cut = atEnd(core, sessionId, cuts);
    return { cut, runner: original, dropped: turnAt(core.turns.of(sessionId), cut.next?.item.at) };
  }
  const [turn, following] = checkpoints.turnsFrom(sessionId, before ?? after);
  const first = before === undefined ? following : turn;
  const side = before === undefined ? "after" : "before";
  return {
    cut: (first && beforeTurn(cuts, first)) ?? atEnd(core, holder.id, cuts),
    files: side === "after" && turn.outcome === "running" ? undefined : { sessionId, turnId: turn.id, side },
    runner: original,
    dropped: first,
  };
}

function atPrompt(core: CoreApi, original: SessionRecord, { all }: Cuts, cut: Cut): Point {
  const lineage = lineageOf(core, original);
  for (const runner of lineage) {
    const turn = turnAt(core.turns.of(runner.id), cut.next?.item.at);
    if (!turn) continue;
    const isInsideTurn = all
      .slice(0, all.indexOf(cut))
      .some(({ next }) => next?.item.kind === "tool" && turnAt([turn], next.item.at));
    const files = { sessionId: runner.id, turnId: turn.id, side: "before" } as const;
    return { cut, files, runner, dropped: turn, isInsideTurn };
  }
  return { cut, files: "unrecorded", runner: lineage.at(-1) ?? original };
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
