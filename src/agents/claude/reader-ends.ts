import type { Ending, JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import type { AssistantRecord } from "./records.ts";

const BLOCKED =
  /^(?:UserPrompt\w+ operation blocked|Operation stopped) by hook:?\s*(?:\[.*?\]: )?(.*?)(?:\n\nOriginal prompt: .*)?$/s;

/** Reads a notice of Claude's own. Older releases give a hook's reason only within the notice's text. */
export function refusedEnding(record: JsonRecord): Ending | undefined {
  if (record.preventContinuation !== true) return undefined;
  const { ending } = isRecord(record.promptSubmitEnding) ? record.promptSubmitEnding : {};
  const content = stringField(record, "content") ?? "";
  const said = BLOCKED.exec(content);
  return ending || said
    ? { outcome: "refused", reason: stringField(ending, "reason") || said?.[1] || content }
    : undefined;
}

/** Reads a reply that Claude wrote itself, because the API gave none. */
export function failedEnding({ error, apiError, quotaLimits }: AssistantRecord, reason: string): Ending {
  const resetsAt = quotaLimits?.resetsAt;
  if (apiError === "usage_limit_reached" || quotaLimits?.status === "rejected")
    return { outcome: "limited", reason, ...(resetsAt && { resetsAt: resetsAt * 1000 }) };
  return { outcome: "failed", reason, ...(error === "authentication_failed" && { cause: "signed_out" }) };
}
