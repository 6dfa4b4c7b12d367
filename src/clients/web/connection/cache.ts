import { QueryClient } from "@tanstack/react-query";
import type { Query } from "@tanstack/react-query";

/** Events from the daemon say when data on these topics is out of date. */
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

/** Old data on these topics would look current, so it is dropped when no screen shows it. */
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

/** Fetches again the visible queries whose keys start with `key`. With no key, it does so for the whole machine. */
export function outdate(machine: string, key: Key | readonly [] = []): void {
  const queryKey = [machine, ...key];
  const isDropped = (query: Query): boolean =>
    query.getObserversCount() === 0 && DROPPED_WHEN_OUTDATED.has(query.queryKey[1]);
  cache.removeQueries({ queryKey, predicate: isDropped });
  // Cancel first: invalidating alone would accept a reply that was requested before the change.
  void cache.cancelQueries({ queryKey });
  void cache.invalidateQueries({ queryKey });
}
