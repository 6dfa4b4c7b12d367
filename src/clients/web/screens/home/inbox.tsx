import type { ReactNode } from "react";
import type { OpenRequest } from "../../../../protocol/request.ts";
import { useLink } from "../../connection/hooks.ts";
import { joinFacts } from "../../lib/format.ts";
import { chatPath } from "../../lib/routes.ts";
import { On, useMachineLabel } from "../../machines/each.tsx";
import type { From } from "../../machines/each.tsx";
import { RequestCard } from "../../requests/request-card.tsx";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { UnattendedLabel } from "../tasks/task-row.tsx";

export function Inbox({ requests }: { requests: From<OpenRequest>[] }): ReactNode {
  if (requests.length === 0) return null;
  return (
    <section className="inbox" aria-label="Needs you">
      <h2 className="section-title">Needs you · {requests.length}</h2>
      {requests.map(({ connection, value: request }) => (
        <On key={connection.machine + request.id} connection={connection}>
          <RequestCard request={request} origin={<Origin sessionId={request.sessionId} />} />
        </On>
      ))}
    </section>
  );
}

function Origin({ sessionId }: { sessionId: string }): ReactNode {
  const session = useLink((view) => view.sessions[sessionId]);
  const machine = useMachineLabel();
  if (!session) return null;
  return (
    <RouteLink className="row inbox-origin" to={chatPath(sessionId)}>
      <AgentMark adapter={session.adapter} />
      <span className="row-text">
        <span className="session-title clip">{session.title}</span>
        <span className="row-detail clip">{joinFacts(machine, session.project.name, session.branch)}</span>
      </span>
      <UnattendedLabel sessionId={sessionId} />
      <Icon name="chevron" size={16} />
    </RouteLink>
  );
}
