import { createContext, use, useState } from "react";

export interface TimelineScope {
  sessionId: string;
  cwd: string;
  /** No agent of ours runs, so a call with no result may never get one. */
  isSaved: boolean;
  /** The item that a search found. */
  hitId: string | undefined;
  /** The state of the rows, such as being open. It is kept here because a row is unmounted when it scrolls away. */
  memory: Map<string, unknown>;
}

export const TimelineContext = createContext<TimelineScope | null>(null);

export function useTimelineScope(): TimelineScope {
  const scope = use(TimelineContext);
  if (!scope) throw new Error("useTimelineScope needs a TimelineContext above it");
  return scope;
}

/** Like `useState`, but the value survives while its row is scrolled away. */
export function useRemembered<T>(key: string, initial: () => T): [T, (value: T) => void] {
  const { memory } = useTimelineScope();
  const [value, setValue] = useState(() => {
    if (!memory.has(key)) memory.set(key, initial());
    return memory.get(key) as T;
  });
  function remember(next: T): void {
    memory.set(key, next);
    setValue(next);
  }
  return [value, remember];
}
