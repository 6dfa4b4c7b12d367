import type { ReactNode } from "react";
import type { Hit } from "../../../../protocol/history.ts";
import { endedTurn, gistOf, verdictOf } from "../../../../protocol/news.ts";
import type { Session } from "../../../../protocol/session.ts";
import { hasFailed } from "../../../../protocol/turn-text.ts";
import type { LimitWait, Turn } from "../../../../protocol/turn.ts";
import { useConnection, useLink, useOffline } from "../../connection/hooks.ts";
import { TurnTime } from "../../connection/turn-time.tsx";
import { crashed } from "../../lib/exit.ts";
import { countOf, joinFacts } from "../../lib/format.ts";
import { hitPath } from "../../lib/routes.ts";
import { useStore } from "../../lib/store.ts";
import { useMachineLabel } from "../../machines/each.tsx";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { DiffStat } from "../../ui/code.tsx";
import { Spinner } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { Age } from "../../ui/time.tsx";
import { UnattendedLabel } from "../tasks/task-row.tsx";

export function SessionRow({ session, open }: { session: Session; open: boolean }): ReactNode {
  const { sessionId, turnStarted, hit, unread } = session;
  const turn = endedTurn(session);
  const machine = useMachineLabel();
  const offline = useOffline();
  return (
    <li data-offline={offline || undefined} data-unread={unread || undefined}>
      <RouteLink
        className="row session-row"
        data-id={sessionId}
        to={hitPath(sessionId, hit)}
        aria-current={open ? "page" : undefined}
      >
        <AgentMark adapter={session.adapter} />
        <span className="row-text">
          <span className="session-line">
            <span className="session-title clip">{session.title}</span>
            <span className="row-detail">
              {unread && <span className="unread-dot" role="img" aria-label="Unread" />}
              {turnStarted === undefined ? <Age at={session.lastModified} /> : <TurnTime since={turnStarted} />}
            </span>
          </span>
          <span className="session-line row-detail">
            <span className="clip">{joinFacts(machine, session.account, session.project.name, session.branch)}</span>
            <UnattendedLabel sessionId={sessionId} />
            <Tag session={session} />
          </span>
          {hit?.itemId ? <Snippet hit={hit} /> : turn && <Gist turn={turn} wait={session.limitWait} />}
          <Step session={session} />
        </span>
      </RouteLink>
    </li>
  );
}

/** Shows a search hit without bold and code marks, since a snippet cannot be rendered as Markdown. */
function Snippet({ hit }: { hit: Hit }): ReactNode {
  return (
    <span className="session-snippet">
      {hit.snippet.map(({ text, match }, index) =>
        match ? <mark key={index}>{text}</mark> : text.replace(/\*\*|`+/g, ""),
      )}
    </span>
  );
}

/** The session's most important state, as one tag. */
function Tag({ session }: { session: Session }): ReactNode {
  const { sessionId, state, exit, missing, archived, unread } = session;
  const turn = endedTurn(session);
  const verdict = turn && verdictOf(turn);
  const isAsked = useLink((view) => view.requests.some((request) => request.sessionId === sessionId));
  const local = useStore(useConnection().outbox.messages);
  const known = useLink((view) => view.messages);
  const messages = [...known, ...local].filter((message) => message.sessionId === sessionId);
  const states = messages.map((message) => message.state);
  const queued = messages.filter(({ sendAt }) => sendAt === undefined).length;

  if (states.some((other) => other === "failed" || other === "unconfirmed" || other === "refused")) {
    return <span className="session-tag session-bad">Not delivered</span>;
  }
  if (state === "waiting" || (state === "saved" && isAsked))
    return <span className="session-tag session-warn">Needs you</span>;
  if (crashed({ exit })) return <span className="session-tag session-bad">Ended unexpectedly</span>;
  if (verdict?.tone === "bad") return <span className="session-tag session-bad">{verdict.label}</span>;
  if (queued > 0) return <span className="session-tag">{queued} queued</span>;
  if (messages.length > 0) return <span className="session-tag">{messages.length} scheduled</span>;
  if (session.landed && missing === "folder") return <span className="session-tag session-good">Landed</span>;
  if (missing) return <span className="session-tag">{missing === "file" ? "File gone" : "Folder gone"}</span>;
  if (archived) return <span className="session-tag">Archived</span>;
  if (verdict)
    return <span className={unread ? `session-tag session-${verdict.tone}` : "session-tag"}>{verdict.label}</span>;
  return state === "idle" && <span className="session-tag">Idle</span>;
}

function Gist({ turn, wait }: { turn: Turn; wait: LimitWait | undefined }): ReactNode {
  const { said, asked } = gistOf(turn, wait);
  const { changes } = turn;
  return (
    <>
      <span className="session-line session-gist">
        <span className={hasFailed(turn) && !wait ? "clip session-bad" : "clip"}>{said}</span>
        {changes && changes.files > 0 && (
          <span className="row-detail">
            {countOf(changes.files, "file")} <DiffStat tool={changes} />
          </span>
        )}
      </span>
      {asked && <span className="session-snippet session-question">{asked}</span>}
    </>
  );
}

function Step({ session: { state, step, trouble } }: { session: Session }): ReactNode {
  if (state !== "busy" && state !== "starting") return null;
  return (
    <span className={trouble ? "session-step session-warn" : "session-step"}>
      <Spinner />
      <span className="clip">{trouble ?? step ?? (state === "starting" ? "Starting" : "Working")}</span>
    </span>
  );
}
