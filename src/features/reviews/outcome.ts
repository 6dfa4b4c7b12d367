import type { MessageRecord } from "../../core/api.ts";
import type { Session } from "../../protocol/session.ts";
import { explainOutcome, hasFailed } from "../../protocol/turn-text.ts";
import type { ReviewRecord } from "./table.ts";

export type Outcome = Pick<ReviewRecord, "state" | "findings" | "findingsItem" | "reason">;

/** How far a review is, from its reviewer's session, its unsettled messages, and the reply of its last turn. */
export function outcomeOf(
  { state, exit, lastTurn: turn }: Pick<Session, "state" | "exit" | "lastTurn">,
  messages: Pick<MessageRecord, "state" | "heldBy" | "reason">[],
  reply: string | undefined,
): Outcome {
  if (state === "waiting") return { state: "waiting" };
  const isOnItsWay = messages.some((one) => one.state === "sent" || (one.state === "queued" && !one.heldBy));
  if (state === "busy" || isOnItsWay || turn?.outcome === "running") return { state: "working" };
  if (turn?.outcome === "completed" && reply) return { state: "done", findings: reply, findingsItem: turn.id };
  if (exit && exit.code !== 0) return { state: "failed", reason: `The reviewer ended unexpectedly. ${exit.reason}` };
  if (turn && hasFailed(turn)) return { state: "failed", reason: explainOutcome(turn) };
  if (state === "starting") return { state: "working" };
  const lost = messages.find((message) => message.state !== "queued");
  if (lost) return { state: "failed", reason: `The reviewer did not get its prompt. ${lost.reason ?? ""}`.trim() };
  return { state: "stopped", reason: "The reviewer was stopped before it had an answer." };
}
