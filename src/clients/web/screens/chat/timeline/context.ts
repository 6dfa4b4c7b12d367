import { createContext, use, useState } from "react";

export interface TimelineScope {
  sessionId: string;
  cwd: string;
  /** No agent of ours runs, so a call with no result may never get one. */
  isSaved: boolean;
  /** The item that a search found. */
  hitId: string | undefined;
  /** What rows know, such as being open. A row that has scrolled away no longer exists. */
  memory: Map<string, unknown>;
}

export const TimelineContext = createContext<TimelineScope | null>(null);

export function useTimelineScope(): TimelineScope {
  const scope = use(TimelineContext);
  if (!scope) throw new Error("useTimelineScope needs a TimelineContext above it");
  return scope;
}

/** State that outlasts its row. */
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
