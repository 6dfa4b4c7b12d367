import "./turns.css";
import type { ReactNode } from "react";
import type { Outcome, Turn } from "../../../../../protocol/turn.ts";
import { formatCost } from "../../../../../protocol/usage-totals.ts";
import { countOf, formatElapsed, joinFacts } from "../../../lib/format.ts";
import { DiffStat } from "../../../ui/code.tsx";
import { Icon } from "../../../ui/icon.tsx";

const OUTCOMES: Record<Outcome, string> = {
  running: "Running",
  completed: "Finished",
  failed: "Failed",
  interrupted: "Stopped",
  limited: "Limit reached",
  refused: "Refused",
};

/** The quiet line in which a turn ends. It opens what can be done with that turn. */
export function ClosingLine({ turn, onOpen }: { turn: Turn | undefined; onOpen: () => void }): ReactNode {
  const { changes, costUsd } = turn ?? {};
  const cost = costUsd !== undefined && formatCost(costUsd);
  return (
    <button
      type="button"
      className="closing-line"
      aria-label={turn ? undefined : "This reply"}
      aria-haspopup="dialog"
      onClick={onOpen}
    >
      {turn && (
        <span className="clip">
          {joinFacts(howItEnded(turn), cost, changes?.files ? countOf(changes.files, "file") : "")}
        </span>
      )}
      {changes && <DiffStat tool={changes} />}
      <Icon name="more" size={16} />
    </button>
  );
}

export function howItEnded({ outcome, startedAt, endedAt = startedAt }: Turn): string {
  return `${OUTCOMES[outcome]} ${outcome === "completed" ? "in" : "after"} ${formatElapsed(Math.max(1000, endedAt - startedAt))}`;
}
