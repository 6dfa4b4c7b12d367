import type { ReactNode } from "react";
import type { Task } from "../../../../protocol/task.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChangeList } from "../changes/change-list.tsx";
import type { Picked } from "../changes/line-view.tsx";
import { useChanges } from "../changes/use-changes.ts";
import { NameList } from "./name-list.tsx";

interface Props {
  task: Task;
  /** The files that do not land. */
  withheld: string[];
  picked: Picked | undefined;
  onPick: (picked: Picked | undefined) => void;
}

/** All that the task has done since it left its base, committed or not. */
export function TaskChanges({ task: { sessionId, diffBase }, withheld, picked, onPick }: Props): ReactNode {
  const { data: changes, error } = useChanges(sessionId, { base: diffBase });
  if (error) return <Callout>{error.message}</Callout>;
  if (!changes) return <p className="task-text muted">Asking git…</p>;
  const files = changes.files.filter(({ path }) => !withheld.includes(path));
  const leftOut = changes.files.map(({ path }) => path).filter((path) => withheld.includes(path));
  const total = changes.total - leftOut.length;
  return (
    <div className="task-changes">
      {total === 0 ? (
        <p className="task-text muted">Nothing has changed.</p>
      ) : (
        <ChangeList
          sessionId={sessionId}
          comparison={{ base: diffBase }}
          files={files}
          picked={picked}
          onPick={onPick}
        />
      )}
      {leftOut.length > 0 && (
        <div className="task-text">
          <p className="row-detail">The set-up or a check made these, so they do not land:</p>
          <NameList names={leftOut} />
        </div>
      )}
      {total > files.length && (
        <p className="change-note">
          These are the first {files.length} of {total} files.
        </p>
      )}
    </div>
  );
}
