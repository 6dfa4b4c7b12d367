import "./machines.css";
import type { ReactNode } from "react";
import { useOffline } from "../connection/hooks.ts";
import { joinFacts } from "../lib/format.ts";
import { useStore } from "../lib/store.ts";
import { Icon } from "../ui/icon.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { useNow } from "../ui/time.tsx";
import { joined } from "./joined.ts";
import { lastSeenWords, STATE_WORDS } from "./state.ts";

/** Names the joined machines that are offline, whose part of a list is therefore old or missing. */
export function MachinesAway(): ReactNode {
  const away = useStore(joined).filter(({ state }) => state !== "online" && state !== "connecting");
  useNow(30_000);
  // While the front is offline, nothing is known of the other machines, and its own banner says so.
  if (useOffline() || away.length === 0) return null;
  return (
    <div className="rows machines-away" role="status">
      {away.map((machine) => (
        <RouteLink key={machine.id} className="row" to="/settings">
          <span className="row-text">
            <span>
              <strong>{machine.name}</strong> · {joinFacts(STATE_WORDS[machine.state], lastSeenWords(machine))}
            </span>
          </span>
          <Icon name="chevron" size={16} />
        </RouteLink>
      ))}
    </div>
  );
}
