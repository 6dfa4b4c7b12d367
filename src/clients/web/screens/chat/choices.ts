import type { UseQueryResult } from "@tanstack/react-query";
import type { Choices, Session } from "../../../../protocol/session.ts";
import { useApiQuery } from "../../connection/queries.ts";

/** Only a running agent can say what it offers. */
export function useChoices({ sessionId, state }: Session, wanted = true): UseQueryResult<Choices> {
  const enabled = wanted && state !== "saved" && state !== "starting";
  return useApiQuery(["choices", sessionId], (api) => api.choices(sessionId), { enabled });
}
