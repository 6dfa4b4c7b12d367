import { useQueries } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { apiQuery } from "../connection/queries.ts";
import { theme } from "../device/theme.ts";
import { joinFacts } from "../lib/format.ts";
import { navigate, useRoute } from "../lib/router.ts";
import { chatPath, newTaskPath, taskPath } from "../lib/routes.ts";
import { On, useEachLink } from "../machines/each.tsx";
import { formatFilter } from "../screens/home/filter.ts";
import { useShares } from "../screens/home/share.ts";
import { STATE_WORDS } from "../screens/tasks/task-groups.ts";
import { isPaletteOpen, SHORTCUTS } from "../shortcuts.ts";
import { AgentMark } from "../ui/agent-mark.tsx";
import { Finder, type Found } from "../ui/finder.tsx";

const EVERYTHING = {};
const OTHER_COMMANDS: [label: string, pick: () => void][] = [
  ["New task", () => navigate(newTaskPath())],
  ["Tasks", () => navigate("/tasks")],
  ["Specs", () => navigate("/specs")],
  ["Dark theme", () => theme.set("dark")],
  ["Light theme", () => theme.set("light")],
  ["System theme", () => theme.set("system")],
];

/** Every command, session and task, by a few letters of its name. */
export function Palette(): ReactNode {
  const hasSession = "sessionId" in useRoute();
  const shares = useShares(EVERYTHING, undefined);
  const links = useEachLink("sessions", "tasks");
  // The list has only the newest sessions, so each machine is asked for older ones.
  const [part, setPart] = useState("");
  const titled = useQueries({
    queries: links.map(({ connection }) => ({
      ...apiQuery(connection, ["titled", part], (api) => api.titled(part)),
      enabled: part.length > 1,
    })),
  });
  const commands = [
    ...SHORTCUTS.filter(({ needsSession }) => hasSession || !needsSession).map(({ key, does, run }): Found => {
      return { key, label: does, aside: <kbd>{key}</kbd>, pick: run };
    }),
    ...OTHER_COMMANDS.map(([label, pick]): Found => ({ key: label, label, pick })),
  ];
  const places = links.flatMap(({ connection, value: view }, index) => {
    const { machine } = connection;
    const place = (id: string, label: string, detail: string, adapter: string, path: string): Found => ({
      key: machine + id,
      label,
      detail,
      mark: (
        <On connection={connection}>
          <AgentMark adapter={adapter} decorative />
        </On>
      ),
      pick: () => navigate(path, { machine }),
    });
    const all = [
      ...(titled[index]?.data ?? []),
      ...(shares[index]?.value.listed ?? []),
      ...Object.values(view.sessions),
    ];
    const sessions = [...new Map(all.map((one) => [one.sessionId, one])).values()]
      .filter(({ sessionId }) => !view.tasks.some(({ taskId }) => taskId === sessionId))
      .toSorted((a, b) => b.lastModified - a.lastModified);
    return [
      ...view.tasks.map(({ taskId, title, project, state, adapter }) =>
        place(taskId, title, joinFacts("Task", project.name, STATE_WORDS[state]), adapter, taskPath(taskId)),
      ),
      ...sessions.map(({ sessionId, title, project, branch, state, adapter }) => {
        const detail = joinFacts(project.name, branch, state === "waiting" && "Needs you");
        return place(sessionId, title, detail, adapter, chatPath(sessionId));
      }),
    ];
  });
  return (
    <Finder
      title="Go to"
      placeholder="A command, a session or a task"
      items={[...commands, ...places]}
      ofText={(q) => ({
        key: "search",
        label: `Search all conversations for “${q}”`,
        pick: () => navigate(`/${formatFilter({ q })}`),
      })}
      onText={setPart}
      onClose={() => isPaletteOpen.set(false)}
    />
  );
}
