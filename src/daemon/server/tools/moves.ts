import { z } from "zod";
import { sessionTool } from "../../../core/tools/toolbox.ts";
import type { Tool } from "../../../core/tools/toolbox.ts";
import { EARLIER_TOOL, readEarlier } from "../../../features/moves/earlier.ts";
import type { Services } from "../services.ts";

/** How an agent that has taken a session over reads what its handover left out. */
export function moveTools({ core }: Services): Tool[] {
  return [
    sessionTool({
      name: EARLIER_TOOL,
      description: "If you took this session over from another agent: read or search its conversation, newest first.",
      effect: "reads",
      input: {
        search: z.string().min(1).optional().describe("Only entries that hold all of these words"),
        before: z.string().optional().describe("From the last reply, to go further back"),
      },
      run: (query, caller) => readEarlier(core, caller.sessionId, query),
    }),
  ];
}
