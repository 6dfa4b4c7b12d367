import { useState } from "react";
import type { ReactNode } from "react";
import { describeLanding } from "../../../../protocol/spec-text.ts";
import type { Spec, SpecLanding } from "../../../../protocol/spec.ts";
import { useConnection, useLink } from "../../connection/hooks.ts";
import { chatPath } from "../../lib/routes.ts";
import { CriteriaList } from "../../ui/criteria.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { Age } from "../../ui/time.tsx";
import { TaskGroup } from "../tasks/task-row.tsx";

/** The tasks that a spec has now, and what those that landed had proved. */
export function SpecTasks({ spec }: { spec: Spec }): ReactNode {
  const connection = useConnection();
  const { id, projectPath = spec.root, landings = [] } = spec;
  const tasks = useLink((view) => view.tasks).filter((task) => task.specId === id && task.project.path === projectPath);
  return (
    <>
      <TaskGroup title="Tasks" tasks={tasks.map((value) => ({ connection, value }))} />
      {landings.length > 0 && (
        <section aria-label="Landed">
          <h2 className="section-title">Landed · {landings.length}</h2>
          <ul className="rows">
            {landings.map((landing) => (
              <LandingRow key={landing.taskId} landing={landing} />
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

function LandingRow({ landing }: { landing: SpecLanding }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { taskId, title, at, criteria } = landing;
  return (
    <li>
      <button type="button" className="row" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <span className="row-text">
          <span className="clip">{title}</span>
          <span className="row-detail">{describeLanding(landing)}</span>
        </span>
        <span className="row-detail">
          <Age at={at} />
        </span>
      </button>
      {isOpen && (
        <Sheet title={title} onClose={() => setOpen(false)}>
          <p className="spec-note">It landed on {new Date(at).toLocaleString()}.</p>
          {criteria.length > 0 && <CriteriaList criteria={criteria} />}
          {/* A task's session has the same id, and stays when the task is removed. */}
          <RouteLink className="button" to={chatPath(taskId)}>
            Open the conversation
          </RouteLink>
        </Sheet>
      )}
    </li>
  );
}
