import { useState } from "react";
import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { Answer } from "../../../protocol/request.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { showToast } from "../ui/toast.tsx";

export interface Answering {
  readonly answer: (answer: Answer) => void;
  /** True while an answer is being sent, and from then on once the request is answered. */
  readonly locked: boolean;
  readonly error: string | undefined;
  readonly clearError: () => void;
}

/** `onTaken` is called only if the agent got this answer, and not if another one came first. */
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
