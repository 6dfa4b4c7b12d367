import { z } from "zod";
import type { AgentEvent } from "../adapter.ts";

export const CommonHook = z.object({ session_id: z.string(), transcript_path: z.string(), cwd: z.string() });

const Prompt = z.object({ prompt: z.string() });
const Display = z.object({ message_id: z.string(), delta: z.string(), agent_id: z.undefined().optional() });
const StatusLine = z.object({
  model: z.object({ id: z.string() }),
  effort: z.object({ level: z.string() }).nullish(),
  cost: z.object({ total_cost_usd: z.number() }).nullish(),
  context_window: z.object({ context_window_size: z.number() }).nullish(),
});

/** What a hook that does not wait has to say. */
export function hookEvents(name: string, payload: unknown): AgentEvent[] {
  switch (name) {
    case "UserPromptSubmit": {
      const hook = Prompt.safeParse(payload).data;
      return hook ? [{ type: "receipt", text: hook.prompt }] : [];
    }
    case "MessageDisplay": {
      const hook = Display.safeParse(payload).data;
      return hook ? [{ type: "text", id: hook.message_id, kind: "assistant", delta: hook.delta }] : [];
    }
    case "StatusLine": {
      const status = StatusLine.safeParse(payload).data;
      if (!status) return [];
      const usage = { costUsd: status.cost?.total_cost_usd, contextWindow: status.context_window?.context_window_size };
      return [
        { type: "settings", settings: { model: status.model.id, effort: status.effort?.level } },
        { type: "usage", usage },
      ];
    }
    default:
      return [];
  }
}
