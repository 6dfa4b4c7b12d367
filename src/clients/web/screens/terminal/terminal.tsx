import { use } from "react";
import type { ReactNode } from "react";
import { useMarkRead } from "../../connection/mark-read.ts";
import { useSession } from "../../connection/queries.ts";
import { InSidePane } from "../../lib/layout.ts";
import { chatPath } from "../../lib/routes.ts";
import { NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { LiveTerminal, TerminalTabs } from "./live-terminal.tsx";

export function Terminal({ sessionId }: { sessionId: string }): ReactNode {
  const { data: session, error, refetch } = useSession(sessionId);
  const isAside = use(InSidePane);
  const live = session !== undefined && session.state !== "saved";
  useMarkRead(session, live && session.hasTerminal === true);

  return (
    <>
      {!isAside && (
        <TopBar title="Terminal" subtitle={session?.title} parent={chatPath(sessionId)}>
          <TerminalTabs session={session} isShell={false} />
        </TopBar>
      )}
      {live && session.hasTerminal === false ? (
        <Placeholder title="This agent has no terminal here">Use its chat, or a shell of your own.</Placeholder>
      ) : live ? (
        <LiveTerminal sessionId={session.sessionId} isShell={false} />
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
      ) : (
        <NotLoaded loading="Opening the session…" failed="This session did not open" error={error} retry={refetch} />
      )}
    </>
  );
}
