import { type CoreApi, parseEarlier } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ForkBody } from "../../protocol/fork.ts";
import type { Checkpoints } from "../checkpoints/checkpoints.ts";

/** A fork cuts the present conversation, which lacks what another vendor's agent said before a move. */
export function refuseForkAboveMove(
  { records }: CoreApi,
  checkpoints: Pick<Checkpoints, "turnsFrom">,
  sessionId: string,
  { before, after, beforeItem }: ForkBody,
): void {
  const { moves = [] } = records.get(sessionId);
  const handovers = moves.filter(({ isCarried, leftId }) => !isCarried && leftId);
  if (handovers.length === 0) return;
  const [turn, next] = (before ?? after) === undefined ? [] : checkpoints.turnsFrom(sessionId, before ?? after);
  const firstLeftOut = before === undefined ? next : turn;
  const move =
    moves[parseEarlier(beforeItem)?.index ?? -1] ?? handovers.find(({ at }) => at > (firstLeftOut?.startedAt ?? at));
  if (!move?.leftId) return;
  throw new CodeTapError(
    "unsupported",
    `${move.from.name} had the session then. To fork there, open its conversation, which is the archived session ${move.leftId.slice(0, 8)}.`,
  );
}
