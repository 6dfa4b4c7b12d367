import { useQuery } from "@tanstack/react-query";
import type { UseQueryOptions, UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import type { DaemonInfo, RecentProject } from "../../../protocol/machine.ts";
import type { Session } from "../../../protocol/session.ts";
import type { Api } from "../../api/api.ts";
import type { Key } from "./cache.ts";
import type { Connection } from "./connection.ts";
import { useConnection, useLink } from "./hooks.ts";

type Read<T> = (api: Api) => Promise<T>;
export type Options<T> = Omit<UseQueryOptions<T>, "queryKey" | "queryFn">;

/**
 * Options for data that the user will confirm. It is forgotten when its screen closes, so an old copy is never shown.
 */
export const PRESENT = { gcTime: 0 };

export function apiQuery<T>({ machine, api }: Connection, key: Key, read: Read<T>): UseQueryOptions<T> {
  return { queryKey: [machine, ...key], queryFn: () => read(api) };
}

/** A query of the machine whose screen this is. `key` must hold all that `read` depends on. */
export function useApiQuery<T>(key: Key, read: Read<T>, options?: Options<T>): UseQueryResult<T> {
  return useQuery({ ...apiQuery(useConnection(), key, read), ...options });
}

export function useDaemon(): DaemonInfo | undefined {
  return useApiQuery(["daemon"], (api) => api.daemon()).data;
}

/** The first project is preselected, so an old order must never be shown. */
export function useRecentProjects(): UseQueryResult<RecentProject[]> {
  return useApiQuery(["projects", "recent"], (api) => api.projects(), PRESENT);
}

/** The link knows only live sessions; a saved one is fetched. */
export function useSession(sessionId: string): Pick<UseQueryResult<Session>, "data" | "error" | "refetch"> {
  const live = useLink((view) => view.sessions[sessionId]);
  const saved = useApiQuery(["session", sessionId], (api) => api.session(sessionId), { enabled: !live });
  const { data, dataUpdatedAt: fetchedAt, error, refetch } = saved;

  // Keep the newer of the two, so that the screen does not go blank while a session that just ended is fetched.
  const [seen, setSeen] = useState({ live, fetchedAt, newest: live ?? data });
  if (live !== seen.live || fetchedAt !== seen.fetchedAt) {
    setSeen({ live, fetchedAt, newest: live ?? (fetchedAt !== seen.fetchedAt && data ? data : seen.newest) });
  }
  return { data: seen.newest, error: live ? null : error, refetch };
}
