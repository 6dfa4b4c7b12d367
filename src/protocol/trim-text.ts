import { formatBytes } from "./text.ts";
import type { TrimJob, TrimTotal } from "./trim.ts";

export const CACHE_COST =
  "After a trim or an undo, the next reply misses the prompt cache, so it is slower and costs more.";

export function describeTotal({ calls, bytes, tokens }: TrimTotal): string {
  const rough = Number(tokens.toPrecision(2)).toLocaleString("en");
  return `${calls} tool ${calls === 1 ? "call" : "calls"} (${formatBytes(bytes)}, about ${rough} tokens)`;
}

/** The same words on the phone, in the terminal and for an agent. */
export function describeJob({ action, state, reason = "", needsConsent, byAgent, trimmed }: TrimJob): string {
  const what = byAgent ? "The agent's own trim" : `The ${action}`;
  switch (state) {
    case "waiting":
      return `${what} ${needsConsent ? "needs your consent to restart the agent" : "is queued"}. ${reason}`;
    case "running":
      return `${what} is being written.`;
    case "cancelled":
      return `${what} was cancelled.`;
    case "failed":
      return reason;
    case "done":
      if (action === "undo") return "The trimmed output is back.";
      if (!trimmed?.calls) return "There was nothing to trim.";
      return `${byAgent ? "The agent trimmed" : "Trimmed"} ${describeTotal(trimmed)}.`;
  }
}
