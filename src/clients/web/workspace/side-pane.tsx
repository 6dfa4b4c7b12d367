import "../ui/tabs.css";
import { type ReactNode, useEffect } from "react";
import { useSession } from "../connection/queries.ts";
import { InSidePane, SIDE_CLOSED } from "../lib/layout.ts";
import { navigate } from "../lib/router.ts";
import { changesPath, chatPath, filesPath, previewPath, type Route, shellPath, terminalPath } from "../lib/routes.ts";
import { writeStored } from "../lib/stored.ts";
import { Screen } from "../screen.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { BarButton } from "../ui/top-bar.tsx";

const TABS = [
  { name: "changes", label: "Changes", pathOf: changesPath },
  { name: "files", label: "Files", pathOf: filesPath },
  { name: "terminal", label: "Terminal", pathOf: terminalPath },
  { name: "shell", label: "Shell", pathOf: shellPath },
  { name: "preview", label: "Preview", pathOf: previewPath },
];

/** The address says what it shows. Beside a plain chat, that is the changes. */
export function SidePane({ sessionId, route }: { sessionId: string; route: Route }): ReactNode {
  const shown: Route = route.screen === "chat" ? { screen: "changes", sessionId } : route;
  const current = shown.screen === "changes" && shown.path !== undefined ? "files" : shown.screen;
  const hasTerminal = useSession(sessionId).data?.hasTerminal !== false;
  // Once it is opened, the side pane stays open for the next chat too.
  useEffect(() => writeStored(SIDE_CLOSED, ""), []);

  function close(): void {
    writeStored(SIDE_CLOSED, "yes");
    navigate(chatPath(sessionId));
  }

  return (
    <section className="screen" aria-label="Side pane">
      <div className="side-head">
        <nav className="tabs" aria-label="Side pane">
          {TABS.filter(({ name }) => hasTerminal || name !== "terminal").map(({ name, label, pathOf }) => (
            <RouteLink key={name} to={pathOf(sessionId)} aria-current={name === current ? "page" : undefined}>
              {label}
            </RouteLink>
          ))}
        </nav>
        <BarButton icon="close" label="Hide" onClick={close} />
      </div>
      <InSidePane value>
        <Screen route={shown} />
      </InSidePane>
    </section>
  );
}
