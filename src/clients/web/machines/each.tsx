import { useCallback, useMemo, useRef, useSyncExternalStore } from "react";
import type { ReactNode } from "react";
import type { LinkView } from "../../api/link.ts";
import type { Connection } from "../connection/connection.ts";
import { ConnectionContext, useConnection, useOffline } from "../connection/hooks.ts";
import { useStore } from "../lib/store.ts";
import { Boundary } from "../ui/boundary.tsx";
import { joined } from "./joined.ts";

/** A value, with the connection of the machine that it came from. */
export interface From<T> {
  connection: Connection;
  value: T;
}

/** The link of each machine, the front's first. Only a change in one of `parts` renders again. */
export function useEachLink<Part extends keyof LinkView>(...parts: Part[]): From<Pick<LinkView, Part>>[] {
  const front = useConnection();
  const others = useStore(joined);
  const connections = useMemo(() => [front, ...others.map(({ connection }) => connection)], [front, others]);
  const subscribe = useCallback(
    (listener: () => void) => {
      const stops = connections.map(({ link }) => link.subscribe(listener));
      return () => stops.forEach((stop) => stop());
    },
    [connections],
  );

  const seen = useRef<From<LinkView>[]>([]);
  const isCurrent = ({ connection, value }: From<LinkView>, index: number): boolean =>
    connection === connections[index] && parts.every((part) => value[part] === connection.link.view[part]);
  return useSyncExternalStore(subscribe, () => {
    if (seen.current.length !== connections.length || !seen.current.every(isCurrent)) {
      seen.current = connections.map((connection) => ({ connection, value: connection.link.view }));
    }
    return seen.current;
  });
}

/** Merges the entries of all machines by `rank`. With only one machine, its own order is kept. */
export function mingle<T, E>(all: From<T>[], pick: (value: T) => readonly E[], rank: (entry: E) => number): From<E>[] {
  const entries = all.flatMap(({ connection, value }) => pick(value).map((entry) => ({ connection, value: entry })));
  return all.length > 1 ? entries.toSorted((a, b) => rank(a.value) - rank(b.value)) : entries;
}

/**
 * Makes the links and buttons in `children` act on this machine. Bad data from a joined machine hides only this entry.
 */
export function On({ connection, children }: { connection: Connection; children: ReactNode }): ReactNode {
  if (!connection.machine) return children;
  return (
    <ConnectionContext value={connection}>
      <Boundary fallback={null}>{children}</Boundary>
    </ConnectionContext>
  );
}

/** The name of the joined machine that is shown. It is undefined for the front. */
export function useMachineLabel(): string | undefined {
  const { machine } = useConnection();
  const name = useStore(joined).find(({ id }) => id === machine)?.name;
  return useOffline() && name ? `${name} (offline)` : name;
}
