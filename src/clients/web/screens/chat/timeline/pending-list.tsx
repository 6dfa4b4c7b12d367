import { useState } from "react";
import type { ReactNode } from "react";
import { useConnection, useLink } from "../../../connection/hooks.ts";
import { useAction } from "../../../lib/action.ts";
import { useJustChanged } from "../../../lib/tap-guard.ts";
import { Callout } from "../../../ui/callout.tsx";
import { EditSheet } from "./edit-sheet.tsx";
import { PendingMessage } from "./pending-message.tsx";
import type { Pending } from "./pending.ts";

export function PendingList({ messages }: { messages: Pending[] }): ReactNode {
  // The state is kept here, so that an edit is not lost if its message is sent meanwhile.
  const [editing, setEditing] = useState<Pending>();
  // A message can go out by itself, and the next one takes its place.
  const guarded = useJustChanged(messages.map(({ id }) => id).join());
  const first = messages.find(({ state }) => state === "queued");
  const held = messages.filter((message) => message.heldBy === "daemon" && message.held && !message.sendAt);
  return (
    <>
      {messages.map((message) => (
        <PendingMessage
          key={message.id}
          message={message}
          isFirst={message === first}
          guarded={guarded}
          onEdit={() => setEditing(message)}
        />
      ))}
      {held[0] && <Release sessionId={held[0].sessionId} count={held.length} guarded={guarded} />}
      {editing && (
        <EditSheet
          message={messages.find(({ id }) => id === editing.id) ?? editing}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}

/**
 * Sends the held messages. It is hidden while a request is open, so that the user sees a failed turn before going on.
 */
function Release({ sessionId, count, guarded }: { sessionId: string; count: number; guarded: boolean }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  if (useLink((view) => view.requests.some((request) => request.sessionId === sessionId))) return null;
  return (
    <div className="pending">
      <Callout>{action.error}</Callout>
      <button
        type="button"
        className="button primary"
        disabled={action.running || guarded}
        onClick={() => action.run(() => api.release(sessionId))}
      >
        {count === 1 ? "Send the held message" : `Send the ${count} held messages`}
      </button>
    </div>
  );
}
