import { z } from "zod";
import { sessionTool } from "../../../core/tools/toolbox.ts";
import type { Tool } from "../../../core/tools/toolbox.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { ReviewBody } from "../../../protocol/review.ts";
import type { Services } from "../services.ts";
import { ChildAccount } from "./sessions.ts";

export function reviewTools({ core, lifecycle, reviews, access }: Services): Tool[] {
  return [
    sessionTool({
      name: "request_review",
      description:
        "Have another agent review a diff or the newest reply: your own, or that of a session or task that you started. " +
        "The reviewer can only read. This returns at once, and says how you get the findings.",
      effect: "changes",
      input: {
        subject: ReviewBody.shape.subject,
        sessionId: z.string().optional().describe("Whose work; for a task, its sessionId. Default: your own"),
        adapter: z.enum(core.agents.ids()).optional().describe("Default: another agent than the author"),
        account: ChildAccount,
        model: z.string().optional(),
        base: z.string().optional().describe("For a diff: include the commits since this branch or commit"),
        instructions: ReviewBody.shape.instructions.describe("What to look at most"),
      },
      async run({ sessionId, ...wanted }, caller) {
        const id = sessionId ?? caller.sessionId;
        if (!access.mayReach({ kind: "launch", sessionId: caller.sessionId }, id))
          throw new CodeTapError("forbidden", "You can reach only your own session and those that you started.");
        // A script's turn and an agent started by hand take no message of ours.
        const sendBack = lifecycle.get(caller.sessionId)?.takesMessages === true;
        const body = ReviewBody.safeParse({ ...wanted, sendBack });
        if (!body.success) throw new CodeTapError("bad_request", z.prettifyError(body.error));
        const review = await reviews.start(id, body.data, caller.sessionId);
        const next = sendBack
          ? "End your turn. The findings come as a message."
          : "Call read_session with this sessionId until it is idle. Its last reply has the findings.";
        return { sessionId: review.sessionId, adapter: review.adapter, state: review.state, next };
      },
    }),
  ];
}
