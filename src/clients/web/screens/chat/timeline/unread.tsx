import { useCallback, useLayoutEffect, useRef, useState } from "react";
import type { ReactNode } from "react";
import type { Timeline } from "../../../../../protocol/item.ts";
import { shownUpTo } from "../../../../../protocol/news.ts";
import type { Session } from "../../../../../protocol/session.ts";
import { useAttention } from "../../../connection/attention.ts";
import { useMarkRead } from "../../../connection/mark-read.ts";
import { showToast } from "../../../ui/toast.tsx";
import type { FollowEnd } from "./follow-end.ts";

/** The turns that ended with nobody watching. They stay marked after they have been read. */
interface Missed {
  since: number;
  upTo: number;
  /** The view should scroll to these turns, since the reader is not looking at another part. */
  leads: boolean;
}

/** The line above the first unread item, and that item's index; -1 if it is not at hand. */
export interface UnreadMark {
  index: number;
  line: ReactNode;
}

/** Opens a chat at its first unread turn, and marks it as read. */
export function useUnread(session: Session, follow: FollowEnd, timeline: Timeline | undefined): UnreadMark {
  const { reading, follower, farFromEnd } = follow;
  const missed = useMissed(session, follow);
  const index = missed && timeline ? firstMissed(timeline, missed) : -1;
  const isFurtherBack = index === 0 && Boolean(timeline?.before);
  const led = useRef<{ toPage?: Missed; toLine?: Missed }>({});

  useLayoutEffect(() => {
    if (!missed?.leads || !isFurtherBack || Object.values(led.current).includes(missed)) return;
    led.current.toPage = missed;
    reading
      .open(missed.since)
      .catch(() => showToast("The unread turns did not load. This is the end of the conversation."));
  }, [reading, missed, isFurtherBack]);

  const arrive = useCallback(
    (line: HTMLElement | null) => {
      if (!line || !missed?.leads || led.current.toLine === missed) return;
      led.current.toLine = missed;
      // Wait a moment: when the list first appears, its scroller is not attached yet.
      queueMicrotask(() => follower.seek(() => (line.isConnected ? line.getBoundingClientRect() : undefined), "start"));
    },
    [follower, missed],
  );

  const isLedThere = missed?.leads === true && missed.upTo === shownUpTo(session);
  useMarkRead(session, timeline !== undefined && (isLedThere || (!timeline.after && !farFromEnd)));

  const line = (
    <div ref={arrive} className="unread-mark" role="separator" aria-label="New since you left">
      New
    </div>
  );
  return { index: isFurtherBack ? -1 : index, line };
}

function useMissed(session: Session, { follower, hit }: FollowEnd): Missed | undefined {
  const { unreadSince: since, lastTurn } = session;
  const attention = useAttention();
  const [missed, setMissed] = useState<Missed>();
  /** When the first turn began that ran while this screen was in view. */
  const watchedFrom = useRef(Infinity);

  useLayoutEffect(() => {
    if (attention === "away") return void (watchedFrom.current = Infinity);
    if (lastTurn?.outcome === "running") watchedFrom.current = Math.min(watchedFrom.current, lastTurn.startedAt);
    if (since === undefined) return;
    // Someone may be watching without touching anything, and must not have the text pulled away.
    const wasOnScreen = since >= watchedFrom.current;
    const now = { since, upTo: shownUpTo({ lastTurn }), leads: !wasOnScreen && follower.following && !hit };
    if (!wasOnScreen || attention === "idle") setMissed((old) => (old?.since === since ? old : now));
  }, [attention, since, lastTurn, follower, hit]);

  return missed;
}

/** A prompt that was refused may have left no item. */
function firstMissed({ items }: Timeline, { since, upTo }: Missed): number {
  const index = items.findLastIndex(({ at }) => at !== undefined && at < since) + 1;
  return (items[index]?.at ?? Infinity) <= upTo ? index : -1;
}
