import type { ReactNode } from "react";
import { useLink } from "../connection/hooks.ts";
import { mingle, On, useEachLink } from "../machines/each.tsx";
import { SessionRow } from "../screens/home/session-row.tsx";
import { useShares } from "../screens/home/share.ts";
import { TaskGroup } from "../screens/tasks/task-row.tsx";
import { LimitList } from "../screens/usage/limit-list.tsx";
import { isPaletteOpen, PALETTE_KEY } from "../shortcuts.ts";
import { BarButton, TopBar } from "../ui/top-bar.tsx";
import "../screens/usage/usage.css";

const EVERYTHING = {};

/** What the middle shows while no session is open. */
export function Overview(): ReactNode {
  const tasks = mingle(
    useEachLink("tasks"),
    (view) => view.tasks.filter(({ state }) => state !== "landed"),
    ({ createdAt }) => -createdAt,
  );
  const news = mingle(
    useShares(EVERYTHING, undefined),
    (share) => share.unread,
    ({ lastModified }) => -lastModified,
  );
  const limits = useLink((view) => view.limits)?.filter(({ windows, reached }) => windows.length > 0 || reached) ?? [];

  return (
    <>
      <TopBar title="Overview" parent="/">
        <BarButton icon="search" label="Go to" onClick={() => isPaletteOpen.set(true)} />
      </TopBar>
      <div className="scroller overview" tabIndex={0}>
        <TaskGroup title="Open tasks" tasks={tasks} />
        {limits.length > 0 && <LimitList limits={limits} />}
        <section aria-label="Since you left">
          <h2 className="section-title">Since you left</h2>
          <ul className="rows">
            {news.map(({ connection, value: session }) => (
              <On key={connection.machine + session.sessionId} connection={connection}>
                <SessionRow session={session} open={false} />
              </On>
            ))}
            {news.length === 0 && <li className="overview-none">Nothing is new. Pick a session, or start one.</li>}
          </ul>
        </section>
        <p className="overview-keys">
          <span>
            <kbd>{PALETTE_KEY}</kbd> Go to anything
          </span>
          <span>
            <kbd>w</kbd> Next session that needs you
          </span>
          <span>
            <kbd>n</kbd> New
          </span>
          <span>
            <kbd>?</kbd> All keys
          </span>
        </p>
      </div>
    </>
  );
}
