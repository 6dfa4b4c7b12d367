import type { DiscardBody, RestoreBody, UndoBody } from "../../protocol/restore.ts";
import type { Call } from "./call.ts";

export type RestoresApi = ReturnType<typeof restoresApi>;

/** Puts files back. Each of these throws `needs_consent` if a file has changed since, and `force` is not given. */
export const restoresApi = (call: Call) => ({
  plan: (id: string, before?: string) =>
    call("GET /api/sessions/:id/restore-plan", { params: { id }, query: { before } }),
  /** The same, for the turn of the prompt that was sent at this time. */
  planAt: (id: string, at: number) => call("GET /api/sessions/:id/restore-plan", { params: { id }, query: { at } }),
  /** The restore is `done`, or `waiting` for a running turn. */
  start: (id: string, body: RestoreBody = {}) => call("POST /api/sessions/:id/restore", { params: { id }, body }),
  undo: (id: string, body: UndoBody = {}) => call("POST /api/sessions/:id/restore/undo", { params: { id }, body }),
  discard: (id: string, body: DiscardBody) => call("POST /api/sessions/:id/discard", { params: { id }, body }),
  /** Oldest first. */
  list: async (id: string) => (await call("GET /api/sessions/:id/restores", { params: { id } })).restores,
  cancel: (id: string, restoreId: string) =>
    call("DELETE /api/sessions/:id/restores/:restoreId", { params: { id, restoreId } }),
});
