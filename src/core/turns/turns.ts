import type { AgentRequest } from "../../agents/adapter.ts";
import { hasFailed, nameOutcome } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Ending } from "../limits/waits.ts";
import type { Parts } from "../parts.ts";
import { FAILURE } from "../queue/queue.ts";
import type { Failure, Hold } from "../store/holds.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { UnsavedItem, TurnTexts } from "../store/turns.ts";

export const STOPPED: Hold = { owner: "stop", scope: "earlier", reason: "The turn was stopped, so this waits for you" };
const TRY_AGAIN = { id: "retry", label: "Try again" };
const SKIP = { id: "continue", label: "Skip it" };

export interface TurnNews extends TurnTexts {
  cut?: UnsavedItem;
  /** An interruption holds nothing: CodeTap has seen to the queue, or the next turn has begun. */
  isExpected?: boolean;
  /** Given once, as the turn ends. */
  ending?: Ending;
}

/** It must resolve within `patienceMs`, and never reject. With none, the agent is only starting, and nothing waits. */
export type Preparation = (record: SessionRecord, patienceMs?: number) => Promise<void> | undefined;

/** How long a prompt waits for its turn to be prepared: one that we hold, and one that an agent's hook does. */
export const PATIENCE_MS = { message: 10_000, hook: 1500 };

type TurnParts = Pick<Parts, "db" | "store" | "hub" | "queue" | "clock" | "waits" | "agents">;

/** The one record of how each turn ended, and what that means for the messages behind it. */
export class Turns {
  readonly #parts: TurnParts;
  /** Runs just before a turn, where one is seen coming. It gives nothing if there is nothing to wait for. */
  prepare: Preparation = () => undefined;
  #isToldElsewhere = (_sessionId: string): boolean => false;

  constructor(parts: TurnParts) {
    this.#parts = parts;
  }

  /** Oldest first. */
  of(sessionId: string): Turn[] {
    return this.#parts.store.turns.of(sessionId);
  }

  find(sessionId: string, turnId: string): Turn | undefined {
    return this.#parts.store.turns.find(sessionId, turnId);
  }

  addCost(sessionId: string, turnId: string, usd: number): void {
    this.#parts.store.turns.addCost(turnId, usd);
    this.#parts.hub.publish({ type: "files", sessionId });
  }

  prepareWith(preparation: Preparation): void {
    this.prepare = preparation;
  }

  /** Only a session's newest turn has any. */
  textsOf(turn: Turn): TurnTexts {
    return this.#parts.store.turns.textsOf(turn);
  }

  /** The turns of these sessions never become unread, since a feature tells the user what has come of them. */
  leaveRead(isToldElsewhere: (sessionId: string) => boolean): void {
    this.#isToldElsewhere = isToldElsewhere;
  }

  /** `stored` is called before anyone else hears of it. */
  save(sessionId: string, turn: Turn, { cut, isExpected, ending, ...texts }: TurnNews, stored: () => void): void {
    const { db, store, hub, queue, waits } = this.#parts;
    db.transaction(() => {
      if (this.#isNews(sessionId, turn)) store.turns.markUnread(turn);
      store.turns.save(sessionId, turn, texts, cut);
      if (ending) store.notes.settle(sessionId, ending.hasWorked || this.#keepsUnanswered(sessionId, turn));
      db.afterCommit(stored);
      hub.publish({ type: "turn", sessionId, turn });
      if (turn.outcome === "completed") queue.release(sessionId, FAILURE);
      if (waits.follow(sessionId, turn, ending, () => this.textsOf(turn).prompt)) return;
      // Whoever sends a message after the end has seen it.
      const [next] = store.messages.first(sessionId, "queued", 1);
      if (!next || next.createdAt > (turn.endedAt ?? 0) || turn.cause === "agent_ended") return;
      const reason = `${nameOutcome(turn)}, so this waits for you`;
      const failure = { turn, prompt: this.textsOf(turn).prompt };
      if (hasFailed(turn)) queue.hold(sessionId, { owner: FAILURE, scope: "growing", reason, failure });
      else if (turn.outcome === "interrupted" && !turn.cause && !isExpected) queue.hold(sessionId, STOPPED);
    });
  }

  /** What the user is asked while a failed turn holds the queue. */
  failureRequest(sessionId: string, failure: Failure): AgentRequest {
    const { db, queue } = this.#parts;
    const { turn } = failure;
    return {
      key: `${FAILURE} ${turn.id}`,
      kind: "dialog",
      title: `${nameOutcome(turn)}, so the queued messages wait`,
      text: turn.reason,
      turnId: turn.id,
      options: [TRY_AGAIN, SKIP],
      answer: async ({ option }) =>
        db.transaction(() => {
          if (option === TRY_AGAIN.id) this.#sendAgain(sessionId, failure);
          queue.release(sessionId, FAILURE);
        }),
    };
  }

  /** Whether the prompt of a turn in which the model said nothing is still part of the conversation. */
  #keepsUnanswered(sessionId: string, { outcome }: Turn): boolean {
    const { store, agents } = this.#parts;
    if (outcome === "completed") return true;
    const { adapter } = store.sessions.find(sessionId) ?? {};
    const keeps = agents.adapters.find(({ id }) => id === adapter)?.keepsUnansweredPrompt === true;
    return keeps && outcome !== "refused" && outcome !== "interrupted";
  }

  /** A daemon that takes over makes turns of the conversation's past too. */
  #isNews(sessionId: string, { endedAt }: Turn): boolean {
    const { store, clock } = this.#parts;
    if (endedAt === undefined || this.#isToldElsewhere(sessionId)) return false;
    const { openedAt = 0 } = store.sessions.find(sessionId) ?? {};
    const wasClockSetBack = openedAt > clock.now();
    return endedAt >= openedAt || wasClockSetBack;
  }

  /** A turn that the agent began by itself has no prompt to repeat. */
  #sendAgain(sessionId: string, { turn, prompt }: Failure): void {
    const { store, queue } = this.#parts;
    const sent = store.messages.find(sessionId, turn.messageId ?? "");
    const text = sent?.text ?? prompt ?? "Go on.";
    const again = { id: `again-${turn.id}`, text, as: sent?.as ?? "text", uploads: sent?.uploads };
    queue.enqueue(sessionId, again, { fromUser: sent?.fromUser ?? true, first: true });
  }
}
