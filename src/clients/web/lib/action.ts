import { useRef, useState } from "react";
import { messageOf } from "../../../protocol/errors.ts";

export interface Action {
  /** Does nothing while an earlier run is under way. */
  readonly run: (work: () => Promise<unknown>) => void;
  readonly running: boolean;
  readonly error: string | undefined;
  /** Forgets the error. */
  readonly clear: () => void;
}

/** The progress and failure of something the user asked for. */
export function useAction(): Action {
  const [state, setState] = useState<{ running: boolean; error?: string }>({ running: false });
  const locked = useRef(false);

  async function perform(work: () => Promise<unknown>): Promise<void> {
    locked.current = true;
    setState({ running: true });
    try {
      await work();
      setState({ running: false });
    } catch (error) {
      setState({ running: false, error: messageOf(error) });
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
    clear: () => setState(({ running }) => ({ running })),
  };
}
