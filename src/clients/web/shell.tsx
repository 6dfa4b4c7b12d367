import "./shell.css";
import { useEffect, useSyncExternalStore } from "react";
import type { ReactNode } from "react";
import { useConnection, useLink } from "./connection/hooks.ts";
import { LinkBanner } from "./connection/link-banner.tsx";
import { Advice } from "./device/advice.tsx";
import { useMediaQuery } from "./lib/media-query.ts";
import { useAddressedMachine, useRoute } from "./lib/router.ts";
import type { Route } from "./lib/routes.ts";
import { joined, waitingElsewhere } from "./machines/joined.ts";
import { Home } from "./screens/home/home.tsx";
import { NewSession } from "./screens/new/new-session.tsx";
import { handleShortcut } from "./shortcuts.ts";
import { preloadMarkdown } from "./ui/markdown.tsx";
import { onDemand } from "./ui/on-demand.tsx";
import { Placeholder } from "./ui/placeholder.tsx";
import { RouteLink } from "./ui/route-link.tsx";

const Board = onDemand("the tasks", async () => (await import("./screens/tasks/board.tsx")).Board);
const NewTask = onDemand("the form", async () => (await import("./screens/tasks/new-task.tsx")).NewTask);
const TaskScreen = onDemand("the task", async () => (await import("./screens/tasks/task-screen.tsx")).TaskScreen);
const Chat = onDemand("the conversation", async () => (await import("./screens/chat/chat.tsx")).Chat);
const Project = onDemand("the changes", async () => (await import("./screens/changes/project.tsx")).Project);
const Terminal = onDemand("the terminal", async () => (await import("./screens/terminal/terminal.tsx")).Terminal);
const Specs = onDemand("the specs", async () => (await import("./screens/specs/specs.tsx")).Specs);
const Settings = onDemand("settings", async () => (await import("./screens/settings/settings.tsx")).Settings);
const Usage = onDemand("usage", async () => (await import("./screens/usage/usage.tsx")).Usage);
const MachineScope = onDemand("the machine", async () => (await import("./machines/scope.tsx")).MachineScope);

/** One screen at a time on a phone; on a wide window, Home beside the others. */
export function Shell(): ReactNode {
  const route = useRoute();
  const wide = useMediaQuery("(min-width: 900px)");
  const waiting = useLink((view) => view.requests.length) + useSyncExternalStore(joined.subscribe, waitingElsewhere);
  const machine = useAddressedMachine();
  const screen = <Screen route={route} wide={wide} />;

  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) CodeTap` : "CodeTap";
  }, [waiting]);
  // The first screen does without it, and it is there by the time that a tap ends.
  useEffect(() => addEventListener("pointerdown", Chat.preload, { once: true }), []);
  useEffect(() => {
    if (route.screen !== "home") preloadMarkdown();
  }, [route.screen]);
  useEffect(() => {
    addEventListener("keydown", handleShortcut);
    return () => removeEventListener("keydown", handleShortcut);
  }, []);
  // A task's screen has its worker's requests, as the chat does.
  const workerId = route.screen === "task" ? route.taskId : undefined;
  useVisible(route.screen === "chat" || route.screen === "terminal" ? route.sessionId : (workerId ?? null));

  return (
    <>
      <LinkBanner />
      {route.screen === "home" && <Advice />}
      <div className="shell">
        {wide && (
          <aside className="shell-list" aria-label="Sessions">
            <Home openSessionId={"sessionId" in route ? route.sessionId : workerId} />
          </aside>
        )}
        <main className="shell-main">{machine ? <MachineScope id={machine}>{screen}</MachineScope> : screen}</main>
      </div>
    </>
  );
}

/** Tells the daemon which session is on screen, for as long as the page is. */
function useVisible(sessionId: string | null): void {
  const { link } = useConnection();
  useEffect(() => {
    const report = (): void => link.setVisible(document.hidden ? null : sessionId);
    report();
    document.addEventListener("visibilitychange", report);
    return () => document.removeEventListener("visibilitychange", report);
  }, [link, sessionId]);
}

function Screen({ route, wide }: { route: Route; wide: boolean }): ReactNode {
  switch (route.screen) {
    case "home":
      return wide ? (
        <Placeholder title="No session open">Pick one from the list, or start a new one.</Placeholder>
      ) : (
        <Home />
      );
    case "new":
      return <NewSession />;
    case "settings":
      return <Settings />;
    case "usage":
      return <Usage />;
    case "specs":
      return <Specs page={route.page} />;
    case "chat":
      return <Chat key={route.sessionId} sessionId={route.sessionId} />;
    case "changes":
      return <Project key={route.sessionId} sessionId={route.sessionId} path={route.path} />;
    case "terminal":
      return <Terminal key={route.sessionId} sessionId={route.sessionId} />;
    case "tasks":
      return <Board />;
    case "new-task":
      return <NewTask />;
    case "task":
      return <TaskScreen key={route.taskId} taskId={route.taskId} />;
    case "unknown":
      return (
        <Placeholder
          title="No such page"
          action={
            <RouteLink className="button" to="/" replace>
              Go to Home
            </RouteLink>
          }
        >
          The address may be mistyped or out of date.
        </Placeholder>
      );
  }
}
