import "./home.css";
import { type ReactNode, useEffect } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { joinFacts } from "../../lib/format.ts";
import { navigate } from "../../lib/router.ts";
import { mingle, On } from "../../machines/each.tsx";
import type { From } from "../../machines/each.tsx";
import { MachinesAway } from "../../machines/parts.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Logo } from "../../ui/logo.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { BarButton } from "../../ui/top-bar.tsx";
import { TaskGroup } from "../tasks/task-row.tsx";
import { NearLimits } from "../usage/near-limits.tsx";
import { combineLists, isDue } from "./combine.ts";
import { DaemonWarning } from "./daemon-warning.tsx";
import { FilterBar } from "./filter-bar.tsx";
import { isFlat } from "./filter.ts";
import type { Filter } from "./filter.ts";
import { groupByProject, useByProject } from "./grouping.ts";
import { Inbox } from "./inbox.tsx";
import { Indexing } from "./indexing.tsx";
import { ListEnd, ShareFailed } from "./list-end.tsx";
import { useListKeys } from "./list-keys.ts";
import { MarkAllRead } from "./mark-all-read.tsx";
import { RunsRow } from "./runs-row.tsx";
import { useSearch } from "./search.ts";
import { workingSince } from "./session-groups.ts";
import type { SessionList } from "./session-list.ts";
import { SessionRow } from "./session-row.tsx";
import { useShares } from "./share.ts";
import type { Share } from "./share.ts";
import { UnreadableFiles } from "./unreadable-files.tsx";

let lastScrollTop = 0;

function restoreScroll(scroller: HTMLElement | null): void {
  scroller?.scrollTo({ top: lastScrollTop });
}

/** `openSessionId` is the session shown beside it, which has its requests there. */
export function Home({ openSessionId }: { openSessionId?: string }): ReactNode {
  const { text, setText, filter, narrow } = useSearch();
  const keys = useListKeys(text, filter.q);

  return (
    <div className="home" onKeyDown={keys.onKeyDown}>
      <header className="home-head">
        <h1>
          <Logo size={32} />
        </h1>
        <input
          className="field"
          type="search"
          aria-label="Search sessions"
          placeholder="Search sessions"
          enterKeyHint="search"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <BarButton icon="usage" label="Usage" onClick={() => navigate("/usage")} />
        <BarButton icon="settings" label="Settings" onClick={() => navigate("/settings")} />
      </header>
      <Lists filter={filter} narrow={narrow} openSessionId={openSessionId} onListed={keys.onListed} />
      <footer className="bottom-bar">
        <RouteLink className="button" to="/specs">
          Specs
        </RouteLink>
        <RouteLink className="button" to="/tasks">
          Tasks
        </RouteLink>
        <RouteLink className="button primary home-new" to="/new">
          <Icon name="plus" size={18} />
          New session
        </RouteLink>
      </footer>
    </div>
  );
}

function Lists(props: {
  filter: Filter;
  narrow: (change: Filter) => void;
  openSessionId: string | undefined;
  /** Given while something waits for the list of this filter. */
  onListed: (() => void) | undefined;
}): ReactNode {
  const { filter, narrow, openSessionId, onListed } = props;
  const byProject = useByProject()[0] && !filter.project;
  const all = useShares(filter, openSessionId);
  const front = all[0]!.value.list;
  const beside = (own: SessionList): SessionList[] =>
    all.flatMap(({ value: { list, offline } }) => (offline || list === own ? [] : list));
  const list = combineLists(front, beside(front));
  const newest = (pick: (share: Share) => Session[]): From<Session>[] => mingle(all, pick, (one) => -one.lastModified);
  const due = (group: "listed" | "recent"): From<Session>[] =>
    newest((share) => share[group].filter((session) => isDue(session, beside(share.list))));

  const requests = mingle(
    all,
    (share) => share.requests,
    ({ since }) => since,
  );
  const tasks = mingle(
    all,
    (share) => share.tasks,
    ({ since }) => since,
  );
  const working = mingle(all, (share) => share.working, workingSince);
  const [listed, pinned, recent] = [due("listed"), newest((share) => share.pinned), due("recent")];
  const [unread, runs] = [newest((share) => share.unread), newest((share) => share.runs)];
  const unseen = unread.filter(({ value }) => value.unread);
  const runCount = all.reduce((sum, { value }) => sum + (value.list.listing?.runs?.total ?? 0), 0);
  const flat = isFlat(filter);
  const grouped = [requests, tasks, unread, working, pinned, runs, recent];
  const empty = (flat ? listed : grouped.flat()).length === 0;
  const isListed = list.listing !== undefined;
  useEffect(() => {
    if (isListed) onListed?.();
  }, [isListed, onListed]);

  return (
    <>
      <div
        ref={restoreScroll}
        className="scroller home-list"
        onScroll={(event) => (lastScrollTop = event.currentTarget.scrollTop)}
      >
        <FilterBar filter={filter} narrow={narrow} />
        {front.listing?.indexing === false && <DaemonWarning />}
        <MachinesAway />
        <NearLimits />
        {flat ? (
          <Group
            title={filter.q ? "Results" : filter.runs ? "Scripted runs" : "Archived"}
            count={list.listing?.total}
            sessions={listed}
            openSessionId={openSessionId}
          />
        ) : (
          <>
            <Inbox requests={requests} openSessionId={openSessionId} />
            <TaskGroup title="Tasks for you" tasks={tasks} className="inbox" openId={openSessionId} />
          </>
        )}
        {!flat && byProject && (
          <>
            {groupByProject([...unread, ...working, ...pinned, ...recent]).map(({ project, sessions }) => (
              <Group key={project.path} title={project.name} sessions={sessions} openSessionId={openSessionId} />
            ))}
            <RunsRow runs={runs} total={runCount} onOpen={() => narrow({ runs: true })} />
          </>
        )}
        {!flat && !byProject && (
          <>
            <Group title="New" count={unseen.length || undefined} sessions={unread} openSessionId={openSessionId}>
              <MarkAllRead sessions={unseen} />
            </Group>
            <Group title="Working" sessions={working} openSessionId={openSessionId} />
            <Group title="Pinned" sessions={pinned} openSessionId={openSessionId} />
            <RunsRow runs={runs} total={runCount} onOpen={() => narrow({ runs: true })} />
            <Group title="Recent" sessions={recent} openSessionId={openSessionId} />
          </>
        )}
        {all.slice(1).map(({ connection, value }) => (
          <On key={connection.machine} connection={connection}>
            <ShareFailed share={value} />
          </On>
        ))}
        <ListEnd list={list} filter={filter} empty={empty} />
        {front.listing?.indexing === false && <UnreadableFiles />}
      </div>
      {list.progress && <Indexing progress={list.progress} />}
    </>
  );
}

function Group(props: {
  title: string;
  count?: number;
  sessions: From<Session>[];
  openSessionId: string | undefined;
  /** Stands beside the title. */
  children?: ReactNode;
}): ReactNode {
  if (props.sessions.length === 0) return null;
  return (
    <section className="home-group" aria-label={props.title}>
      <h2 className="section-title">{joinFacts(props.title, props.count?.toLocaleString())}</h2>
      {props.children}
      <ul className="rows">
        {props.sessions.map(({ connection, value: session }) => (
          <On key={connection.machine + session.sessionId} connection={connection}>
            <SessionRow session={session} open={session.sessionId === props.openSessionId} />
          </On>
        ))}
      </ul>
    </section>
  );
}
