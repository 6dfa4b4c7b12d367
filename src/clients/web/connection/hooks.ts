import { createContext, use, useCallback, useSyncExternalStore } from "react";
import type { LinkView } from "../../api/link.ts";
import type { Connection } from "./connection.ts";

export const ConnectionContext = createContext<Connection | null>(null);

export function useConnection(): Connection {
  const connection = use(ConnectionContext);
  if (!connection) throw new Error("useConnection needs a ConnectionContext above it");
  return connection;
}

/** `select` must return a part of the view or a primitive, never a new object. */
export function useLink<T>(select: (view: LinkView) => T): T {
  const { link } = useConnection();
  const subscribe = useCallback((listener: () => void) => link.subscribe(listener), [link]);
  return useSyncExternalStore(subscribe, () => select(link.view));
}

export function useOffline(): boolean {
  return useLink((view) => view.status === "offline");
}
