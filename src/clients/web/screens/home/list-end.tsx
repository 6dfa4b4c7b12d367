import { type ReactNode } from "react";
import { useOffline } from "../../connection/hooks.ts";
import { useMachineLabel } from "../../machines/each.tsx";
import { LoadFailed, Loading, Placeholder } from "../../ui/placeholder.tsx";
import type { Filter } from "./filter.ts";
import type { SessionList } from "./session-list.ts";
import type { Share } from "./share.ts";

export function ListEnd({ list, filter, empty }: { list: SessionList; filter: Filter; empty: boolean }): ReactNode {
  const { listing, error } = list;
  const offline = useOffline();
  // The banner has said why, and the list loads again with the link.
  if (offline && !empty) return null;
  if (error) return <LoadFailed title="The list did not load" error={error} retry={list.reload} />;
  if (!listing) return <Loading label={filter.q ? "Searching…" : "Loading sessions…"} />;
  if (listing.cursor !== null) {
    return (
      <button type="button" className="button quiet" disabled={list.loadingMore} onClick={list.loadMore}>
        {list.loadingMore ? "Loading…" : "Show older sessions"}
      </button>
    );
  }
  if (!empty) return null;
  if (listing.indexing) return <Loading label="Nothing yet. Still reading saved conversations…" />;
  const narrowed = filter.project || filter.agent;
  if (filter.q) {
    const wider = narrowed || filter.archived || filter.runs ? ", or take a filter off" : "";
    return <Placeholder title="No session matches">Try fewer or other words{wider}.</Placeholder>;
  }
  if (filter.archived) {
    return <Placeholder title="Nothing is archived here">Archive a session under More in its chat.</Placeholder>;
  }
  if (filter.runs) {
    return (
      <Placeholder title="No scripted runs here">
        <code>codetap run</code> starts one.
      </Placeholder>
    );
  }
  if (narrowed) return <Placeholder title="No sessions here">Choose another project or agent above.</Placeholder>;
  return (
    <Placeholder title="No sessions yet">
      Start one below, or run <code>codetap new</code> in a project on your computer.
    </Placeholder>
  );
}

/** The error of a joined machine that is online. `MachinesAway` reports those that are offline. */
export function ShareFailed({ share: { list, offline } }: { share: Share }): ReactNode {
  const machine = useMachineLabel();
  if (offline || !list.error) return null;
  return <LoadFailed title={`The list of ${machine} did not load`} error={list.error} retry={list.reload} />;
}
