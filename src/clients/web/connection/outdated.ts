import type { Task } from "../../../protocol/task.ts";
import type { Link, LinkView } from "../../api/link.ts";
import { cache, outdate } from "./cache.ts";
import type { Key } from "./cache.ts";

/** These topics change in bursts. Each is fetched at once, but not twice within its gap. */
const GAP_MS: Partial<Record<Key[0], number>> = { sessions: 1000, files: 300, usage: 1000, servers: 1000, race: 500 };

/** Keeps a machine's part of the cache in step with its link, and drops it when the signal is aborted. */
export function keepCurrent(machine: string, link: Pick<Link, "view" | "subscribe">, signal: AbortSignal): void {
  const resting = new Map<string, { again: boolean }>();
  function outdateSoon(key: Key): void {
    const id = key.join();
    if (resting.has(id)) return void resting.set(id, { again: true });
    outdate(machine, key);
    resting.set(id, { again: false });
    setTimeout(() => {
      const again = resting.get(id)?.again;
      resting.delete(id);
      if (again) outdateSoon(key);
    }, GAP_MS[key[0]]);
  }

  let last = link.view;
  link.subscribe(() => {
    const before = last;
    last = link.view;
    // Going offline also fetches again, so that the last known reply replaces a call that hangs.
    if ((before.status === "offline") !== (last.status === "offline")) outdate(machine);
    else for (const key of outdatedBy(before, last)) outdateSoon(key);
  });
  signal.addEventListener("abort", () => cache.removeQueries({ queryKey: [machine] }));
}

function* outdatedBy(before: LinkView, now: LinkView): Generator<Key> {
  if (now.reviewed !== before.reviewed) yield* [["reviews"], ["race"]] satisfies Key[];
  if (now.recorded !== before.recorded) yield* [["turns"], ["restores"], ["files"]] satisfies Key[];
  if (now.proposed !== before.proposed) yield ["pull-requests"];
  if (now.limits !== before.limits) yield ["usage"];
  if (now.history !== before.history) {
    yield ["sessions"];
    if (!now.history?.progress || !before.history?.progress) yield ["session"];
  }
  if (now.sessions !== before.sessions) {
    for (const id of Object.keys({ ...before.sessions, ...now.sessions })) {
      const [was, is] = [before.sessions[id], now.sessions[id]];
      // The list must be fetched again when a session joins or leaves the link, or moves to another part of the list.
      if (!was || !is || was.pinned !== is.pinned || was.archived !== is.archived) yield ["sessions"];
      else if (was.scripted !== is.scripted) yield ["sessions"];
      if (was?.state !== is?.state) yield ["trim", id];
      if (was?.lastTurn?.endedAt !== is?.lastTurn?.endedAt) yield ["turns", id];
      if (was && is && was.conversationId !== is.conversationId) yield ["restores", id];
      if (was?.state !== is?.state || was?.step !== is?.step) yield ["files", id];
      if (was?.state !== is?.state) yield ["servers", id];
    }
  }
  if (now.tasks !== before.tasks) {
    for (const is of now.tasks) {
      const was = before.tasks.find(({ taskId }) => taskId === is.taskId);
      if (!was || progressOf(was) !== progressOf(is)) yield ["task", is.taskId];
      if (is.raceId && (!was || progressOf(was) !== progressOf(is))) yield ["race"];
      if (was?.state !== is.state || was.step?.text !== is.step?.text) yield ["files", is.sessionId];
    }
  }
}

/** A task's results and report change with these. */
function progressOf({ state, since, checks }: Task): string {
  return `${state} ${since} ${checks.passed} ${checks.failed}`;
}
