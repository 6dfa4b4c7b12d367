import type { ReactNode } from "react";
import { messageOf } from "../../../../protocol/errors.ts";
import type { Server } from "../../../../protocol/preview.ts";
import { outdate } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { previewPath } from "../../lib/routes.ts";
import { Icon } from "../../ui/icon.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { showToast } from "../../ui/toast.tsx";
import { useServers } from "./servers.ts";
import "./preview.css";

/** Lists the ports on which a session's processes listen. It is hidden while there are none. */
export function ServerBar({
  sessionId,
  className = "server-bar",
}: {
  sessionId: string;
  className?: string;
}): ReactNode {
  const { data: servers = [] } = useServers(sessionId);
  if (servers.length === 0) return null;
  return (
    <ul className={className} aria-label="Servers">
      {servers.map((server) => (
        <ServerRow key={server.port} sessionId={sessionId} server={server} />
      ))}
    </ul>
  );
}

function ServerRow({ sessionId, server: { port, command } }: { sessionId: string; server: Server }): ReactNode {
  const { api, machine } = useConnection();
  const action = useAction();
  async function stop(): Promise<void> {
    await api.servers.stop(sessionId, port).catch((error: unknown) => showToast(messageOf(error)));
    outdate(machine, ["servers", sessionId]);
  }
  return (
    <li className="server">
      <Icon name="globe" size={16} />
      <strong>{port}</strong>
      <span className="muted clip">{command}</span>
      <RouteLink className="button quiet" to={previewPath(sessionId, port)} aria-label={`Open port ${port}`}>
        Open
      </RouteLink>
      <button
        type="button"
        className="button quiet"
        aria-label={`Stop port ${port}`}
        disabled={action.running}
        onClick={() => action.run(stop)}
      >
        Stop
      </button>
    </li>
  );
}
