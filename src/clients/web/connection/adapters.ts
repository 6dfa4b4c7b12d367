import type { UseQueryResult } from "@tanstack/react-query";
import type { AdapterInfo } from "../../../protocol/machine.ts";
import { useApiQuery } from "./queries.ts";
import type { Options } from "./queries.ts";

/** Every row of a list reads the agents, so a new row must not fetch them again. */
const KEPT = { staleTime: Infinity, gcTime: Infinity };

export function useAdapters(options?: Options<AdapterInfo[]>): UseQueryResult<AdapterInfo[]> {
  return useApiQuery(["adapters"], (api) => api.adapters(), { ...KEPT, ...options });
}

export function useAdapter(id: string): AdapterInfo | undefined {
  return useAdapters().data?.find((adapter) => adapter.id === id);
}

/** The id stands in until the list of agents has loaded. */
export function useAgentName(id: string): string {
  return useAdapter(id)?.displayName ?? id;
}
