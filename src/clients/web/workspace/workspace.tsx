import type { ReactNode } from "react";
import { Group, Panel, Separator, useDefaultLayout } from "react-resizable-panels";
import { SIDE_CLOSED } from "../lib/layout.ts";
import { useAddressedMachine } from "../lib/router.ts";
import type { Route } from "../lib/routes.ts";
import { readStored, useStored, writeStored } from "../lib/stored.ts";
import { MachineScope, Screen } from "../screen.tsx";
import { Home } from "../screens/home/home.tsx";
import { Overview } from "./overview.tsx";
import { SidePane } from "./side-pane.tsx";
import "./workspace.css";

const STORAGE = { getItem: (name: string) => readStored(name) || null, setItem: writeStored };

/** The list, the screen, and beside a chat its changes, files, terminal, shell or preview. */
export function Workspace({ route, hasSide }: { route: Route; hasSide: boolean }): ReactNode {
  const machine = useAddressedMachine();
  const [isClosed] = useStored(SIDE_CLOSED);
  const sessionId = "sessionId" in route ? route.sessionId : undefined;
  const openId = route.screen === "task" ? route.taskId : route.screen === "race" ? route.raceId : sessionId;
  const isSplit = hasSide && sessionId !== undefined;
  const showsSide = isSplit && (route.screen !== "chat" || !isClosed);
  const outer = useDefaultLayout({ id: "list", storage: STORAGE, onlySaveAfterUserInteractions: true });
  const panelIds = showsSide ? ["screen", "side"] : ["screen"];
  const inner = useDefaultLayout({ id: "side", panelIds, storage: STORAGE, onlySaveAfterUserInteractions: true });

  const screens = (
    <Group defaultLayout={inner.defaultLayout} onLayoutChanged={inner.onLayoutChanged}>
      <Panel id="screen" className="workspace-panel" minSize={380}>
        <div className="screen">
          {route.screen === "home" ? <Overview /> : <Screen route={isSplit ? { screen: "chat", sessionId } : route} />}
        </div>
      </Panel>
      {showsSide && (
        <>
          <Separator className="workspace-separator" aria-label="Width of the chat" />
          <Panel id="side" className="workspace-panel" defaultSize="48" minSize={380}>
            <SidePane sessionId={sessionId} route={route} />
          </Panel>
        </>
      )}
    </Group>
  );

  return (
    <main className="workspace">
      <Group defaultLayout={outer.defaultLayout} onLayoutChanged={outer.onLayoutChanged}>
        <Panel id="list" className="workspace-panel" defaultSize={364} minSize={320} maxSize={600}>
          <section className="screen" aria-label="Sessions">
            <Home openSessionId={openId} />
          </section>
        </Panel>
        <Separator className="workspace-separator" aria-label="Width of the list" />
        <Panel id="rest" className="workspace-panel">
          <div className="screen">{machine ? <MachineScope id={machine}>{screens}</MachineScope> : screens}</div>
        </Panel>
      </Group>
    </main>
  );
}
