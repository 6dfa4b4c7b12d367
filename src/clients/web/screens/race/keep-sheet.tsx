import { type ReactNode, useState } from "react";
import type { Landed, Task } from "../../../../protocol/task.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { countOf, joinFacts } from "../../lib/format.ts";
import { navigate } from "../../lib/router.ts";
import { taskPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { showToast } from "../../ui/toast.tsx";
import { explainSilence, HowToLand } from "../tasks/land-sheet.tsx";
import { NameList } from "../tasks/name-list.tsx";
import { isActive } from "../tasks/task-groups.ts";
import { TaskStep } from "../tasks/task-row.tsx";

/** Lands one task of a race and removes the others. It deletes only the work that it has listed. */
export function KeepSheet({ task, others, onClose }: { task: Task; others: Task[]; onClose: () => void }): ReactNode {
  const { tasks } = useConnection().api;
  const adapters = useAdapters().data;
  const nameOf = ({ adapter, model }: Task): string =>
    joinFacts(adapters?.find(({ id }) => id === adapter)?.displayName ?? adapter, model);
  const [listed] = useState(others);
  const {
    data: work,
    error,
    refetch,
  } = useApiQuery(
    ["unsaved", task.taskId, "others"],
    () => Promise.all(others.map(async ({ taskId }) => ({ taskId, ...(await tasks.unsaved(taskId)) }))),
    PRESENT,
  );
  const [how, setHow] = useState<Landed["how"]>("merge");
  const [force] = useState(task.state === "failed" || task.state === "stopped");
  const [hasLanded] = useState(task.state === "landed" || task.state === "proposed");
  const action = useAction();

  async function keep(): Promise<void> {
    const seen = Object.fromEntries(work?.map(({ taskId, fingerprint }) => [taskId, fingerprint]) ?? []);
    try {
      const { left, stays } = await tasks.keep(task.taskId, { how, force, discard: true, seen }).catch(explainSilence);
      if (left.length > 0) throw new Error(left.map((one) => `${nameOf(one.task)}: ${one.reason}`).join("\n"));
      if (stays) showToast("The task landed, but its worktree was not removed. Choose Remove to see why.");
    } catch (refusal) {
      void refetch();
      throw refusal;
    }
    navigate(taskPath(task.taskId), { replace: true });
  }

  return (
    <Sheet title={`Keep the work of ${nameOf(task)}`} cancels onClose={onClose}>
      {!hasLanded && <HowToLand task={task} how={how} force={force} disabled={action.running} onChoose={setHow} />}
      {!work && (
        <NotLoaded
          loading="Listing the other tasks' work…"
          failed="The other tasks' work could not be listed"
          error={error}
          retry={refetch}
        />
      )}
      {work && work.length > 0 && (
        <Callout tone="warning">Once it has landed, the work below is deleted. The conversations stay.</Callout>
      )}
      {work?.map(({ taskId, commits, edited, untracked, ignored }) => {
        const other = listed.find((one) => one.taskId === taskId);
        const names = [...commits, ...edited, ...untracked, ...ignored];
        return (
          other && (
            <section key={taskId}>
              <h3 className="section-title">{joinFacts(nameOf(other), isActive(other) && "still at work")}</h3>
              {names.length > 0 ? <NameList names={names} /> : <p className="sheet-note">It has changed nothing.</p>}
            </section>
          )
        );
      })}
      <Callout>{action.error}</Callout>
      {action.running && <TaskStep task={task} />}
      <button
        type="button"
        className="button primary"
        disabled={!work || action.running}
        onClick={() => action.run(keep)}
      >
        {action.running
          ? "Landing…"
          : work?.length
            ? `Keep it, and remove ${countOf(work.length, "other")}`
            : "Keep it"}
      </button>
    </Sheet>
  );
}
