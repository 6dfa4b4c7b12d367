import { useState } from "react";
import type { ReactNode } from "react";
import type { OpenRequest } from "../../../../protocol/request.ts";
import { revealControls } from "../../../../protocol/text.ts";
import { useConnection, useLink } from "../../connection/hooks.ts";
import { joinFacts } from "../../lib/format.ts";
import { chatPath, onMachine } from "../../lib/routes.ts";
import { On, useMachineLabel } from "../../machines/each.tsx";
import type { From } from "../../machines/each.tsx";
import { RequestCard } from "../../requests/request-card.tsx";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { Elapsed } from "../../ui/time.tsx";
import { UnattendedLabel } from "../tasks/task-row.tsx";

/** The open requests. Beside an open session they are only rows, each of which leads to its chat. */
export function Inbox(props: { requests: From<OpenRequest>[]; openSessionId: string | undefined }): ReactNode {
  const { requests, openSessionId } = props;
  if (requests.length === 0) return null;
  return (
    <section className="inbox" aria-label="Needs you">
      <h2 className="section-title">Needs you · {requests.length}</h2>
      {requests.map(({ connection, value: request }, index) => (
        <On key={connection.machine + request.id} connection={connection}>
          {openSessionId === undefined ? (
            <Entry request={request} isFirst={index === 0} />
          ) : (
            <div className="inbox-entry rows">
              <RouteLink
                className="row session-row"
                data-id={request.sessionId}
                to={chatPath(request.sessionId)}
                aria-current={request.sessionId === openSessionId ? "page" : undefined}
              >
                <Summary request={request} />
              </RouteLink>
            </div>
          )}
        </On>
      ))}
    </section>
  );
}

/** A request that the user has begun to answer stays open, even when an older one arrives. */
function Entry({ request, isFirst }: { request: OpenRequest; isFirst: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const open = (): void => setIsOpen(true);
  return (
    <div className="inbox-entry" onInput={open}>
      {isFirst || isOpen ? (
        <RequestCard request={request} origin={<Origin sessionId={request.sessionId} />} />
      ) : (
        <Folded request={request} onOpen={open} />
      )}
    </div>
  );
}

function Folded({ request, onOpen }: { request: OpenRequest; onOpen: () => void }): ReactNode {
  const { sessionId } = request;
  const path = onMachine(useConnection().machine, chatPath(sessionId));
  return (
    <div className="rows">
      <button
        type="button"
        className="row session-row"
        data-id={sessionId}
        data-path={path}
        aria-expanded={false}
        onClick={onOpen}
      >
        <Summary request={request} />
      </button>
    </div>
  );
}

function Summary({ request: { sessionId, title, tool, questions, since } }: { request: OpenRequest }): ReactNode {
  const session = useLink((view) => view.sessions[sessionId]);
  const machine = useMachineLabel();
  return (
    <>
      {session && <AgentMark adapter={session.adapter} />}
      <span className="row-text">
        <span className="session-line">
          <span className="session-title clip">{session?.title}</span>
          <span className="row-detail">
            <Elapsed since={since} />
          </span>
        </span>
        <span className="row-detail clip">{joinFacts(machine, session?.project.name, session?.branch)}</span>
        <span className="session-gist session-warn clip">
          {revealControls(questions?.[0]?.text ?? joinFacts(title, tool?.summary))}
        </span>
      </span>
    </>
  );
}

function Origin({ sessionId }: { sessionId: string }): ReactNode {
  const session = useLink((view) => view.sessions[sessionId]);
  const machine = useMachineLabel();
  if (!session) return null;
  return (
    <RouteLink className="row inbox-origin" data-id={sessionId} to={chatPath(sessionId)}>
      <AgentMark adapter={session.adapter} />
      <span className="row-text">
        <span className="session-title clip">{session.title}</span>
        <span className="row-detail clip">
          {joinFacts(machine, session.account, session.project.name, session.branch)}
        </span>
      </span>
      <UnattendedLabel sessionId={sessionId} />
      <Icon name="chevron" size={16} />
    </RouteLink>
  );
}
