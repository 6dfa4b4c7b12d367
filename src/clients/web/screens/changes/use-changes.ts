import type { UseQueryResult } from "@tanstack/react-query";
import type { Changes, FileDiff, ChangedFile } from "../../../../protocol/changes.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";

/** The user commits and lands what these show, and may have edited the files while away from the page. */
const OPTIONS = { ...PRESENT, refetchOnWindowFocus: true };

/** Without `base`, the changes since the last commit. */
export function useChanges(sessionId: string, base?: string): UseQueryResult<Changes> {
  return useApiQuery(["files", sessionId, "status", base], (api) => api.changes.status(sessionId, { base }), OPTIONS);
}

export function useDiff(sessionId: string, { path, from }: ChangedFile, base?: string): UseQueryResult<FileDiff> {
  const query = { path, from, base };
  return useApiQuery(["files", sessionId, "diff", query], (api) => api.changes.diff(sessionId, query), OPTIONS);
}
