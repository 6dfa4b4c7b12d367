import type { ToolReply } from "../../protocol/tools.ts";
import type { Call } from "./call.ts";

/** What goes to a run beside its stream, which `runTurn` opens. */
export const runsApi = (call: Call) => ({
  cancel: (id: string) => call("DELETE /api/runs/:id", { params: { id } }),
  answer: (id: string, callId: string, body: ToolReply) =>
    call("POST /api/runs/:id/calls/:callId", { params: { id, callId }, body }),
});
