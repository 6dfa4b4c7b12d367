import { z } from "zod";
import { poll } from "../../platform/async.ts";
import type { DriverContext } from "../adapter.ts";
import type { TurnEnd } from "../conversation/format.ts";

const SAVE_MS = 2000;
const Blocked = z.object({
  run: z.object({
    eventName: z.enum(["userPromptSubmit", "sessionStart"]),
    status: z.enum(["blocked", "stopped"]),
    entries: z.array(z.object({ kind: z.string(), text: z.string() })),
  }),
});

/** The rollout shows that a hook has blocked a prompt. Only the event of that hook says why. */
export async function explainBlock(context: DriverContext, reason: string, since: number): Promise<void> {
  const savedEnd = (): TurnEnd | undefined =>
    context.conversation()?.turnEnds.findLast(({ outcome, at }) => outcome === "refused" && at >= since);
  const end = await poll(savedEnd, SAVE_MS);
  // The event has the time of the saved end, so it replaces that end and is not counted as a second one.
  if (end) context.emit({ type: "turn-ended", end: { ...end, reason } });
}

/** Reads a `hook/completed` event. Undefined unless that hook has blocked the prompt and said why. */
export function blockReason(params: unknown): string | undefined {
  const entries = Blocked.safeParse(params).data?.run.entries ?? [];
  return entries.find(({ kind }) => kind === "feedback" || kind === "stop")?.text;
}
