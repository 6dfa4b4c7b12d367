import type { UseQueryResult } from "@tanstack/react-query";
import type { Server } from "../../../../protocol/preview.ts";
import { useOffline } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";

/** Nothing tells the daemon that a port has opened, so it is asked while the page is in view. */
export const LOOK_AGAIN_MS = 3000;

export function useServers(sessionId: string): UseQueryResult<Server[]> {
  return useApiQuery(["servers", sessionId], (api) => api.servers.list(sessionId), {
    ...PRESENT,
    enabled: !useOffline(),
    refetchInterval: ({ state }) => !state.error && LOOK_AGAIN_MS,
  });
}
