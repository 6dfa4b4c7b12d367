/** A task stays here until somebody does something. */
export type Outcome = "ready" | "failed" | "stopped" | "landed";
/** Each is stored before its work begins, and that work can be done twice. */
export type Phase = "creating" | "queued" | "preparing" | "working" | "checking" | "removing" | Outcome;

/** The worker goes on, or the user asks for the checks, a retry, a landing or a removal. */
const FROM_OUTCOME: Phase[] = ["working", "checking", "queued", "landed", "removing"];

/** Where a task can go from each phase. Any other move is a fault of ours, and is refused before it is stored. */
export const TRANSITIONS: Record<Phase, Phase[]> = {
  creating: ["queued", "failed", "stopped"],
  queued: ["preparing", "stopped"],
  preparing: ["working", "failed", "stopped"],
  // It stays there when an alarm comes or goes, and a wedged worker can be retried.
  working: ["working", "checking", "queued", "failed", "stopped"],
  // After a turn that has changed nothing, a task that had landed still has.
  checking: ["ready", "landed", "working", "failed", "stopped"],
  ready: FROM_OUTCOME,
  failed: FROM_OUTCOME,
  stopped: FROM_OUTCOME,
  landed: FROM_OUTCOME,
  // A removal that fails leaves the task as it was, and one that was cut off is done again.
  removing: ["removing", "ready", "failed", "stopped", "landed"],
};

export function isOutcome(phase: Phase): phase is Outcome {
  return phase === "ready" || phase === "failed" || phase === "stopped" || phase === "landed";
}
