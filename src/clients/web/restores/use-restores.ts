import type { Restore } from "../../../protocol/restore.ts";
import { useApiQuery } from "../connection/queries.ts";

const NONE: Restore[] = [];

/** Oldest first, and kept current. */
export function useRestores(sessionId: string): Restore[] {
  return useApiQuery(["restores", sessionId], (api) => api.restores.list(sessionId)).data ?? NONE;
}
