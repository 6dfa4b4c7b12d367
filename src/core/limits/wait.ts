import type { LimitWait, Turn } from "../../protocol/turn.ts";
import type { MessageRecord } from "../store/messages.ts";

/** The owner of a wait's hold, and of its request. */
export const LIMIT = "limit";

export type Prompt = Pick<MessageRecord, "text" | "as" | "uploads" | "fromUser">;

/** A session's wait for the end of a limit. It lasts until a turn shows that the limit is over. */
export interface Wait {
  shown: LimitWait;
  /** It is `due` once its time has come, and `going` once its prompts are in the queue. */
  stage: "waiting" | "due" | "going";
  /** What the agent said, or why it could not be resumed. */
  reason?: string;
  /** The prompts that the limit kept from the model, and that the agent has dropped. Oldest first. */
  unanswered: Prompt[];
  /** How often it has backed off since the model last answered. */
  retries: number;
  /** How often it has been `going`, which keeps the ids of its messages apart. */
  round: number;
  /** The user need not be asked, or asked again. */
  isAnswered?: boolean;
  /** Somebody wants it to go on now, and not when the agent would. */
  isUrged?: boolean;
  hasTriedFallback?: boolean;
}

export interface Limited {
  turn: Turn;
  /** The model answered in it before the limit. */
  hasWorked: boolean;
  /** Its prompt, if the agent has dropped that. */
  dropped?: Prompt;
  /** When the session last moved. A limit after that is another account's, and so is news. */
  movedAt?: number;
}

export const GO_ON: Prompt = {
  text: "[CodeTap] A usage limit stopped you. Go on with what you were asked, also in any message that you have not answered yet. Do not repeat work that is done.",
  as: "text",
  fromUser: false,
};

/** The pauses add up to a little over a day, so that a daily quota is waited out. */
const RETRY_MINUTES = [1, 10, 30, 60, 120, 240, 240, 240, 240, 300];

export function waitAfter(before: Wait | undefined, { turn, hasWorked, dropped, movedAt = -1 }: Limited): Wait {
  const { id: turnId, endedAt: since = turn.startedAt, resetsAt = 0, reason } = turn;
  const unended = hasWorked ? undefined : before;
  const earlier = unended && unended.shown.since > movedAt ? unended : undefined;
  const unanswered = [...(unended?.unanswered ?? []), ...(dropped ? [dropped] : [])];
  const retries = earlier?.retries ?? 0;
  const wait = { stage: "waiting", reason, unanswered, retries, round: 0 } as const;
  // A reset that had passed already tells nothing: the vendor's clock and ours differ.
  const hasReset = resetsAt > since;
  const isKnown = hasReset ? resetsAt === earlier?.shown.until : earlier?.stage === "waiting";
  if (earlier && isKnown) return { ...wait, isAnswered: true, shown: { ...earlier.shown, turnId } };
  if (hasReset) return { ...wait, shown: { turnId, since, until: resetsAt } };
  const minutes = RETRY_MINUTES[retries];
  if (minutes === undefined) return { ...wait, shown: { turnId, since } };
  return {
    ...wait,
    retries: retries + 1,
    isAnswered: earlier !== undefined,
    shown: { turnId, since: earlier?.shown.since ?? since, until: since + minutes * 60_000, isRetry: true },
  };
}

/** The messages that a wait sends when the work goes on. */
export function messagesOf({ unanswered, shown, round }: Wait): (Prompt & { id: string })[] {
  const prompts = unanswered.length > 0 ? unanswered : [GO_ON];
  return prompts.map((prompt, index) => Object.assign({ id: `go-on-${shown.turnId}-${round}-${index}` }, prompt));
}
