import type { Session } from "./session.ts";
import type { Outcome, Turn } from "./turn.ts";

const SENTENCES: Record<Outcome, string> = {
  running: "The turn is still running",
  completed: "The turn finished",
  failed: "The turn failed",
  interrupted: "The turn was interrupted",
  limited: "The plan's limit was reached",
  refused: "A hook refused the prompt",
};

const LABELS: Partial<Record<Outcome, string>> = { failed: "Failed", limited: "Limit reached", refused: "Refused" };

/** For a list: how a session's last turn failed, unless it has gone on since. */
export function failureLabel({ state, lastTurn }: Pick<Session, "state" | "lastTurn">): string | undefined {
  return lastTurn && (state === "idle" || state === "saved") ? LABELS[lastTurn.outcome] : undefined;
}

/** It ended in a way that the user did not ask for, and that the next message might meet too. */
export function hasFailed(turn: Pick<Turn, "outcome"> | undefined): boolean {
  return turn?.outcome === "failed" || turn?.outcome === "limited" || turn?.outcome === "refused";
}

export function nameOutcome({ outcome }: Pick<Turn, "outcome">): string {
  return SENTENCES[outcome];
}

/** One sentence, with the agent's reason. */
export function explainOutcome(turn: Pick<Turn, "outcome" | "reason">): string {
  return turn.reason ? `${nameOutcome(turn)}: ${turn.reason}` : `${nameOutcome(turn)}.`;
}

/** The turn in which something happened. Items know nothing of turns, so they go by their times. */
export function turnAt(turns: readonly Turn[], at: number | undefined): Turn | undefined {
  return at === undefined
    ? undefined
    : turns.findLast(({ startedAt, endedAt = at }) => startedAt <= at && at <= endedAt);
}
