import type { Turn } from "../../../../../protocol/turn.ts";
import { useApiQuery } from "../../../connection/queries.ts";

const NONE: Turn[] = [];

/** Oldest first, and kept current. */
export function useTurns(sessionId: string): Turn[] {
  return useApiQuery(["turns", sessionId], (api) => api.turns(sessionId)).data?.turns ?? NONE;
}
