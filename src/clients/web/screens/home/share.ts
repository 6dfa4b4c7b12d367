import { useQueries } from "@tanstack/react-query";
import { useState } from "react";
import type { OpenRequest } from "../../../../protocol/request.ts";
import type { Session } from "../../../../protocol/session.ts";
import type { Task } from "../../../../protocol/task.ts";
import type { LinkView } from "../../../api/link.ts";
import { useEachLink } from "../../machines/each.tsx";
import type { From } from "../../machines/each.tsx";
import { waitingForUser } from "../tasks/task-groups.ts";
import { inScope } from "./filter.ts";
import type { Filter } from "./filter.ts";
import { freshen, groupSessions } from "./session-groups.ts";
import type { Opened, SessionGroups } from "./session-groups.ts";
import { listingQuery, sessionList } from "./session-list.ts";
import type { SessionList } from "./session-list.ts";

/** One machine's part of Home. */
export interface Share extends SessionGroups {
  list: SessionList;
  listed: Session[];
  requests: OpenRequest[];
  /** The tasks that wait for the user. */
  tasks: Task[];
  offline: boolean;
}

/** The front's share is first. */
export function useShares(filter: Filter, openSessionId: string | undefined): From<Share>[] {
  const links = useEachLink("status", "history", "sessions", "messages", "requests", "tasks");
  const results = useQueries({ queries: links.map(({ connection }) => listingQuery(connection, filter)) });
  const [opened, setOpened] = useState<Opened>({});
  const shares = results.map((result, index) => {
    const { connection, value: view } = links[index]!;
    const list = sessionList(connection, filter, result, view.history);
    return { connection, value: shareOf(view, list, filter, opened) };
  });
  if (opened.sessionId !== openSessionId) {
    const found = shares.flatMap(({ value }) => value.unread).find(({ sessionId }) => sessionId === openSessionId);
    setOpened({ sessionId: openSessionId, newTurnId: found?.lastTurn?.id });
  }
  return shares;
}

function shareOf(
  view: Pick<LinkView, "status" | "sessions" | "messages" | "requests" | "tasks">,
  list: SessionList,
  filter: Filter,
  opened: Opened,
): Share {
  const { sessions: live, messages, requests: open } = view;
  const tasks = waitingForUser(view.tasks, open).filter((task) => inScope(task, filter));
  const requests = open.filter(({ sessionId }) => inScope(live[sessionId], filter));
  const listed = freshen(list.listing?.sessions ?? [], live);
  // The link also hears of saved sessions that are too old for the pages at hand.
  const current = Object.values(live).filter(
    (session) =>
      inScope(session, filter) &&
      (session.state !== "saved" ||
        session.unread ||
        session.limitWait !== undefined ||
        session.sessionId === opened.sessionId ||
        session.lastModified >= (listed.at(-1)?.lastModified ?? 0) ||
        messages.some(({ sessionId }) => sessionId === session.sessionId)),
  );
  const runs = freshen(list.listing?.runs?.sessions ?? [], live);
  const shownElsewhere = new Set([...requests, ...tasks].map(({ sessionId }) => sessionId));
  const groups = groupSessions([...listed, ...runs], current, shownElsewhere, opened);
  return { ...groups, list, listed, requests, tasks, offline: view.status === "offline" };
}
