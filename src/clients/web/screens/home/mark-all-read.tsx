import type { ReactNode } from "react";
import { messageOf } from "../../../../protocol/errors.ts";
import { shownUpTo } from "../../../../protocol/news.ts";
import type { Session } from "../../../../protocol/session.ts";
import type { From } from "../../machines/each.tsx";
import { showToast } from "../../ui/toast.tsx";

/** Marks only the turns that the rows have shown, so that a newer turn stays unread. */
export function MarkAllRead({ sessions }: { sessions: From<Session>[] }): ReactNode {
  function markAll(): void {
    const calls = sessions.map(({ connection, value }) => connection.api.markRead(value.sessionId, shownUpTo(value)));
    Promise.all(calls).catch((error: unknown) => showToast(messageOf(error)));
  }
  return (
    <button type="button" className="button quiet" disabled={sessions.length === 0} onClick={markAll}>
      Mark all read
    </button>
  );
}
