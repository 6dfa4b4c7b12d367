import type { DriverContext } from "../adapter.ts";

/** The prompt that an interrupt may have put back in the composer: the newest one, if no reply followed it. */
export function unansweredPrompt(context: DriverContext): string | undefined {
  const last = context
    .conversation()
    ?.newestPage(5)
    .items.findLast((item) => item.kind !== "notice");
  return last?.kind === "user" ? last.text : undefined;
}
