import type { Session } from "../../../../protocol/session.ts";
import type { SessionList } from "./session-list.ts";

/** Combines the lists of the front and of the joined machines that are online. Only the front's list is waited for. */
export function combineLists(front: SessionList, others: SessionList[]): SessionList {
  const lists = [front, ...others];
  const unfinished = lists.filter(({ listing }) => listing?.cursor);
  return {
    listing: front.listing && {
      ...front.listing,
      total: lists.reduce((sum, { listing }) => sum + Number(listing?.total ?? 0), 0),
      cursor: unfinished[0]?.listing?.cursor ?? null,
      indexing: lists.some(({ listing, error }) => listing?.indexing ?? !error),
    },
    progress: front.progress,
    error: front.error,
    loadingMore: lists.some(({ loadingMore }) => loadingMore),
    loadMore: () => unfinished.forEach(({ loadMore }) => loadMore()),
    reload: () => lists.forEach(({ reload }) => reload()),
  };
}

/**
 * A saved session is shown only once the other machines have listed all newer ones, so that new pages only add rows
 * below.
 */
export function isDue(session: Session, others: SessionList[]): boolean {
  const mayHaveNewer = ({ listing }: SessionList): boolean =>
    Boolean(listing?.cursor) && (listing?.sessions.at(-1)?.lastModified ?? 0) > session.lastModified;
  return session.state !== "saved" || !others.some(mayHaveNewer);
}
