import type { TrimBody, TrimConsent, TrimJob, TrimListing } from "../../protocol/trim.ts";
import { outcomeOf } from "../api/jobs.ts";
import type { TrimApi } from "../api/trim.ts";

export interface TrimOptions extends TrimConsent {
  /** False resolves as soon as the job is queued. Use that in a host tool, whose turn cannot end while it waits. */
  wait?: boolean;
}

/** Drops old tool output from an agent's context. A live agent is restarted for it, once it is idle. */
export interface Trim {
  /** The heaviest tool calls, with their size. */
  list(id: string, limit?: number): Promise<TrimListing>;
  /** Takes `items` from `list`, or `all`. If the restart would end a background command, it throws `needs_consent`. */
  apply(id: string, options: TrimBody & TrimOptions): Promise<TrimJob>;
  /** Puts back what the last trim took out. */
  undo(id: string, options?: TrimOptions): Promise<TrimJob>;
  /** Cancels the trim or undo that waits. */
  cancel(id: string): Promise<TrimJob>;
}

export function trimOf(api: TrimApi): Trim {
  const settle = (id: string, job: TrimJob, wait: boolean): TrimJob | Promise<TrimJob> =>
    wait && job.state === "waiting" ? outcomeOf(api, id) : job;
  return {
    list: (id, limit) => api.list(id, limit),
    apply: async (id, { wait = true, ...body }) => settle(id, await api.start(id, body), wait),
    undo: async (id, { wait = true, ...body } = {}) => settle(id, await api.undo(id, body), wait),
    cancel: (id) => api.cancel(id),
  };
}
