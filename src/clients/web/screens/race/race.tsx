import { type ReactNode, useState } from "react";
import { withAccount } from "../../../../protocol/account-text.ts";
import { RACE_ORDER } from "../../../../protocol/race-text.ts";
import type { Entrant } from "../../../../protocol/race.ts";
import { hasNoChanges } from "../../../../protocol/task-text.ts";
import { useAgentName } from "../../connection/adapters.ts";
import { useLink } from "../../connection/hooks.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { isRefusal } from "../../lib/failures.ts";
import { countOf, formatElapsed, formatTokens, joinFacts } from "../../lib/format.ts";
import { taskPath } from "../../lib/routes.ts";
import { RequestCard } from "../../requests/request-card.tsx";
import { ReviewMark } from "../../reviews/review-mark.tsx";
import { ReviewSheet } from "../../reviews/review-sheet.tsx";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { DiffStat } from "../../ui/code.tsx";
import { Icon } from "../../ui/icon.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { ServerBar } from "../preview/server-bar.tsx";
import { isActive } from "../tasks/task-groups.ts";
import { TaskStateTag, TaskStep } from "../tasks/task-row.tsx";
import { KeepSheet } from "./keep-sheet.tsx";
import "../tasks/tasks.css";
import "./race.css";

/** Tokens are counted a moment after a turn, and no event tells of that. */
const COUNT_AGAIN_MS = 5000;

/** The tasks of one race, side by side. */
export function RaceScreen({ raceId }: { raceId: string }): ReactNode {
  const { data, error, refetch } = useApiQuery(["race", raceId], (api) => api.tasks.compare(raceId), {
    refetchInterval: ({ state }) => !state.error && COUNT_AGAIN_MS,
  });
  const live = useLink((view) => view.tasks);
  const requests = useLink((view) => view.requests);
  const [sheet, setSheet] = useState<{ name: "keep" | "review"; taskId: string }>();
  const race = isRefusal(error) ? undefined : data;
  const entrants = (race?.tasks ?? []).flatMap((one) => {
    const now = live.find(({ taskId }) => taskId === one.taskId);
    const { brief, criteria, workMs, tokens, review } = one;
    return now ? { ...now, brief, criteria, workMs, tokens, review } : [];
  });
  const [request, ...behind] = requests.filter(({ sessionId }) => entrants.some(({ taskId }) => taskId === sessionId));
  const asker = entrants.find(({ taskId }) => taskId === request?.sessionId);
  const chosen = entrants.find(({ taskId }) => taskId === sheet?.taskId);
  const close = (): void => setSheet(undefined);

  return (
    <>
      <TopBar title={race?.title ?? "Race"} subtitle={joinFacts("Race", entrants[0]?.project.name)} parent="/tasks" />
      {race ? (
        <div className="scroller race">
          <p className="race-order">{RACE_ORDER}</p>
          <ol className="race-cards">
            {entrants.map((task) => (
              <Card key={task.taskId} task={task} onOpen={(name) => setSheet({ name, taskId: task.taskId })} />
            ))}
          </ol>
        </div>
      ) : (
        <NotLoaded loading="Opening the race…" failed="This race did not open" error={error} retry={refetch} />
      )}
      {request && asker && (
        <div className="task-dock">
          <h2 className="unseen">Needs you</h2>
          <RequestCard key={request.id} request={request} behind={behind.length} origin={<Worker task={asker} />} />
        </div>
      )}
      {chosen && sheet?.name === "review" && <ReviewSheet session={chosen} subject="diff" onClose={close} />}
      {chosen && sheet?.name === "keep" && (
        <KeepSheet task={chosen} others={entrants.filter((one) => one !== chosen)} onClose={close} />
      )}
    </>
  );
}

function Worker({ task: { adapter, account, model } }: { task: Entrant }): ReactNode {
  return (
    <span className="race-worker">
      <AgentMark adapter={adapter} decorative />
      <span className="row-text">
        <span className="session-title clip">{withAccount(useAgentName(adapter), account)}</span>
        <span className="row-detail clip">{model ?? "Its default model"}</span>
      </span>
    </span>
  );
}

function Card({ task, onOpen }: { task: Entrant; onOpen: (sheet: "keep" | "review") => void }): ReactNode {
  const { taskId, checks, changed, workMs, tokens, criteria, review, state } = task;
  const name = useAgentName(task.adapter);
  const hasWork = !isActive(task) && !hasNoChanges(task) && !task.isCleared;
  const why = task.obstacle?.text ?? task.reason;
  return (
    <li className="rows race-card" aria-label={joinFacts(name, task.model)}>
      <RouteLink className="row" to={taskPath(taskId)}>
        <Worker task={task} />
        <TaskStateTag task={task} />
        <Icon name="chevron" size={16} />
      </RouteLink>
      <dl className="race-figures">
        <Figure name="Checks">{checks.total > 0 ? `${checks.passed} of ${checks.total}` : "None"}</Figure>
        <Figure name={changed ? countOf(changed.files, "file") : "Diff"}>
          {changed?.added || changed?.removed ? <DiffStat tool={changed} /> : "–"}
        </Figure>
        <Figure name="Time">{formatElapsed(workMs)}</Figure>
        <Figure name="Tokens">{tokens === undefined ? "–" : formatTokens(tokens)}</Figure>
      </dl>
      {(criteria.length > 0 || why || task.step) && (
        <div className="race-criteria">
          {criteria.map(({ text, command, result }, index) => {
            const mark = !result ? "open" : result.outcome === "passed" ? "passed" : "failed";
            const said = { open: command ? "Not checked yet" : "For you to judge", passed: "Passed", failed: "Failed" }[
              mark
            ];
            return (
              <p key={index} className={`race-${mark}`} title={`${said}: ${text}`}>
                <span role="img" aria-label={said}>
                  <Icon name={({ open: "more", passed: "check", failed: "close" } as const)[mark]} size={14} />
                </span>
                <span className="clip">{text}</span>
              </p>
            );
          })}
          {why && <p className="row-detail clip">{why.replaceAll("`", "")}</p>}
          <TaskStep task={task} />
        </div>
      )}
      <ServerBar sessionId={taskId} className="race-servers" />
      {review && (
        <div className="race-review">
          <ReviewMark review={review} />
        </div>
      )}
      {hasWork && (
        <div className="race-actions">
          <button type="button" className="button" onClick={() => onOpen("review")}>
            Review…
          </button>
          <button
            type="button"
            className={state === "ready" ? "button primary" : "button"}
            onClick={() => onOpen("keep")}
          >
            Keep…
          </button>
        </div>
      )}
    </li>
  );
}

function Figure({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt className="row-detail">{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
