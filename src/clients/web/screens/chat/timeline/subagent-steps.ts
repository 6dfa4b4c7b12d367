import { useEffect } from "react";
import type { ToolItem } from "../../../../../protocol/item.ts";
import { useConnection, useLink } from "../../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../../connection/queries.ts";
import { useRemembered, useTimelineScope } from "./context.ts";
import { Reading } from "./reading.ts";

/** The link carries no changes of a subagent's own file. */
const REFRESH_MS = 2000;

export interface SubagentSteps {
  reading: Reading;
  error: string | undefined;
}

export function useSubagentSteps({ id, status }: ToolItem, place: string): SubagentSteps {
  const { api } = useConnection();
  const { sessionId } = useTimelineScope();
  // The call that starts a subagent in the background is done at once.
  const live = useLink((view) => (view.sessions[sessionId]?.state ?? "saved") !== "saved");
  const mayGoOn = live || status === "running";
  const [reading] = useRemembered(
    `steps ${id}`,
    () => new Reading(({ before }) => api.subagentItems(sessionId, place, { before })),
  );
  // With `mayGoOn` in the key, the steps are read once more when they end.
  const { data, error } = useApiQuery(["steps", sessionId, place, mayGoOn], () => api.subagentItems(sessionId, place), {
    ...PRESENT,
    refetchInterval: mayGoOn && REFRESH_MS,
  });
  useEffect(() => {
    if (data) reading.follow(data, false);
  }, [data, reading]);
  return { reading, error: error?.message };
}
