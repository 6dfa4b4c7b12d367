import type { ForkBody } from "../../protocol/fork.ts";
import type { RemoveQuery } from "../../protocol/task.ts";
import type { Call } from "./call.ts";

/** Sessions that begin with another's conversation. A worktree goes by the id of any session in it. */
export const forksApi = (call: Call) => ({
  /** It answers once the fork's agent has started. */
  start: (id: string, body: ForkBody = {}) => call("POST /api/sessions/:id/fork", { params: { id }, body }),
  worktrees: () => call("GET /api/worktrees"),
  unsaved: (id: string) => call("GET /api/worktrees/:id/unsaved", { params: { id } }),
  /** With unsaved work it throws `needs_consent`, unless that is discarded. */
  removeWorktree: (id: string, query?: RemoveQuery) => call("DELETE /api/worktrees/:id", { params: { id }, query }),
});
