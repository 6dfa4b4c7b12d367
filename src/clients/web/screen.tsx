import type { ReactNode } from "react";
import type { Route } from "./lib/routes.ts";
import { Home } from "./screens/home/home.tsx";
import { onDemand } from "./ui/on-demand.tsx";
import { Placeholder } from "./ui/placeholder.tsx";
import { RouteLink } from "./ui/route-link.tsx";

export const Chat = onDemand("the conversation", async () => (await import("./screens/chat/chat.tsx")).Chat);
export const New = onDemand("the form", async () => (await import("./screens/new/new.tsx")).New);
export const MachineScope = onDemand("the machine", async () => (await import("./machines/scope.tsx")).MachineScope);
const Board = onDemand("the tasks", async () => (await import("./screens/tasks/board.tsx")).Board);
const TaskScreen = onDemand("the task", async () => (await import("./screens/tasks/task-screen.tsx")).TaskScreen);
const Race = onDemand("the race", async () => (await import("./screens/race/race.tsx")).RaceScreen);
const Project = onDemand("the changes", async () => (await import("./screens/changes/project.tsx")).Project);
const Terminal = onDemand("the terminal", async () => (await import("./screens/terminal/terminal.tsx")).Terminal);
const Shell = onDemand("the shell", async () => (await import("./screens/terminal/shell.tsx")).Shell);
const Preview = onDemand("the preview", async () => (await import("./screens/preview/preview.tsx")).Preview);
const Specs = onDemand("the specs", async () => (await import("./screens/specs/specs.tsx")).Specs);
const Settings = onDemand("settings", async () => (await import("./screens/settings/settings.tsx")).Settings);
const Usage = onDemand("usage", async () => (await import("./screens/usage/usage.tsx")).Usage);

export function Screen({ route }: { route: Route }): ReactNode {
  switch (route.screen) {
    case "home":
      return <Home />;
    case "new":
    case "new-task":
      return <New key={route.screen} isTask={route.screen === "new-task"} />;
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
    case "shell":
      return <Shell key={route.sessionId} sessionId={route.sessionId} />;
    case "preview":
      return <Preview key={route.sessionId} sessionId={route.sessionId} />;
    case "tasks":
      return <Board />;
    case "task":
      return <TaskScreen key={route.taskId} taskId={route.taskId} />;
    case "race":
      return <Race key={route.raceId} raceId={route.raceId} />;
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
