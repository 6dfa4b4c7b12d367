/** A task stays here until somebody does something. */
export type Outcome = "ready" | "failed" | "stopped" | "proposed" | "landed";
/** Each is stored before its work begins, and that work can be done twice. */
export type Phase = "creating" | "queued" | "preparing" | "working" | "checking" | "removing" | Outcome;

/** The worker goes on, or the user asks for the checks, a retry, a landing or a removal. */
const FROM_OUTCOME: Phase[] = ["working", "checking", "queued", "proposed", "landed", "removing"];

/** Where a task can go from each phase. Any other move is a fault of ours, and is refused before it is stored. */
export const TRANSITIONS: Record<Phase, Phase[]> = {
  creating: ["queued", "failed", "stopped"],
  queued: ["preparing", "stopped"],
  preparing: ["working", "failed", "stopped"],
  // It stays there when an alarm comes or goes, and a wedged worker can be retried.
  working: ["working", "checking", "queued", "failed", "stopped"],
  // After a turn that has changed nothing, a task is still in its pull request, or has still landed.
  checking: ["ready", "proposed", "landed", "working", "failed", "stopped"],
  ready: FROM_OUTCOME,
  failed: FROM_OUTCOME,
  stopped: FROM_OUTCOME,
  // Its pull request can be merged without its last push.
  proposed: [...FROM_OUTCOME, "ready"],
  landed: FROM_OUTCOME,
  // A removal that fails leaves the task as it was, and one that was cut off is done again.
  removing: ["removing", "ready", "failed", "stopped", "proposed", "landed"],
};

export function isOutcome(phase: Phase): phase is Outcome {
  return phase === "ready" || phase === "failed" || phase === "stopped" || isDelivered(phase);
}

/** All of its work has been merged, or pushed to a pull request. */
export function isDelivered(phase: Phase): boolean {
  return phase === "proposed" || phase === "landed";
}

/** The worker has fixed a failed check of its pull request, and its own checks have passed. CodeTap pushes that next. */
export function isFixDue({ phase, proposal }: { phase: Phase; proposal?: { isFixing?: true } }): boolean {
  return phase === "ready" && proposal?.isFixing === true;
}
