import { RunBody } from "../run.ts";
import { ToolReply } from "../tools.ts";
import { Ok, OWNER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const RUN_ROUTES = {
  "POST /api/runs": {
    summary: "Run one turn. The reply is lines of JSON, the last a `result` or an `error`; hanging up cancels the turn",
    takes: OWNER_OR_AGENT,
    body: RunBody,
  },
  "DELETE /api/runs/:id": {
    summary: "Cancel a turn; its stream says when it has stopped",
    takes: OWNER_OR_AGENT,
    reply: Ok,
  },
  "POST /api/runs/:id/calls/:callId": {
    summary: "Answer a call of a host tool",
    takes: OWNER_OR_AGENT,
    body: ToolReply,
    bodySize: "large",
    reply: Ok,
  },
} satisfies Table;
