import { useEffect } from "react";
import { shownUpTo } from "../../../protocol/news.ts";
import type { Session } from "../../../protocol/session.ts";
import { useAttention } from "./attention.ts";
import { useConnection } from "./hooks.ts";

/** Marks a session's turns as read while they are on screen and the user is present. */
export function useMarkRead(session: Session | undefined, isShown: boolean): void {
  const { api } = useConnection();
  const isSeen = useAttention() === "present" && isShown;
  const [sessionId, upTo] = session?.unread && isSeen ? [session.sessionId, shownUpTo(session)] : [];
  useEffect(() => {
    // If this fails, it stays unread until the link is back.
    if (sessionId) api.markRead(sessionId, upTo).catch(() => undefined);
  }, [api, sessionId, upTo]);
}
