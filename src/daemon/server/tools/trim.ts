import { z } from "zod";
import { sessionTool } from "../../../core/tools/toolbox.ts";
import type { Tool } from "../../../core/tools/toolbox.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Services } from "../services.ts";

/** How an agent tidies its own context. */
export function trimTools({ trims }: Services): Tool[] {
  return [
    sessionTool({
      name: "list_tool_output",
      description: "List the heaviest tool calls in your context, with their ids and size, to choose what to trim.",
      effect: "reads",
      input: { limit: z.int().min(1).max(200).default(20) },
      async run({ limit }, caller) {
        const { calls, total, cost } = await trims.list(caller.sessionId, limit);
        return { calls: calls.map(({ id, name, summary, tokens }) => ({ id, name, summary, tokens })), total, cost };
      },
    }),
    sessionTool({
      name: "trim_tool_output",
      description:
        "Drop tool output that you no longer need from your context. After this turn, the output and any long " +
        "arguments become a short marker; all messages stay. Say what you still need of it in your reply first. " +
        "It costs the prompt cache, and a model whose thinking is signed loses its earlier thinking: trim seldom, and much at once.",
      effect: "tidies",
      input: {
        ids: z.array(z.string()).min(1).max(10_000).optional().describe("From list_tool_output"),
        all: z.boolean().optional().describe("Every call that has ended so far"),
      },
      async run({ ids, all }, caller) {
        if (!ids === !all) throw new CodeTapError("bad_request", "Give either `ids` or `all: true`.");
        const { state } = await trims.trim(caller.sessionId, { items: ids, all }, true);
        return state === "waiting" ? "It will be trimmed after this turn." : "Those have nothing left to trim.";
      },
    }),
  ];
}
