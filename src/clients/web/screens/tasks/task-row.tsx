import "./task-row.css";
import type { ReactNode } from "react";
import { byRank } from "../../../../protocol/race-text.ts";
import { describeProgress, nameState } from "../../../../protocol/shipping-text.ts";
import { describeBehind, hasNoChanges } from "../../../../protocol/task-text.ts";
import type { Task } from "../../../../protocol/task.ts";
import { useLink, useOffline } from "../../connection/hooks.ts";
import { joinFacts } from "../../lib/format.ts";
import { racePath, taskPath } from "../../lib/routes.ts";
import { On, useMachineLabel } from "../../machines/each.tsx";
import type { From } from "../../machines/each.tsx";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { DiffStat } from "../../ui/code.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Spinner } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { Age, Elapsed } from "../../ui/time.tsx";
import { describeChecks, STATE_WORDS } from "./task-groups.ts";

const UNATTENDED = <span className="task-label task-unattended">Unattended</span>;

interface GroupProps {
  title: string;
  tasks: From<Task>[];
  className?: string;
  /** The task or race that is shown beside it. */
  openId?: string | undefined;
}

/** A titled list of tasks, hidden while it is empty. The tasks of one race share a row. */
export function TaskGroup({ title, tasks, className, openId }: GroupProps): ReactNode {
  if (tasks.length === 0) return null;
  return (
    <section className={className} aria-label={title}>
      <h2 className="section-title">
        {title} · {tasks.length}
      </h2>
      <ul className="rows">
        {tasks.map(({ connection, value: task }) => {
          const rivals = tasks.flatMap(({ value }) => (value.raceId && value.raceId === task.raceId ? value : []));
          if (rivals.length > 1 && rivals[0] !== task) return null;
          return (
            <On key={connection.machine + task.taskId} connection={connection}>
              {rivals.length > 1 && task.raceId ? (
                <RaceRow raceId={task.raceId} tasks={rivals} openId={openId} />
              ) : (
                <TaskRow task={task} isOpen={task.taskId === openId} />
              )}
            </On>
          );
        })}
      </ul>
    </section>
  );
}

function RaceRow({ raceId, tasks, openId }: { raceId: string; tasks: Task[]; openId: string | undefined }): ReactNode {
  const machine = useMachineLabel();
  const isOpen = raceId === openId || tasks.some(({ taskId }) => taskId === openId);
  return (
    <li data-offline={useOffline() || undefined}>
      <RouteLink
        className="row session-row"
        data-id={raceId}
        to={racePath(raceId)}
        aria-current={isOpen ? "page" : undefined}
      >
        <span className="race-mark">
          <Icon name="flag" size={16} />
        </span>
        <span className="row-text">
          <span className="session-line">
            <span className="session-title clip">{tasks[0]?.title}</span>
            <span className="row-detail">
              <Age at={Math.max(...tasks.map(({ since }) => since))} />
            </span>
          </span>
          <span className="row-detail clip">{joinFacts("Race", machine, tasks[0]?.project.name)}</span>
          <span className="task-facts">
            {tasks.toSorted(byRank).map((task) => (
              <span key={task.taskId} className="race-state">
                <AgentMark adapter={task.adapter} />
                <TaskStateTag task={task} />
              </span>
            ))}
          </span>
        </span>
      </RouteLink>
    </li>
  );
}

function TaskRow({ task, isOpen }: { task: Task; isOpen: boolean }): ReactNode {
  const machine = useMachineLabel();
  const offline = useOffline();
  const checks = describeChecks(task);
  const { pullRequest } = task;
  const progress =
    pullRequest &&
    joinFacts(`Pull request #${pullRequest.number}`, nameState(pullRequest), ...describeProgress(pullRequest));
  const why = task.obstacle?.text ?? task.reason ?? pullRequest?.problem ?? progress;
  return (
    <li data-offline={offline || undefined}>
      <RouteLink
        className="row session-row"
        data-id={task.taskId}
        to={taskPath(task.taskId)}
        aria-current={isOpen ? "page" : undefined}
      >
        <AgentMark adapter={task.adapter} />
        <span className="row-text">
          <span className="session-line">
            <span className="session-title clip">{task.title}</span>
            <span className="row-detail">
              <Age at={task.since} />
            </span>
          </span>
          <span className="session-line row-detail">
            <span className="clip">{joinFacts(machine, task.account, task.project.name, task.branch)}</span>
            <TaskStateTag task={task} />
          </span>
          <span className="task-facts row-detail">
            <TaskLabels task={task} />
            {checks && <span>Checks: {checks}</span>}
            {task.changed && <DiffStat tool={task.changed} />}
          </span>
          {why && <span className="row-detail clip">{why.replaceAll("`", "")}</span>}
          <TaskStep task={task} />
        </span>
      </RouteLink>
    </li>
  );
}

export function TaskStateTag({ task }: { task: Task }): ReactNode {
  const { state, landing } = task;
  if (hasNoChanges(task)) return <span className="session-tag">No changes</span>;
  return <span className={`session-tag task-${state}`}>{landing ? "Landing" : STATE_WORDS[state]}</span>;
}

export function TaskLabels({ task }: { task: Task }): ReactNode {
  return (
    <>
      {task.unattended && UNATTENDED}
      {task.raceId && <span className="task-label">Race</span>}
      {task.kind === "scout" && <span className="task-label">Scout</span>}
      {Boolean(task.behind) && <span className="row-detail">{describeBehind(task)}</span>}
    </>
  );
}

/** Marks the session of an unattended task on screens that do not show the task. */
export function UnattendedLabel({ sessionId }: { sessionId: string }): ReactNode {
  return useLink((view) => view.tasks.some((task) => task.sessionId === sessionId && task.unattended)) && UNATTENDED;
}

/** Shows the task's current step with its running time, so that a long silent command does not look stuck. */
export function TaskStep({ task: { step } }: { task: Task }): ReactNode {
  if (!step) return null;
  return (
    <span className="session-step task-step">
      <Spinner />
      <span className="clip">{step.text}</span>
      {step.since !== undefined && <Elapsed since={step.since} />}
    </span>
  );
}
