import { readableError } from "../conversation/content.ts";
import type { Ending } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { failedEnding } from "../shared/failures.ts";
import type { RateLimits } from "./limits.ts";

/** From the `error` of a `task_complete` event, and the limits that the newest `token_count` gave. */
export function endingOf(error: unknown, limits: RateLimits | undefined): Ending {
  if (!isRecord(error)) return { outcome: "completed" };
  const message = stringField(error, "message") ?? "";
  const reason = readableError(message);
  const info = error.codex_error_info;
  if (info === "usage_limit_exceeded") return { outcome: "limited", reason, ...resetOf(limits) };
  const [details] = isRecord(info) ? Object.values(info) : [];
  if (info === "unauthorized" || (isRecord(details) && details.http_status_code === 401))
    return { outcome: "failed", reason, cause: "signed_out" };
  // A missing key has no code of its own.
  return info === "other" || !info ? failedEnding(message) : { outcome: "failed", reason };
}

/** Work can go on only once every window that is used up has ended. */
function resetOf(limits: RateLimits | undefined): Pick<Ending, "resetsAt"> {
  const resets = [limits?.primary, limits?.secondary].flatMap((window) =>
    window?.resets_at && (window.used_percent ?? 0) >= 100 ? window.resets_at * 1000 : [],
  );
  return resets.length > 0 ? { resetsAt: Math.max(...resets) } : {};
}
