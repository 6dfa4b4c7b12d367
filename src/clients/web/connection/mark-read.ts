import { useEffect } from "react";
import { shownUpTo } from "../../../protocol/news.ts";
import type { Session } from "../../../protocol/session.ts";
import { useAttention } from "./attention.ts";
import { useConnection } from "./hooks.ts";

/** Tells the session's machine that its turns are seen, while they are on the screen and someone is before it. */
export function useMarkRead(session: Session | undefined, isShown: boolean): void {
  const { api } = useConnection();
  const isSeen = useAttention() === "present" && isShown;
  const [sessionId, upTo] = session?.unread && isSeen ? [session.sessionId, shownUpTo(session)] : [];
  useEffect(() => {
    // If this fails, it stays unread until the link is back.
    if (sessionId) api.markRead(sessionId, upTo).catch(() => undefined);
  }, [api, sessionId, upTo]);
}
