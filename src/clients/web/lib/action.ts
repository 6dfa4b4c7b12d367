import { useEffect, useRef, useState } from "react";
import { messageOf } from "../../../protocol/errors.ts";
import { isUnanswered } from "./failures.ts";
import { createStore } from "./store.ts";

/** Counts how often a link has come online. */
export const reconnections = createStore(0);

export interface Action {
  /** Does nothing while an earlier run is under way. */
  readonly run: (work: () => Promise<unknown>) => void;
  readonly running: boolean;
  readonly error: string | undefined;
  /** Forgets the error. */
  readonly clear: () => void;
}

/** Tracks the progress and the error of a user's action. The error is cleared when `circumstances` changes. */
export function useAction(circumstances?: string): Action {
  const [state, setState] = useState<{ running: boolean; error?: string; isOffline?: boolean }>({ running: false });
  const locked = useRef(false);
  const clear = (): void => setState((was) => (was.error === undefined ? was : { running: was.running }));

  useEffect(clear, [circumstances]);
  useEffect(() => (state.isOffline ? reconnections.subscribe(clear) : undefined), [state.isOffline]);

  async function perform(work: () => Promise<unknown>): Promise<void> {
    locked.current = true;
    setState({ running: true });
    try {
      await work();
      setState({ running: false });
    } catch (error) {
      const isOffline = isUnanswered(error);
      setState({ running: false, error: messageOf(error), isOffline });
    } finally {
      locked.current = false;
    }
  }

  return {
    run: (work) => {
      if (!locked.current) void perform(work);
    },
    running: state.running,
    error: state.error,
    clear,
  };
}
