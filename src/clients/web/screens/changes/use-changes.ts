import type { UseQueryResult } from "@tanstack/react-query";
import type { ChangedFile, Changes, ChangesQuery, FileDiff } from "../../../../protocol/changes.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";

/** The user commits and lands what these show, and may have edited the files while away from the page. */
const OPTIONS = { ...PRESENT, refetchOnWindowFocus: true };

/** With no comparison, the changes since the last commit. */
export function useChanges(sessionId: string, comparison: ChangesQuery = {}): UseQueryResult<Changes> {
  const key = ["files", sessionId, "status", comparison] as const;
  return useApiQuery(key, (api) => api.changes.status(sessionId, comparison), OPTIONS);
}

export function useDiff(
  sessionId: string,
  { path, from }: ChangedFile,
  comparison?: ChangesQuery,
): UseQueryResult<FileDiff> {
  const query = { path, from, ...comparison };
  return useApiQuery(["files", sessionId, "diff", query], (api) => api.changes.diff(sessionId, query), OPTIONS);
}
