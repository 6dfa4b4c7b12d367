import type { ReactNode } from "react";
import { hasNoChanges, workFolderOf } from "../../../../protocol/task-text.ts";
import type { Task } from "../../../../protocol/task.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { ReviewSheet } from "../../reviews/review-sheet.tsx";
import { Callout } from "../../ui/callout.tsx";
import { Facts } from "../../ui/facts.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { LandSheet } from "./land-sheet.tsx";
import { RemoveSheet } from "./remove-sheet.tsx";
import { canRetry, isActive } from "./task-groups.ts";

export type TaskSheet = "menu" | "review" | "land" | "remove";

interface Props {
  task: Task;
  onOpen: (sheet: TaskSheet | undefined) => void;
}

/** The buttons that fit the task's state. */
export function TaskActions({ task, onOpen }: Props): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const { taskId, state, kind } = task;
  const disabled = action.running || task.landing;
  const button = (label: string, onClick: () => void, look = ""): ReactNode => (
    <button type="button" className={`button ${look}`} disabled={disabled} onClick={onClick}>
      {label}
    </button>
  );
  const isOver = state === "landed" || (state === "ready" && kind === "scout") || hasNoChanges(task);
  return (
    <>
      <div className="task-error">
        <Callout>{action.error}</Callout>
      </div>
      <footer className="bottom-bar task-bar">
        {isActive(task) && button("Stop", () => action.run(() => api.tasks.stop(taskId)))}
        {!isActive(task) && state !== "landed" && !hasNoChanges(task) && button("Review…", () => onOpen("review"))}
        {canRetry(task) && button("Retry", () => action.run(() => api.tasks.retry(taskId)), "primary")}
        {state === "ready" && !isOver && button("Land…", () => onOpen("land"), "primary")}
        {isOver && button("Remove…", () => onOpen("remove"))}
      </footer>
    </>
  );
}

export function TaskSheets({ task, sheet, onOpen }: Props & { sheet: TaskSheet | undefined }): ReactNode {
  const close = (): void => onOpen(undefined);
  switch (sheet) {
    case "menu":
      return <TaskMenu task={task} onOpen={onOpen} />;
    case "review":
      return <ReviewSheet session={task} subject={task.kind === "scout" ? "reply" : "diff"} onClose={close} />;
    case "land":
      return <LandSheet task={task} onClose={close} />;
    case "remove":
      return <RemoveSheet task={task} onClose={close} />;
    case undefined:
      return null;
  }
}

function TaskMenu({ task, onOpen }: Props): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const { taskId, state } = task;
  const facts = {
    Title: task.title,
    Spec: task.specId,
    Model: task.model,
    Branch: task.branch,
    Base: task.base,
    Folder: workFolderOf(task),
  };
  const button = (label: string, onClick: () => void, look = ""): ReactNode => (
    <button type="button" className={`button ${look}`} disabled={action.running} onClick={onClick}>
      {label}
    </button>
  );
  const perform = (work: () => Promise<unknown>) => () => action.run(() => work().then(() => onOpen(undefined)));
  const isUnfinished = state === "failed" || state === "stopped";
  return (
    <Sheet title="Task" onClose={() => onOpen(undefined)}>
      <Facts facts={facts} />
      <Callout>{action.error}</Callout>
      {(isActive(task) || task.landing) &&
        button(
          "Stop the task",
          perform(() => api.tasks.stop(taskId)),
        )}
      {(isUnfinished || state === "ready" || state === "proposed") &&
        task.checks.total > 0 &&
        button(
          "Run the checks again",
          perform(() => api.tasks.check(taskId)),
        )}
      {state === "proposed" && button("Land again…", () => onOpen("land"))}
      {isUnfinished && task.kind === "ship" && button("Land anyway…", () => onOpen("land"))}
      {button("Remove the task…", () => onOpen("remove"), "danger")}
    </Sheet>
  );
}
