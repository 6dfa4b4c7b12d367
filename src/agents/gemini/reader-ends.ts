import type { Ending } from "../conversation/format.ts";
import { failedEnding } from "../shared/failures.ts";
import { errorText } from "./reader-text.ts";

// A notice has no field but its text. These words are the CLI's own.
const USED_UP = /^\[API Error: You have exhausted your (?:daily quota|capacity)/;
const BLOCKED = /^Agent execution blocked: (.*)/s;
const STOPPED = /^Agent execution stopped: (.*)/s;

/** Reads an error record. The error of a slash command ends no turn. */
export function errorEnding(text: string): Ending | undefined {
  if (USED_UP.test(text)) return { outcome: "limited", reason: errorText(text) };
  return text.startsWith("[API Error") ? failedEnding(errorText(text)) : undefined;
}

/** Why a hook has said no: to a prompt, or to the end of a turn. */
export function blockReason(notice: string): string | undefined {
  return BLOCKED.exec(notice)?.[1]?.trim();
}

/** Why a hook has told Gemini not to go on. */
export function stopReason(notice: string): string | undefined {
  return STOPPED.exec(notice)?.[1]?.trim();
}
