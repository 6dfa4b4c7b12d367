import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { ReactNode } from "react";
import { Virtualizer } from "virtua";
import type { VirtualizerHandle } from "virtua";
import type { Item, TextItem, Timeline } from "../../../../../protocol/item.ts";
import { AT_START } from "../../../../../protocol/review-marks.ts";
import type { Review } from "../../../../../protocol/review.ts";
import { RestoreMark } from "../../../restores/restore-mark.tsx";
import { useRestores } from "../../../restores/use-restores.ts";
import { ReviewMark } from "../../../reviews/review-mark.tsx";
import { ClosingLine } from "../turns/closing-line.tsx";
import { placeRestores, placeTurns } from "../turns/placing.ts";
import type { EndedTurn } from "../turns/placing.ts";
import { useTurns } from "../turns/use-turns.ts";
import { useTimelineScope } from "./context.ts";
import type { FollowEnd } from "./follow-end.ts";
import { HitMark } from "./hit-mark.tsx";
import { ItemRow } from "./item-view.tsx";
import { More } from "./more.tsx";
import { RunRow } from "./run-row.tsx";
import { foldRuns } from "./runs.ts";
import type { UnreadMark } from "./unread.tsx";

/** The height of `.timeline-edge`. */
const EDGE_PX = 44;
const ROW_GUESS_PX = 80;
/** Drawing and measuring a row takes a few frames. */
const BUFFER_PX = 1000;
const LOAD_WITHIN_PX = 3000;

interface Props {
  timeline: Timeline;
  prepended: boolean | undefined;
  follow: FollowEnd;
  unread: UnreadMark;
  held: ReadonlySet<string>;
  /** The reviews that follow each item. */
  marks: ReadonlyMap<string, Review[]> | undefined;
  isBusy: boolean;
  onOpenTurn: (ended: EndedTurn) => void;
  onOpenPrompt: ((prompt: TextItem) => void) | undefined;
}

/** A conversation of one page is all in the document, for the browser's own search and for screen readers. */
const WHOLE_UP_TO = 50;

/** Only the rows near the view exist. More pages load as the reader nears either edge. */
export function ItemList({
  timeline,
  prepended,
  follow,
  unread,
  held,
  marks,
  isBusy,
  onOpenTurn,
  onOpenPrompt,
}: Props): ReactNode {
  const { reading, follower, hit } = follow;
  const { items, before, after } = timeline;
  const list = useRef<VirtualizerHandle>(null);
  const [hasEdge, setHasEdge] = useState(before !== null);
  if (before !== null && !hasEdge) setHasEdge(true);
  const hitIndex = hit ? items.findIndex(({ id }) => id === hit.itemId) : -1;
  const { sessionId } = useTimelineScope();
  const ends = placeTurns(timeline, useTurns(sessionId));
  const restoresAt = placeRestores(timeline, useRestores(sessionId));
  const whole = !hasEdge && items.length <= WHOLE_UP_TO;

  function loadNearEdges(): void {
    if (!list.current) return;
    const { scrollOffset, scrollSize, viewportSize } = list.current;
    const paging = reading.paging.get();
    // On iOS the list puts off moving the scroll position, and shifts its first row up instead.
    const above = scrollOffset - list.current.getItemOffset(0);
    if (above < LOAD_WITHIN_PX && !paging.before) void reading.extend("before");
    if (scrollSize - scrollOffset - viewportSize < LOAD_WITHIN_PX && !paging.after) void reading.extend("after");
  }

  const marksAt = (place: string): ReactNode =>
    marks?.get(place)?.map((review) => <ReviewMark key={review.sessionId} review={review} />);

  /**
   * The turn that ends at this item. If CodeTap did not see the turn, a reply before a prompt or a notice counts as
   * its end.
   */
  function endAt(index: number): EndedTurn | undefined {
    const [item, next] = [items[index], items[index + 1]];
    const isLast = next ? next.kind === "user" || (next.kind === "notice" && !ends.has(next.id)) : !isBusy;
    const isReply = item?.kind === "assistant" && !item.provisional;
    return ends.get(item?.id ?? "") ?? (isReply && isLast ? { reply: item } : undefined);
  }

  const standsOut = ({ id }: Item, index: number): boolean =>
    index === hitIndex || index === unread.index || [held, ends, restoresAt, marks].some((one) => one?.has(id));
  const rows = foldRuns(items, standsOut);
  const rowOf = (index: number): number => rows.findIndex(({ first }) => first === index);

  // After a move, the newest page can be too short to scroll, so the earlier one is loaded at once.
  const isShort = items.length < WHOLE_UP_TO && items[0]?.kind === "notice" && items[0].isDivider;
  useEffect(() => {
    if (isShort && before) void reading.extend("before");
  }, [reading, isShort, before]);

  useLayoutEffect(() => {
    follower.setEndless(after !== undefined);
    // The virtual list places a new page by a scroll position that may be a frame old, so correct it.
    follower.resized();
  }, [follower, items.length, after, hasEdge]);

  return (
    <>
      {before ? (
        <More reading={reading} direction="before" />
      ) : (
        hasEdge && <p className="timeline-edge row-detail">The conversation starts here</p>
      )}
      <Virtualizer
        ref={list}
        data={rows}
        shift={prepended}
        itemSize={ROW_GUESS_PX}
        bufferSize={BUFFER_PX}
        startMargin={hasEdge ? EDGE_PX : 0}
        keepMounted={whole ? [...rows.keys()] : [hitIndex, unread.index].map(rowOf).filter((index) => index >= 0)}
        onScroll={loadNearEdges}
        onResize={follower.resized}
      >
        {({ item, first: index, run }) => {
          if (run)
            return (
              <RunRow key={item.id} items={items} first={index} count={run} above={index === 0 && marksAt(AT_START)} />
            );
          const ended = endAt(index);
          const row = (
            <ItemRow
              key={item.id}
              items={items}
              index={index}
              held={held.has(item.id)}
              above={
                <>
                  {index === 0 && marksAt(AT_START)}
                  {index === unread.index && unread.line}
                </>
              }
              onOpenPrompt={onOpenPrompt}
            >
              {ended && (
                <div className="turn-end">
                  <ClosingLine turn={ended.turn} onOpen={() => onOpenTurn(ended)} />
                </div>
              )}
              {marksAt(item.id)}
              {restoresAt.get(item.id)?.map((one) => (
                <RestoreMark key={one.id} sessionId={sessionId} restore={one} />
              ))}
            </ItemRow>
          );
          if (!hit || index !== hitIndex) return row;
          return (
            <HitMark key={item.id} hit={hit} follower={follower}>
              {row}
            </HitMark>
          );
        }}
      </Virtualizer>
      {after && <More reading={reading} direction="after" />}
    </>
  );
}
