import type { TrimBody, TrimConsent } from "../../protocol/trim.ts";
import type { Call } from "./call.ts";

export type TrimApi = ReturnType<typeof trimApi>;

/** Drops old tool output from an agent's context. A live agent is restarted for it, once it is idle. */
export const trimApi = (call: Call) => ({
  /** The heaviest tool calls. */
  list: (id: string, limit?: number) => call("GET /api/sessions/:id/trim", { params: { id }, query: { limit } }),
  /** The job is `done`, or `waiting` for the agent. It throws `needs_consent` if a restart has a cost. */
  start: (id: string, body: TrimBody) => call("POST /api/sessions/:id/trim", { params: { id }, body }),
  undo: (id: string, body: TrimConsent = {}) => call("POST /api/sessions/:id/trim/undo", { params: { id }, body }),
  /** The one that is under way, else the last. */
  job: async (id: string) => (await call("GET /api/sessions/:id/trim/job", { params: { id } })).job,
  /** For a job that `needsConsent`. */
  allow: (id: string) => call("POST /api/sessions/:id/trim/job/allow", { params: { id } }),
  cancel: (id: string) => call("DELETE /api/sessions/:id/trim/job", { params: { id } }),
});
