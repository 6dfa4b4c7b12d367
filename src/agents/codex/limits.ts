import { z } from "zod";
import { maybe, maybeNumber, maybeString, parse } from "../conversation/lenient.ts";
import type { LimitFigure } from "../facets.ts";

const Window = maybe(
  z.object({
    used_percent: maybeNumber,
    window_minutes: maybeNumber,
    resets_at: maybeNumber,
    /** The first versions count from the event. */
    resets_in_seconds: maybeNumber,
  }),
);
export const RateLimits = z.object({ limit_id: maybeString, primary: Window, secondary: Window });
export type RateLimits = z.infer<typeof RateLimits>;

/** From the `rate_limits` of a `token_count` event. Those under another id are of one model, and not the plan's. */
export function limitsIn(rateLimits: unknown, at: number | undefined): LimitFigure | undefined {
  const { limit_id: id = "codex", primary, secondary } = parse(RateLimits, rateLimits) ?? {};
  if (id !== "codex" || at === undefined) return undefined;
  const windows = [primary, secondary].flatMap((window) => {
    const {
      used_percent: usedPercent,
      window_minutes: minutes,
      resets_at: time,
      resets_in_seconds: left,
    } = window ?? {};
    const resetsAt = time ? time * 1000 : left ? at + left * 1000 : null;
    return usedPercent !== undefined && minutes ? { minutes, usedPercent, resetsAt } : [];
  });
  return windows.length > 0 ? { windows, at } : undefined;
}
