import type { AgentRequest } from "../../agents/adapter.ts";
import type { RequestOption } from "../../protocol/request.ts";
import { describeWait } from "../../protocol/time-text.ts";
import { nameOutcome } from "../../protocol/turn-text.ts";
import type { Wait } from "./wait.ts";

/** One answer to a limit's request. If `choose` throws, the request stays open. */
export interface LimitChoice extends RequestOption {
  choose(): Promise<void> | void;
}

/**
 * How long the request stays open: through a night, so that its notification is there in the morning, but not for a
 * week.
 */
const OPEN_MS = 12 * 3600_000;

/** When the request goes away with no answer. A wait that cannot go on by itself asks until it is answered. */
export function questionEndsAt({ shown, stage, isAnswered }: Wait): number {
  if (shown.until === undefined) return Infinity;
  return isAnswered || stage !== "waiting" ? 0 : shown.since + OPEN_MS;
}

export function limitRequest(sessionId: string, { shown, reason }: Wait, choices: LimitChoice[]): AgentRequest {
  const plan =
    shown.until === undefined
      ? "The work does not go on until you try again."
      : `Unless you stop it, the work ${describeWait(shown, shown.since, { withZone: true })}.`;
  return {
    key: `${sessionId} ${shown.since}`,
    kind: "dialog",
    title: nameOutcome({ outcome: "limited" }),
    text: [plan, reason].filter(Boolean).join("\n"),
    turnId: shown.turnId,
    isOptional: shown.until === undefined ? undefined : true,
    options: choices.map(({ id, label, text, covers }) => ({ id, label, text, covers })),
    answer: async ({ option }) => choices.find(({ id }) => id === option)?.choose(),
  };
}
