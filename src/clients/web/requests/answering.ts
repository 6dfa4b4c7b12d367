import { useState } from "react";
import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { Answer } from "../../../protocol/request.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { showToast } from "../ui/toast.tsx";

export interface Answering {
  readonly answer: (answer: Answer) => void;
  /** While an answer is on its way, and for good once one has been taken. */
  readonly locked: boolean;
  readonly error: string | undefined;
  readonly clearError: () => void;
}

/** `onTaken` is called only for an answer of ours that the agent has. */
export function useAnswering(requestId: string, onTaken?: () => void): Answering {
  const { api, link } = useConnection();
  const action = useAction();
  const [settled, setSettled] = useState(false);

  async function send(answer: Answer): Promise<void> {
    try {
      await api.answer(requestId, answer);
      onTaken?.();
    } catch (error) {
      if (error instanceof CodeTapError && error.code === "already_answered") showToast("Already answered");
      else if (link.view.requests.some(({ id }) => id === requestId)) throw error;
      else showToast(messageOf(error));
    }
    setSettled(true);
  }

  return {
    answer: (answer) => action.run(() => send(answer)),
    locked: action.running || settled,
    error: action.error,
    clearError: action.clear,
  };
}
