import type { ReactNode } from "react";
import { useDaemon } from "../../connection/queries.ts";
import { Callout } from "../../ui/callout.tsx";

/** Says what damage the daemon found when it started. */
export function DaemonWarning(): ReactNode {
  return <Callout tone="warning">{useDaemon()?.warning}</Callout>;
}
