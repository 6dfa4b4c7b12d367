import "./shipping.css";
import { useState } from "react";
import type { ReactNode } from "react";
import type { PullRequest, PullRequestCheck, PullRequestSummary } from "../../../protocol/pull-request.ts";
import { describeProgress, nameState } from "../../../protocol/shipping-text.ts";
import { outdate } from "../connection/cache.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { joinFacts } from "../lib/format.ts";
import { randomId } from "../lib/id.ts";
import { toggled } from "../lib/lists.ts";
import { showEnd } from "../lib/scroll.ts";
import { Callout } from "../ui/callout.tsx";
import { Age } from "../ui/time.tsx";
import { showToast } from "../ui/toast.tsx";
import { usePullRequests } from "./queries.ts";

const ORDER: PullRequestCheck["state"][] = ["failed", "pending", "cancelled", "passed", "skipped"];
const CHECKS_SHOWN = 8;

export function PullRequestTag({ pullRequest }: { pullRequest: PullRequestSummary }): ReactNode {
  const look = pullRequest.state === "merged" ? "ship-tag ship-passed" : "ship-tag";
  return <span className={look}>{nameState(pullRequest)}</span>;
}

export function TaskPullRequest({ taskId, url }: { taskId: string; url: string }): ReactNode {
  const pullRequest = usePullRequests(taskId).find((one) => one.url === url);
  return pullRequest && <PullRequestView sessionId={taskId} pullRequest={pullRequest} />;
}

/** Comments are shown as the plain text that the agent would get, so Markdown can hide nothing in them. */
export function PullRequestView({
  sessionId,
  pullRequest,
}: {
  sessionId: string;
  pullRequest: PullRequest;
}): ReactNode {
  const { api, machine } = useConnection();
  const [ticked, setTicked] = useState<string[]>([]);
  const [messageId, setMessageId] = useState(randomId);
  const [showsAll, setShowsAll] = useState(false);
  const action = useAction();
  const { url, number, title, state, problem } = pullRequest;
  const isOpen = state === "open";
  const checks = isOpen ? pullRequest.checks.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state)) : [];
  const comments = isOpen ? pullRequest.comments : [];
  const sendable = [...checks.filter((check) => check.state === "failed"), ...comments].map(({ id }) => id);
  const items = ticked.filter((id) => sendable.includes(id));

  function choose(ids: string[]): void {
    setTicked(ids);
    setMessageId(randomId());
  }

  async function send(): Promise<void> {
    await api.pullRequests.send(sessionId, number, { items, id: messageId });
    choose([]);
    showToast("Sent to the agent");
  }

  async function refresh(): Promise<void> {
    await api.pullRequests.refresh(sessionId);
    outdate(machine, ["pull-requests", sessionId]);
  }

  const tick = (id: string, label: string): ReactNode => (
    <input
      type="checkbox"
      aria-label={label}
      checked={items.includes(id)}
      onChange={() => choose(toggled(items, id))}
    />
  );

  return (
    <div className="ship-form">
      <div className="rows">
        <a className="row" href={/^https?:\/\//.test(url) ? url : undefined} target="_blank" rel="noreferrer">
          <span className="row-text">
            <span className="ship-name ship-link verbatim">{title ?? url}</span>
            <span className="row-detail">{joinFacts(`#${number}`, ...describeProgress(pullRequest))}</span>
          </span>
          <PullRequestTag pullRequest={pullRequest} />
        </a>
      </div>
      <Callout tone="warning">{problem}</Callout>
      {checks.length > 0 && (
        <ul className="rows" aria-label="Checks">
          {checks.slice(0, showsAll ? undefined : CHECKS_SHOWN).map(({ id, name, state: how, log, isSent }) => (
            <li key={id}>
              <label className="row ship-item">
                <span className="row-text verbatim">{name}</span>
                <span className={`ship-tag ship-${how}`}>{isSent ? `${how}, sent` : how}</span>
                {how === "failed" && tick(id, `Send the check ${name}`)}
              </label>
              {log && (
                <pre ref={showEnd} className="code verbatim ship-log" tabIndex={0}>
                  {log}
                </pre>
              )}
            </li>
          ))}
        </ul>
      )}
      {!showsAll && checks.length > CHECKS_SHOWN && (
        <button type="button" className="button quiet" onClick={() => setShowsAll(true)}>
          Show all {checks.length} checks
        </button>
      )}
      {comments.length > 0 && (
        <ul className="rows" aria-label="Comments">
          {comments.map(({ id, author, place, text, at, isSent }) => (
            <li key={id}>
              <label className="row ship-item">
                <span className="row-text">
                  <span className="ship-name verbatim">{author}</span>
                  <span className="row-detail verbatim">
                    <Age at={at} />
                    {place && ` · ${place}`}
                  </span>
                </span>
                {isSent && <span className="ship-tag">sent</span>}
                {tick(id, `Send the comment of ${author}`)}
              </label>
              <p className="ship-comment verbatim">{text}</p>
            </li>
          ))}
        </ul>
      )}
      <Callout>{action.error}</Callout>
      {sendable.length > 0 && (
        <button
          type="button"
          className="button primary"
          disabled={items.length === 0 || action.running}
          onClick={() => action.run(send)}
        >
          {items.length > 0 ? `Send ${items.length} to the agent` : "Tick what the agent should get"}
        </button>
      )}
      {state !== "merged" && (
        <button type="button" className="button quiet" disabled={action.running} onClick={() => action.run(refresh)}>
          Ask GitHub now
        </button>
      )}
    </div>
  );
}
