import "../changes/changes.css";
import "./tasks.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { withAccount } from "../../../../protocol/account-text.ts";
import { specPath } from "../../../../protocol/spec-text.ts";
import { workFolderOf } from "../../../../protocol/task-text.ts";
import type { Task } from "../../../../protocol/task.ts";
import { useAdapter } from "../../connection/adapters.ts";
import { useLink } from "../../connection/hooks.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { joinFacts } from "../../lib/format.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath, racePath } from "../../lib/routes.ts";
import { RequestCard } from "../../requests/request-card.tsx";
import { ReviewMark } from "../../reviews/review-mark.tsx";
import { useReviews } from "../../reviews/use-reviews.ts";
import { TaskPullRequest } from "../../shipping/pull-request.tsx";
import { Callout } from "../../ui/callout.tsx";
import { CriteriaList } from "../../ui/criteria.tsx";
import { Markdown, ReplyScope } from "../../ui/markdown.tsx";
import { Loading, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { CommentsBar } from "../changes/comments-bar.tsx";
import type { Picked } from "../changes/line-view.tsx";
import { QuoteBar } from "../changes/quote-bar.tsx";
import { DevServerCard } from "../preview/dev-server.tsx";
import { ServerBar } from "../preview/server-bar.tsx";
import { TaskActions, TaskSheets } from "./task-actions.tsx";
import type { TaskSheet } from "./task-actions.tsx";
import { TaskChanges } from "./task-changes.tsx";
import { TaskStatus } from "./task-status.tsx";

export function TaskScreen({ taskId }: { taskId: string }): ReactNode {
  const task = useLink((view) => view.tasks.find((one) => one.taskId === taskId));
  const isConnecting = useLink((view) => view.status === "connecting");
  if (task) return <OpenTask task={task} />;
  const board = (
    <RouteLink className="button" to="/tasks" replace>
      See all tasks
    </RouteLink>
  );
  return (
    <>
      <TopBar title="Task" parent="/tasks" />
      {isConnecting ? (
        <Loading label="Opening the task…" />
      ) : (
        <Placeholder title="No such task" action={board}>
          It may have been removed. Its conversation is still among your sessions.
        </Placeholder>
      )}
    </>
  );
}

function OpenTask({ task }: { task: Task }): ReactNode {
  const { taskId, sessionId, state, worktree } = task;
  const agentName = useAdapter(task.adapter)?.displayName;
  const { data: detail, error } = useApiQuery(["task", taskId], (api) => api.tasks.get(taskId));
  const reviews = useReviews(sessionId);
  const [request, ...behind] = useLink((view) => view.requests).filter((one) => one.sessionId === sessionId);
  const [picked, setPicked] = useState<Picked>();
  const [sheet, setSheet] = useState<TaskSheet>();
  const reply = (title: string): ReactNode =>
    detail?.report && (
      <Part title={title}>
        <div className="task-text">
          <ReplyScope value={sessionId}>
            <Markdown text={detail.report} />
          </ReplyScope>
        </div>
      </Part>
    );

  return (
    <>
      <TopBar
        title={task.title}
        subtitle={joinFacts(agentName && withAccount(agentName, task.account), task.project.name, task.branch)}
        parent="/tasks"
      >
        <BarButton icon="chat" label="Chat" onClick={() => navigate(chatPath(sessionId))} />
        <BarButton icon="more" label="More" onClick={() => setSheet("menu")} />
      </TopBar>
      <div className="scroller task-page" tabIndex={0}>
        <TaskStatus task={task} />
        <Callout>{error?.message}</Callout>
        {task.raceId && !task.isCleared && (
          <RouteLink className="button task-race" to={racePath(task.raceId)}>
            Compare with the others of its race
          </RouteLink>
        )}
        <ServerBar sessionId={sessionId} className="rows task-servers" />
        {task.hasDev && state !== "landed" && (
          <Part title="Dev server">
            <DevServerCard taskId={taskId} />
          </Part>
        )}
        {detail?.announcement && (
          <p className="change-note verbatim" role="note">
            {detail.announcement}
          </p>
        )}
        {task.pullRequest && (
          <Part title="Pull request">
            <TaskPullRequest taskId={taskId} url={task.pullRequest.url} />
          </Part>
        )}
        {detail?.setUp?.result && detail.setUp.result.outcome !== "passed" && (
          <Part title="Set-up">
            <CriteriaList criteria={[detail.setUp]} />
          </Part>
        )}
        {detail && detail.criteria.length > 0 && (
          <Part title="Criteria">
            <CriteriaList
              criteria={detail.criteria}
              running={state === "checking" || (task.landing === true && task.step !== undefined)}
            />
          </Part>
        )}
        {task.kind === "scout" && reply("Report")}
        {reviews.length > 0 && (
          <Part title="Reviews">
            {reviews.map((review) => (
              <ReviewMark key={review.sessionId} review={review} />
            ))}
          </Part>
        )}
        {(task.kind === "ship" || Boolean(task.changed?.files)) && !task.isCleared && (
          <Part title={`Changes against ${task.base}`}>
            <TaskChanges task={task} withheld={detail?.withheld ?? []} picked={picked} onPick={setPicked} />
          </Part>
        )}
        {task.kind === "ship" && reply("The worker's last reply")}
        {detail && (
          <Part title="Brief">
            {detail.brief && <p className="task-text verbatim">{detail.brief}</p>}
            {task.specId && (
              <RouteLink className="button quiet" to={specPath(task.project.path, task.specId)}>
                Open the spec {task.specId}
              </RouteLink>
            )}
          </Part>
        )}
      </div>
      <CommentsBar sessionId={sessionId} />
      {request && (
        <div className="task-dock">
          <RequestCard key={request.id} request={request} behind={behind.length} />
        </div>
      )}
      {picked ? (
        <QuoteBar
          session={{ sessionId, cwd: workFolderOf(task) }}
          root={worktree}
          picked={picked}
          onDone={() => setPicked(undefined)}
        />
      ) : (
        !request && <TaskActions task={task} onOpen={setSheet} />
      )}
      <TaskSheets task={task} sheet={sheet} onOpen={setSheet} />
    </>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="task-part" aria-label={title}>
      <h2 className="section-title clip">{title}</h2>
      {children}
    </section>
  );
}
