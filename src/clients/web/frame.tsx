import { type ReactNode, useEffect, useSyncExternalStore } from "react";
import { useConnection, useLink } from "./connection/hooks.ts";
import { LinkBanner } from "./connection/link-banner.tsx";
import { Advice } from "./device/advice.tsx";
import { usePaneCount } from "./lib/layout.ts";
import { useAddressedMachine, useRoute } from "./lib/router.ts";
import { useStore } from "./lib/store.ts";
import { joined, waitingElsewhere } from "./machines/joined.ts";
import { Chat, MachineScope, New, Screen } from "./screen.tsx";
import { handleShortcut, isPaletteOpen } from "./shortcuts.ts";
import { preloadMarkdown } from "./ui/markdown.tsx";
import { onDemand } from "./ui/on-demand.tsx";
import "./frame.css";

const Workspace = onDemand("the workspace", async () => (await import("./workspace/workspace.tsx")).Workspace);
const Palette = onDemand("the commands", async () => (await import("./workspace/palette.tsx")).Palette);

/** One screen at a time on a phone, and the workspace in a wide window. */
export function Frame(): ReactNode {
  const route = useRoute();
  const panes = usePaneCount();
  const waiting = useLink((view) => view.requests.length) + useSyncExternalStore(joined.subscribe, waitingElsewhere);
  const machine = useAddressedMachine();
  const screen = <Screen route={route} />;

  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) CodeTap` : "CodeTap";
  }, [waiting]);
  // The first screen does not need these. Loading them at the first touch has them ready when the tap ends.
  useEffect(() => {
    const preload = (): void => [Chat, New].forEach((one) => one.preload());
    if (panes > 1) [Chat, New, Palette].forEach((one) => one.preload());
    else addEventListener("pointerdown", preload, { once: true });
  }, [panes]);
  useEffect(() => {
    if (route.screen !== "home") preloadMarkdown();
  }, [route.screen]);
  useEffect(() => {
    addEventListener("keydown", handleShortcut);
    return () => removeEventListener("keydown", handleShortcut);
  }, []);
  const showsAgent = panes === 3 || route.screen === "chat" || route.screen === "terminal";
  // A task's screen has its worker's requests, as the chat does.
  useVisible("sessionId" in route && showsAgent ? route.sessionId : route.screen === "task" ? route.taskId : null);

  return (
    <>
      <LinkBanner />
      {route.screen === "home" && <Advice />}
      {panes > 1 ? (
        <Workspace route={route} hasSide={panes === 3} />
      ) : (
        <main className="screen">{machine ? <MachineScope id={machine}>{screen}</MachineScope> : screen}</main>
      )}
      {useStore(isPaletteOpen) && <Palette />}
    </>
  );
}

/** Tells the daemon which session is on screen while the page is visible. */
function useVisible(sessionId: string | null): void {
  const { link } = useConnection();
  useEffect(() => {
    const report = (): void => link.setVisible(document.hidden ? null : sessionId);
    report();
    document.addEventListener("visibilitychange", report);
    return () => document.removeEventListener("visibilitychange", report);
  }, [link, sessionId]);
}
