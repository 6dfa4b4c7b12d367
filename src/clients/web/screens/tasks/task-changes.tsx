import type { ReactNode } from "react";
import type { Task } from "../../../../protocol/task.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChangeList } from "../changes/change-list.tsx";
import type { Picked } from "../changes/line-view.tsx";
import { useChanges } from "../changes/use-changes.ts";

interface Props {
  task: Task;
  picked: Picked | undefined;
  onPick: (picked: Picked | undefined) => void;
}

/** All that the task has done since it left its base, committed or not. */
export function TaskChanges({ task: { sessionId, diffBase }, picked, onPick }: Props): ReactNode {
  const { data: changes, error } = useChanges(sessionId, diffBase);
  if (error) return <Callout>{error.message}</Callout>;
  if (!changes?.total) return <p className="task-text muted">{changes ? "Nothing has changed." : "Asking git…"}</p>;
  const { files, total } = changes;
  return (
    <div className="task-changes">
      <ChangeList sessionId={sessionId} base={diffBase} files={files} picked={picked} onPick={onPick} />
      {total > files.length && (
        <p className="change-note">
          These are the first {files.length} of {total} files.
        </p>
      )}
    </div>
  );
}
