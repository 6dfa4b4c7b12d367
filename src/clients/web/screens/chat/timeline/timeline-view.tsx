import "./timeline.css";
import { useMemo, useState } from "react";
import type { ReactNode } from "react";
import type { TextItem } from "../../../../../protocol/item.ts";
import { AT_START, placeReviews } from "../../../../../protocol/review-marks.ts";
import type { Session } from "../../../../../protocol/session.ts";
import { useConnection, useLink, useOffline } from "../../../connection/hooks.ts";
import { TurnTime } from "../../../connection/turn-time.tsx";
import { useStore } from "../../../lib/store.ts";
import { ReviewMark } from "../../../reviews/review-mark.tsx";
import { useReviews } from "../../../reviews/use-reviews.ts";
import { ReplyScope } from "../../../ui/markdown.tsx";
import { Loading, Placeholder, Spinner } from "../../../ui/placeholder.tsx";
import type { EndedTurn } from "../turns/placing.ts";
import { TimelineContext } from "./context.ts";
import type { FollowEnd } from "./follow-end.ts";
import { heldCalls } from "./held-calls.ts";
import { ItemList } from "./item-list.tsx";
import { PendingList } from "./pending-list.tsx";
import { pendingMessages } from "./pending.ts";
import { useUnread } from "./unread.tsx";

interface Props {
  session: Session;
  follow: FollowEnd;
  onOpenTurn: (ended: EndedTurn) => void;
  onOpenPrompt: ((prompt: TextItem) => void) | undefined;
}

export function TimelineView({ session, follow, onOpenTurn, onOpenPrompt }: Props): ReactNode {
  const { sessionId, cwd } = session;
  const { timeline, prepended } = useStore(follow.reading.stretch);
  const unread = useUnread(session, follow, timeline);
  const newest = useLink((view) => view.timelines[sessionId])?.items ?? [];
  const known = useLink((view) => view.messages);
  const local = useStore(useConnection().outbox.messages);
  const offline = useOffline();
  const requests = useLink((view) => view.requests).filter((request) => request.sessionId === sessionId);
  const pending = pendingMessages(sessionId, known, local, newest);
  const reviews = useReviews(sessionId);
  const marks = timeline && reviews.length > 0 ? placeReviews(timeline, reviews) : undefined;
  const [memory] = useState(() => new Map<string, unknown>());
  const hitId = follow.hit?.itemId;
  const isSaved = session.state === "saved";
  const scope = useMemo(() => ({ sessionId, cwd, isSaved, hitId, memory }), [sessionId, cwd, isSaved, hitId, memory]);

  return (
    <div
      ref={follow.follower.attach}
      className="scroller timeline"
      role="log"
      aria-label="Conversation"
      aria-busy={session.state === "busy"}
      // A screen reader should not announce rows that only appear through scrolling.
      aria-live={follow.farFromEnd ? "off" : "polite"}
      tabIndex={0}
    >
      {!timeline && (
        <Loading label={offline ? "The conversation loads once you are back online." : "Loading the conversation…"} />
      )}
      {timeline && timeline.items.length + pending.length === 0 && <NothingYet session={session} />}
      {timeline && (
        <TimelineContext value={scope}>
          <ReplyScope value={sessionId}>
            <ItemList
              timeline={timeline}
              prepended={prepended}
              follow={follow}
              unread={unread}
              held={heldCalls(newest, requests)}
              marks={marks}
              isBusy={session.state === "busy"}
              onOpenTurn={onOpenTurn}
              onOpenPrompt={onOpenPrompt}
            />
          </ReplyScope>
        </TimelineContext>
      )}
      <div className="timeline-foot">
        {timeline?.items.length === 0 &&
          marks?.get(AT_START)?.map((review) => <ReviewMark key={review.sessionId} review={review} />)}
        {timeline?.unknown && (
          <p className="notice verbatim">
            Some records are not shown, because CodeTap does not know their type ({timeline.unknown.join(", ")}).
          </p>
        )}
        {!timeline?.after && (
          <>
            <Activity session={session} />
            <PendingList messages={pending} />
          </>
        )}
      </div>
    </div>
  );
}

function NothingYet({ session: { state, sessionId, byHand, hasTerminal, missing } }: { session: Session }): ReactNode {
  if (missing === "file") {
    return (
      <Placeholder title="This conversation is gone">
        The agent's file for this conversation was deleted. Agents clear out old conversations, so export those you want
        to keep.
      </Placeholder>
    );
  }
  if (state === "saved") return <Placeholder title="Nothing was said here">Resume the session to begin.</Placeholder>;
  if (state !== "idle") return null;
  if (byHand)
    return <Placeholder title="Nothing said yet">You started this agent by hand, in its own terminal.</Placeholder>;
  if (hasTerminal === false) return <Placeholder title="Ready when you are">Send a message below.</Placeholder>;
  return (
    <Placeholder title="Ready when you are">
      Send a message below, or take over at your desk with <code>codetap attach {sessionId.slice(0, 8)}</code>
    </Placeholder>
  );
}

function Activity({ session: { state, step, trouble, turnStarted } }: { session: Session }): ReactNode {
  if (state !== "busy" && state !== "starting") return null;
  const doing = trouble ? "Waiting for the model" : (step ?? "Working");
  return (
    <p className="activity">
      <Spinner />
      <span className="clip">{state === "starting" ? "Starting the agent" : doing}</span>
      {turnStarted !== undefined && <TurnTime since={turnStarted} />}
    </p>
  );
}
