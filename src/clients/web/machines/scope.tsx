import "./machines.css";
import type { ReactNode } from "react";
import { ConnectionContext, useConnection, useLink, useOffline } from "../connection/hooks.ts";
import { useGrace } from "../connection/link-banner.tsx";
import { useAction } from "../lib/action.ts";
import { useStore } from "../lib/store.ts";
import { Loading, Placeholder } from "../ui/placeholder.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Elapsed } from "../ui/time.tsx";
import { joined } from "./joined.ts";
import type { Joined } from "./joined.ts";

/** Shows any screen as one of a joined machine. */
export function MachineScope({ id, children }: { id: string; children: ReactNode }): ReactNode {
  const machine = useStore(joined).find((other) => other.id === id);
  const isUnknown = useLink((view) => view.status === "online" && !view.machines?.some((other) => other.id === id));
  const { api } = useConnection();
  const isFrontOffline = useOffline();
  if (isUnknown) return <NoSuchMachine />;
  if (!machine) return <Loading label="Finding the machine…" />;
  return (
    <ConnectionContext key={id} value={machine.connection}>
      {!isFrontOffline && <WhileOffline machine={machine} retry={() => api.machines.retry(id)} />}
      {children}
    </ConnectionContext>
  );
}

interface BannerProps {
  machine: Joined;
  retry: () => Promise<unknown>;
}

function WhileOffline(props: BannerProps): ReactNode {
  return useOffline() && <Banner {...props} />;
}

function Banner({ machine: { name, state, problem, connection }, retry }: BannerProps): ReactNode {
  const staleSince = useLink((view) => view.staleSince);
  const action = useAction();
  if (!useGrace()) return null;
  const needsMending = state === "revoked" || state === "incompatible";
  return (
    <div className="link-banner machine-banner" role="status">
      <p>
        <strong>{name} is offline.</strong>{" "}
        {needsMending || staleSince === undefined ? (
          <Sentence text={problem ?? ""} />
        ) : (
          <span aria-live="off">
            Last updated <Elapsed since={staleSince} /> ago.
          </span>
        )}
      </p>
      <button
        type="button"
        className="button quiet"
        disabled={action.running}
        onClick={() => action.run(() => retry().then(() => connection.link.wake()))}
      >
        Retry
      </button>
    </div>
  );
}

function NoSuchMachine(): ReactNode {
  const home = (
    <RouteLink className="button" to="/" replace>
      Go to Home
    </RouteLink>
  );
  return (
    <Placeholder title="No such machine" action={home}>
      It was removed, or never joined. Settings lists the machines.
    </Placeholder>
  );
}
