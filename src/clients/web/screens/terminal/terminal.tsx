import "./terminal.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { useMarkRead } from "../../connection/mark-read.ts";
import { useSession } from "../../connection/queries.ts";
import { chatPath } from "../../lib/routes.ts";
import { LoadFailed, Loading, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { KeyBar } from "./key-bar.tsx";
import { TerminalScreen } from "./terminal-screen.tsx";

export function Terminal({ sessionId }: { sessionId: string }): ReactNode {
  const { data: session, error, refetch } = useSession(sessionId);
  const [zoomed, setZoomed] = useState(false);
  const live = session !== undefined && session.state !== "saved";
  useMarkRead(session, live && session.hasTerminal === true);

  return (
    <>
      <TopBar title="Terminal" subtitle={session?.title} parent={chatPath(sessionId)}>
        {live && (
          <BarButton
            icon={zoomed ? "fit" : "zoom"}
            label={zoomed ? "Fit" : "Zoom"}
            onClick={() => setZoomed(!zoomed)}
          />
        )}
      </TopBar>
      {live ? (
        <>
          <TerminalScreen sessionId={session.sessionId} zoomed={zoomed} />
          <KeyBar sessionId={session.sessionId} />
        </>
      ) : session ? (
        <Placeholder
          title="The agent is not running"
          action={
            <RouteLink className="button" to={chatPath(sessionId)} replace>
              Open the chat
            </RouteLink>
          }
        >
          Resume the session in its chat to see its terminal.
        </Placeholder>
      ) : error ? (
        <LoadFailed title="This session did not open" error={error} retry={refetch} />
      ) : (
        <Loading label="Opening the session…" />
      )}
    </>
  );
}
