import { parseJson } from "../../platform/files.ts";
import type { Ending } from "../conversation/format.ts";
import { isRecord } from "../conversation/lenient.ts";
import { failedEnding } from "../shared/failures.ts";
import type { MessageInfo, ModelError, Part } from "./database.ts";
import { isBareDenial } from "./tools.ts";

export const ABORTED = "MessageAbortedError";
/** A model that asks for a longer pause than this has met a plan's limit. */
export const LONGEST_RETRY_MS = 2 * 60_000;
const USED_UP = /usage.?limit|quota|usage exceeded/i;

/** How a finished reply ends its turn, if it does. */
export function endingOf({ error, finish, summary, time }: MessageInfo, parts: Part[]): Ending | undefined {
  const at = time.completed ?? time.created;
  const mark = finish ? undefined : parts.findLast(({ type }) => type === "retry")?.error;
  const limit = mark && limitIn(mark, at);
  if (limit || error?.name === ABORTED) return limit ?? { outcome: "interrupted" };
  if (error) return limitIn(error, at) ?? failureIn(error);
  if (parts.some(({ state }) => isBareDenial(state?.error))) return { outcome: "interrupted", cause: "denied" };
  const goesOn = summary || !finish || ["tool-calls", "unknown"].includes(finish) || parts.some(({ tool }) => tool);
  return goesOn ? undefined : { outcome: "completed" };
}

/**
 * OpenCode would sleep until the reset in the middle of its turn. We stop that, and first give the reply this part, so
 * that the conversation itself says why it stopped. The model is never sent a part of this type.
 */
export function limitMark(message: string, attempt: number, resetsAt: number | undefined): object {
  return { type: "retry", attempt, error: limitError(message, resetsAt), time: { created: Date.now() } };
}

export function limitError(message: string, resetsAt: number | undefined): object {
  const body = { usage_limit: true, error: { resets_at: resetsAt && Math.round(resetsAt / 1000) } };
  return {
    name: "APIError",
    data: { message, statusCode: 429, isRetryable: true, responseBody: JSON.stringify(body) },
  };
}

/** For an error that no reply holds. Its text is a stack, which shows whether a plugin threw at the prompt. */
export function endingOfUnsaved(text: string): Ending {
  const reason = text.replace(/\n\s+at [^]*/, "").replace(/^\w*Error: /, "");
  return /Plugin\.trigger[^]*createUserMessage/.test(text) ? { outcome: "refused", reason } : failedEnding(reason);
}

function limitIn({ data }: ModelError, at: number): Ending | undefined {
  const { message: reason = "", statusCode, responseBody = "", responseHeaders } = data;
  const body = parseJson(responseBody);
  const named = isRecord(body) && isRecord(body.error) ? Number(body.error.resets_at) * 1000 : NaN;
  const pause = Number(responseHeaders?.["retry-after"]) * 1000;
  const resetsAt = named || (pause > LONGEST_RETRY_MS ? at + pause : undefined);
  if (statusCode !== 429 || !(resetsAt || USED_UP.test(reason + responseBody))) return undefined;
  return { outcome: "limited", reason, resetsAt };
}

function failureIn({ name, data }: ModelError): Ending {
  const isSignedOut = name === "ProviderAuthError" || data.statusCode === 401;
  return { ...failedEnding(data.message ?? name), ...(isSignedOut && { cause: "signed_out" }) };
}
