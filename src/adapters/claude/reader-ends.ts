import type { Ending } from "../conversation/format.ts";
import type { AssistantRecord } from "./records.ts";

/** For a reply that Claude wrote itself, in place of one that the API did not give. */
export function failedEnding({ error, apiError, quotaLimits }: AssistantRecord, reason: string): Ending {
  const resetsAt = quotaLimits?.resetsAt;
  if (apiError === "usage_limit_reached" || quotaLimits?.status === "rejected")
    return { outcome: "limited", reason, ...(resetsAt && { resetsAt: resetsAt * 1000 }) };
  return { outcome: "failed", reason, ...(error === "authentication_failed" && { cause: "signed_out" }) };
}
