import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { useLink } from "../../connection/hooks.ts";
import { useSession } from "../../connection/queries.ts";
import { isRefusal } from "../../lib/failures.ts";
import { chatPath, taskPath } from "../../lib/routes.ts";
import { Icon } from "../../ui/icon.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { TaskLabels, TaskStateTag } from "../tasks/task-row.tsx";

/** Leads from a worker to its task, from a reviewer to what it reviews, from a fork to its original, and after a move. */
export function OriginBar({ session }: { session: Session }): ReactNode {
  const { sessionId, reviewOf, forkedFrom, movedTo } = session;
  const task = useLink((view) => view.tasks.find((one) => one.sessionId === sessionId));
  if (reviewOf) return <Reviewed sessionId={reviewOf} />;
  if (movedTo) return <MovedOn sessionId={movedTo} />;
  if (forkedFrom) return <Original {...forkedFrom} />;
  if (!task) return null;
  return (
    <RouteLink className="row origin-bar" to={taskPath(task.taskId)}>
      <span className="origin-name clip">Its task</span>
      <TaskLabels task={task} />
      <TaskStateTag task={task} />
      <Icon name="chevron" size={14} />
    </RouteLink>
  );
}

function Reviewed({ sessionId }: { sessionId: string }): ReactNode {
  const title = useSession(sessionId).data?.title;
  return (
    <RouteLink className="row origin-bar" to={chatPath(sessionId)}>
      <span className="origin-name clip">Read-only review of {title ?? "another session"}</span>
      <Icon name="chevron" size={14} />
    </RouteLink>
  );
}

function MovedOn({ sessionId }: { sessionId: string }): ReactNode {
  return (
    <RouteLink className="row origin-bar" to={chatPath(sessionId)}>
      <span className="origin-name clip">This session was moved. Open the new one</span>
      <Icon name="chevron" size={14} />
    </RouteLink>
  );
}

/** Finds the original by its conversation, since its session may have gone on to another one. */
function Original({ sessionId, conversationId, title }: NonNullable<Session["forkedFrom"]>): ReactNode {
  const { data: original, error } = useSession(conversationId ?? sessionId);
  if (isRefusal(error)) return <p className="row origin-bar">Forked from {title}, which is gone</p>;
  return (
    <RouteLink className="row origin-bar" to={chatPath(original?.sessionId ?? conversationId ?? sessionId)}>
      <span className="origin-name clip">Forked from {original?.title ?? title}</span>
      <Icon name="chevron" size={14} />
    </RouteLink>
  );
}
