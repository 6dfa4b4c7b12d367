import type { ReactNode } from "react";
import { nameTime } from "../../../../../protocol/time-text.ts";
import type { Connection } from "../../../connection/connection.ts";
import { useConnection, useLink } from "../../../connection/hooks.ts";
import { useAction } from "../../../lib/action.ts";
import { joinFacts } from "../../../lib/format.ts";
import { Callout } from "../../../ui/callout.tsx";
import { useNow } from "../../../ui/time.tsx";
import { UploadList } from "../composer/upload-list.tsx";
import type { ShownUpload } from "../composer/upload-list.tsx";
import { hurryLabel } from "./pending.ts";
import type { Pending } from "./pending.ts";

interface Look {
  label: string;
  bad?: boolean;
  editable?: boolean;
  /** The labels of its buttons, where it has them. */
  drop?: string;
  send?: string;
}

const LOOKS: Partial<Record<Pending["state"], Look>> = {
  waiting: { label: "Not sent yet", editable: true, drop: "Cancel" },
  posted: { label: "Sending…" },
  refused: { label: "Not sent", bad: true, editable: true, drop: "Dismiss", send: "Send again" },
  queued: { label: "Queued", editable: true, drop: "Cancel" },
  sent: { label: "Sent" },
  unconfirmed: { label: "Unconfirmed", bad: true, drop: "Dismiss", send: "Send again" },
  failed: { label: "Failed", bad: true, drop: "Dismiss", send: "Send again" },
};

interface Props {
  message: Pending;
  /** No queued message is before it. */
  isFirst: boolean;
  /** A tap now was probably meant for the message that stood here before. */
  guarded: boolean;
  onEdit: () => void;
}

export function PendingMessage({ message, isFirst, guarded, onEdit }: Props): ReactNode {
  const connection = useConnection();
  const online = useLink((view) => view.status === "online");
  const session = useLink((view) => view.sessions[message.sessionId]);
  const request = useLink((view) => view.requests.find(({ sessionId }) => sessionId === message.sessionId));
  const action = useAction(`${message.state} ${message.reason}`);
  const look = LOOKS[message.state] ?? { label: message.state };
  const reason = message.heldBy === "phone" && !look.bad && !online ? "goes when back online" : message.reason;
  const isQueued = message.heldBy === "daemon" && message.state === "queued";
  const sendLabel = isQueued ? hurryLabel(message, isFirst, session, request) : look.send;
  const disabled = action.running || guarded;

  return (
    <article className="pending" aria-label="Pending message">
      {message.text && (
        <div className={look.bad ? "bubble bubble-bad verbatim" : "bubble verbatim"}>{message.text}</div>
      )}
      <UploadList<ShownUpload> uploads={message.uploads} />
      <p className={look.bad ? "pending-state pending-bad" : "pending-state"}>
        {message.heldBy === "daemon" && message.sendAt !== undefined ? (
          <Scheduled at={message.sendAt} />
        ) : (
          joinFacts(message.heldBy === "daemon" && message.held ? "Held" : look.label, reason)
        )}
      </p>
      <Callout>{action.error}</Callout>
      <div className="pending-actions">
        {look.editable && (
          <button type="button" className="button quiet" disabled={disabled} onClick={onEdit}>
            Edit
          </button>
        )}
        {look.drop && (
          <button
            type="button"
            className="button quiet"
            disabled={disabled}
            onClick={() => action.run(() => drop(connection, message))}
          >
            {look.drop}
          </button>
        )}
        {sendLabel && (
          <button
            type="button"
            className="button quiet"
            disabled={disabled}
            onClick={() => action.run(() => send(connection, message))}
          >
            {sendLabel}
          </button>
        )}
      </div>
    </article>
  );
}

function Scheduled({ at }: { at: number }): ReactNode {
  return joinFacts("Scheduled", `goes ${nameTime(at, useNow(60_000))}`);
}

async function drop({ api, outbox }: Connection, { heldBy, sessionId, id }: Pending): Promise<void> {
  if (heldBy === "phone") outbox.remove(id);
  else await api.cancelMessage(sessionId, id);
}

async function send({ api, outbox }: Connection, { heldBy, sessionId, id, text }: Pending): Promise<void> {
  if (heldBy === "phone") outbox.resend(id, text);
  else await api.sendNow(sessionId, id);
}
