import type { ReactNode } from "react";
import { formatElapsed } from "../lib/format.ts";
import { Elapsed } from "../ui/time.tsx";
import { useLink } from "./hooks.ts";

/** How long a turn has run. The time stops while offline, since the turn may have ended. */
export function TurnTime({ since }: { since: number }): ReactNode {
  const lastHeard = useLink((view) => (view.status === "offline" ? view.staleSince : undefined));
  return lastHeard === undefined ? <Elapsed since={since} /> : <span>{formatElapsed(lastHeard - since)}</span>;
}
