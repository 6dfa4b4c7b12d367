import type { UseQueryOptions, UseQueryResult } from "@tanstack/react-query";
import type { IndexProgress } from "../../../../protocol/history.ts";
import type { Session, SessionPage } from "../../../../protocol/session.ts";
import type { Api, SessionQuery } from "../../../api/api.ts";
import type { LinkView } from "../../../api/link.ts";
import { cache } from "../../connection/cache.ts";
import type { Connection } from "../../connection/connection.ts";
import { apiQuery } from "../../connection/queries.ts";
import { isFlat } from "./filter.ts";
import type { Filter } from "./filter.ts";

const PAGE_SIZE = 30;
export const RUNS_SUMMED_UP = 10;
const MOST_PER_CALL = 200;
const SEARCH_KEPT_MS = 30 * 60_000;
/** In case the index was finished just before the link came up. */
const INDEXING_POLL_MS = 5000;

export interface Listing extends SessionPage {
  pages: number;
  /** More than `pages` while older sessions load. It is kept here so that Home comes back as it was left. */
  wanted: number;
  /** The scripted runs that it leaves out: how many they are, and the newest. */
  runs?: Pick<SessionPage, "sessions" | "total">;
}

export interface SessionList {
  /** Undefined until there is one for this filter. */
  readonly listing: Listing | undefined;
  readonly progress: IndexProgress | undefined;
  readonly error: Error | null;
  readonly loadingMore: boolean;
  readonly loadMore: () => void;
  readonly reload: () => void;
}

/** The library has no infinite query for a varying number of machines, so one query holds all pages of one. */
export function listingQuery(connection: Connection, filter: Filter): UseQueryOptions<Listing> {
  const query: UseQueryOptions<Listing> = apiQuery(connection, ["sessions", filter], (api) =>
    loadListing(api, filter, cache.getQueryData<Listing>(query.queryKey)?.wanted ?? 1),
  );
  return {
    ...query,
    // The user may stay in a chat for long. Only the many lists that typing leaves behind expire.
    gcTime: filter.q ? SEARCH_KEPT_MS : Infinity,
    refetchInterval: ({ state }) => state.data?.indexing === true && INDEXING_POLL_MS,
  };
}

export function sessionList(
  connection: Connection,
  filter: Filter,
  { data: listing, error, refetch }: UseQueryResult<Listing>,
  history: LinkView["history"],
): SessionList {
  function loadMore(): void {
    const { queryKey } = listingQuery(connection, filter);
    cache.setQueryData<Listing>(queryKey, (old) => old && { ...old, wanted: old.pages + 1 });
    void refetch();
  }
  return {
    listing,
    progress: (history ?? listing)?.progress,
    error,
    loadingMore: listing !== undefined && listing.pages < listing.wanted && !error,
    loadMore,
    reload: () => void refetch(),
  };
}

/** Pinned and unread sessions are listed however old they are. */
async function loadListing(api: Api, filter: Filter, pages: number): Promise<Listing> {
  const query = { q: filter.q, cwd: filter.project, adapter: filter.agent, archived: filter.archived };
  const count = pages * PAGE_SIZE;
  if (isFlat(filter))
    return { ...(await loadFirst(api, { ...query, scripted: filter.runs }, count)), pages, wanted: pages };
  const unpinned = { ...query, pinned: false };
  const [pinned, unread, newest, runs] = await Promise.all([
    loadFirst(api, { ...query, pinned: true }, Infinity),
    loadFirst(api, { ...unpinned, scripted: false, unread: true }, MOST_PER_CALL),
    loadFirst(api, { ...unpinned, scripted: false }, count),
    loadFirst(api, { ...unpinned, scripted: true }, RUNS_SUMMED_UP),
  ]);
  // A joined machine with an older CodeTap ignores the filters that it does not know.
  const extra = [...pinned.sessions, ...unread.sessions.filter((session) => session.unread)];
  const paged = new Set(newest.sessions.map(({ sessionId }) => sessionId));
  const sessions = [...extra.filter(({ sessionId }) => !paged.has(sessionId)), ...newest.sessions];
  return { ...newest, sessions, runs: runs.sessions[0]?.scripted && runs, pages, wanted: pages };
}

/** Always loads from the first page, since sessions move between pages as they change. */
async function loadFirst(api: Api, query: SessionQuery, count: number): Promise<SessionPage> {
  const sessions: Session[] = [];
  let page: SessionPage | undefined;
  do {
    const limit = Math.min(MOST_PER_CALL, count - sessions.length);
    page = await api.sessions({ ...query, limit, cursor: page?.cursor ?? undefined });
    sessions.push(...page.sessions);
  } while (sessions.length < count && page.cursor !== null);
  return { ...page, sessions };
}
