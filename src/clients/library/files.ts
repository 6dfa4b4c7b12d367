import type { Changes } from "../../protocol/changes.ts";
import type { Restore, RestoreBody, UndoBody } from "../../protocol/restore.ts";
import type { Api } from "../api/api.ts";
import { whenRestored } from "../api/jobs.ts";

/** What a session's turns did to the files. A turn is named by its id, the start of that, or its number. */
export interface Files {
  /** One turn's changes, else all since the session began, with the whole diff as `patch`. */
  diff(id: string, turn?: string): Promise<Changes>;
  /**
   * Puts the files back as they were before a turn, by default the last. It waits for a running turn, and throws
   * `needs_consent` if one of the files has changed since.
   */
  restore(id: string, options?: RestoreBody): Promise<Restore>;
  /** Puts one file back as it is in the last commit. The path is from the top of the repository. */
  discard(id: string, path: string): Promise<Restore>;
  /** Undoes the newest restore or discard. */
  undo(id: string, options?: UndoBody): Promise<Restore>;
}

export function filesOf({ changes, restores }: Api): Files {
  return {
    diff: (id, turn) => changes.status(id, { ...(turn ? { turn } : { since: "session" }), patch: true }),
    restore: async (id, options) => whenRestored(restores, id, await restores.start(id, options)),
    discard: (id, path) => restores.discard(id, { path }),
    undo: async (id, options) => whenRestored(restores, id, await restores.undo(id, options)),
  };
}
