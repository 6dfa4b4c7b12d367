import type { ReactNode } from "react";
import type { Task } from "../../../../protocol/task.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { Sentence } from "../../ui/sentence.tsx";
import { NameList } from "./name-list.tsx";
import { describeChecks } from "./task-groups.ts";
import { TaskLabels, TaskStateTag, TaskStep } from "./task-row.tsx";

/** Where a task stands, why, and what kept it from landing. */
export function TaskStatus({ task }: { task: Task }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const { reason, returns, obstacle, state } = task;
  const checks = describeChecks(task);
  return (
    <section className="task-text task-status" aria-label="State">
      <p className="task-facts" role="status">
        <TaskStateTag task={task} />
        <TaskLabels task={task} />
        {checks && <span className="row-detail">Checks: {checks}</span>}
      </p>
      <TaskStep task={task} />
      {reason && (
        <p className="verbatim">
          <Sentence text={reason} />
        </p>
      )}
      {returns > 0 && (
        <p className="row-detail">
          Failed checks went back to the worker {returns === 1 ? "once" : `${returns} times`}.
        </p>
      )}
      {state === "landed" && <p className="verbatim">Merged into {task.base}.</p>}
      <Callout tone="warning">{obstacle?.text}</Callout>
      {obstacle && <NameList names={obstacle.files} />}
      <Callout>{action.error}</Callout>
      {obstacle?.kind === "conflict" && (
        <button
          type="button"
          className="button"
          disabled={action.running}
          onClick={() => action.run(() => api.tasks.resolve(task.taskId))}
        >
          Hand the conflict to the worker
        </button>
      )}
    </section>
  );
}
