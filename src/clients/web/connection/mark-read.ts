import { useEffect, useState } from "react";
import { shownUpTo } from "../../../protocol/news.ts";
import type { Session } from "../../../protocol/session.ts";
import { useConnection, useLink } from "./hooks.ts";

/** A window can stay open all night with nobody before it. */
const IDLE_MS = 60_000;
const INPUTS = ["pointerdown", "pointermove", "keydown", "wheel"];

/** `away`: the page is hidden, or shows old data. `idle`: nobody has touched it for a while. */
export type Attention = "present" | "idle" | "away";

export function useAttention(): Attention {
  const isOnline = useLink((view) => view.status === "online");
  const [attention, setAttention] = useState<Attention>(document.hidden ? "away" : "present");
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    function notice(): void {
      clearTimeout(timer);
      setAttention(document.hidden ? "away" : "present");
      if (!document.hidden) timer = setTimeout(() => setAttention("idle"), IDLE_MS);
    }
    notice();
    const listening = new AbortController();
    for (const type of [...INPUTS, "visibilitychange"])
      document.addEventListener(type, notice, { signal: listening.signal, passive: true, capture: true });
    return () => {
      clearTimeout(timer);
      listening.abort();
    };
  }, []);
  return isOnline ? attention : "away";
}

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
