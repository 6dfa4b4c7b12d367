import { QueryClient } from "@tanstack/react-query";
import type { Query } from "@tanstack/react-query";

/** The link tells when an answer on one of these topics is out of date. */
type Followed =
  | "sessions"
  | "session"
  | "reviews"
  | "task"
  | "files"
  | "trim"
  | "turns"
  | "restores"
  | "pull-requests"
  | "race"
  | "servers"
  | "usage";
type OfMachine =
  | "daemon"
  | "adapters"
  | "adapter-checks"
  | "accounts"
  | "devices"
  | "push"
  | "prompts"
  | "history"
  | "titled"
  | "agent-sessions"
  | "models";
type OfProject =
  | "projects"
  | "folders"
  | "specs"
  | "spec"
  | "spec-files"
  | "attachment"
  | "task-choices"
  | "unsaved"
  | "wins";
type OfChat =
  | "worktrees"
  | "choices"
  | "file-names"
  | "picture"
  | "steps"
  | "trim-job"
  | "restore-plan"
  | "move-plan"
  | "shell"
  | "preview"
  | "named-file";

/** A topic and the arguments of its call. In the cache, the machine's id goes before it. */
export type Key = readonly [topic: Followed | OfMachine | OfProject | OfChat, ...args: unknown[]];

/** An old answer on these topics would read as a present fact, so it is not kept for the user's return. */
const DROPPED_WHEN_OUTDATED = new Set<unknown>(["session", "reviews", "task", "files"] satisfies Followed[]);

export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      // An error shows at once, with its fix, and everything is asked again when the link comes back.
      retry: false,
      // A machine on the local network answers even when the browser believes that it is offline.
      networkMode: "always",
      refetchOnWindowFocus: false,
    },
  },
});

/** Asks again for what is on screen and starts with `key`, or for all of the machine's. */
export function outdate(machine: string, key: Key | readonly [] = []): void {
  const queryKey = [machine, ...key];
  const isDropped = (query: Query): boolean =>
    query.getObserversCount() === 0 && DROPPED_WHEN_OUTDATED.has(query.queryKey[1]);
  cache.removeQueries({ queryKey, predicate: isDropped });
  // Invalidating alone would accept a first answer that set out before the change.
  void cache.cancelQueries({ queryKey });
  void cache.invalidateQueries({ queryKey });
}
