import "./tasks.css";
import type { ReactNode } from "react";
import { useLink } from "../../connection/hooks.ts";
import { newTaskPath } from "../../lib/routes.ts";
import { mingle, useEachLink } from "../../machines/each.tsx";
import { MachinesAway } from "../../machines/parts.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Loading, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { TASK_GROUPS } from "./task-groups.ts";
import { TaskGroup } from "./task-row.tsx";

/** The tasks of every machine, by their state. */
export function Board(): ReactNode {
  return (
    <>
      <TopBar title="Tasks" parent="/" />
      <div className="scroller task-page">
        <MachinesAway />
        <Groups />
      </div>
      <footer className="bottom-bar task-bar">
        <RouteLink className="button primary" to={newTaskPath()}>
          <Icon name="plus" size={18} />
          New task
        </RouteLink>
      </footer>
    </>
  );
}

function Groups(): ReactNode {
  const tasks = mingle(
    useEachLink("tasks"),
    (view) => view.tasks,
    ({ createdAt }) => -createdAt,
  );
  const isConnecting = useLink((view) => view.status === "connecting");
  if (tasks.length > 0) {
    return TASK_GROUPS.map(({ title, states }) => (
      <TaskGroup key={title} title={title} tasks={tasks.filter(({ value }) => states.includes(value.state))} />
    ));
  }
  if (isConnecting) return <Loading label="Loading the tasks…" />;
  return (
    <Placeholder title="No tasks yet">
      A task is an agent that works on its own branch, in its own worktree. CodeTap checks its result, and you land it.
    </Placeholder>
  );
}
