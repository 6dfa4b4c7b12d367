import { useState } from "react";
import type { ReactNode } from "react";
import { useJustChanged } from "../../../lib/tap-guard.ts";
import { EditSheet } from "./edit-sheet.tsx";
import { PendingMessage } from "./pending-message.tsx";
import type { Pending } from "./pending.ts";

export function PendingList({ messages }: { messages: Pending[] }): ReactNode {
  // Held here, so that an edit is not lost when its message goes out in the meantime.
  const [editing, setEditing] = useState<Pending>();
  // A message can go out by itself, and the next one takes its place.
  const guarded = useJustChanged(messages.map(({ id }) => id).join());
  return (
    <>
      {messages.map((message) => (
        <PendingMessage key={message.id} message={message} guarded={guarded} onEdit={() => setEditing(message)} />
      ))}
      {editing && <EditSheet message={editing} onClose={() => setEditing(undefined)} />}
    </>
  );
}
