import { comparable } from "../../protocol/prompt-text.ts";
import { AT_LIMIT } from "../../protocol/time-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Parts } from "../parts.ts";
import type { Hold } from "../store/holds.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { GO_ON, LIMIT, messagesOf, type Prompt, type Wait, waitAfter } from "./wait.ts";

const GIVEN_UP: Hold = {
  owner: "stop",
  scope: "earlier",
  reason: "The work did not go on after the limit, so this waits for you",
};
const UNANSWERED: Hold = {
  owner: "unanswered",
  scope: "earlier",
  reason: "The limit kept this from the model, so it waits for you",
};
/** If a limit ended this long before CodeTap heard of it, the work does not go on by itself. */
const STALE_MS = 24 * 3600_000;

/** What only the end of a turn tells. */
export interface Ending {
  /** The model said or did something in it. */
  hasWorked: boolean;
  /** Its agent takes messages from CodeTap, and is not a script's own. */
  canGoOn: boolean;
}

type WaitParts = Pick<Parts, "db" | "store" | "clock" | "agents" | "records" | "outbox" | "queue">;

/** The stored waits. Each is a hold, and changes in one transaction with the turn or the messages that change it. */
export class Waits {
  readonly #parts: WaitParts;
  /** Hears that a session's wait, or its agent's own timer, has changed. */
  changed: (sessionId: string) => void = () => undefined;

  constructor(parts: WaitParts) {
    this.#parts = parts;
  }

  of(sessionId: string): Wait | undefined {
    return this.#parts.store.holds.waitOf(sessionId);
  }

  save(sessionId: string, wait: Wait): void {
    this.#parts.queue.hold(sessionId, { owner: LIMIT, reason: AT_LIMIT, outlastsAgent: true, wait });
    this.#tell(sessionId);
  }

  /** Call it as a turn is stored. Says whether the session waits after that. */
  follow(sessionId: string, turn: Turn, ending: Ending | undefined, prompt: () => string | undefined): boolean {
    const known = this.of(sessionId);
    if (known && !known.isAnswered && turn.outcome === "running") this.save(sessionId, { ...known, isAnswered: true });
    if (!ending) return known !== undefined;
    const isOurs = known?.stage === "going" && this.#hasGone(sessionId, known);
    const wait = isOurs ? { ...known, unanswered: [] } : known && this.#callBack(sessionId, known);
    const record = turn.outcome === "limited" ? this.#parts.records.get(sessionId) : undefined;
    if (record && ending.canGoOn && this.#mayWait(record, turn)) {
      const dropped = ending.hasWorked ? undefined : this.#droppedPrompt(record, turn, prompt());
      if (wait && ending.hasWorked) this.#keepUnanswered(sessionId, wait, prompt());
      const movedAt = record.moves?.at(-1)?.at;
      this.save(sessionId, waitAfter(wait, { turn, hasWorked: ending.hasWorked, dropped, movedAt }));
      return true;
    }
    if (!wait) return false;
    if (!isOurs && !endsWait(wait, turn, ending)) {
      this.save(sessionId, wait);
      return true;
    }
    this.#keepUnanswered(sessionId, wait, prompt());
    this.end(sessionId);
    return false;
  }

  /** Puts the interrupted work at the head of the queue. The rest stays held until its turn has ended. */
  send(sessionId: string, due: Wait): void {
    const { db, queue } = this.#parts;
    const wait: Wait = { ...due, stage: "going", round: due.round + 1, isAnswered: true };
    db.transaction(() => {
      this.save(sessionId, wait);
      for (const [index, message] of [...messagesOf(wait).entries()].toReversed())
        queue.add(sessionId, message, { fromUser: message.fromUser, first: true, passesLimit: index === 0 });
    });
  }

  /** Makes the wait ask the user, since the work cannot go on by itself. */
  ask(sessionId: string, wait: Wait, reason: string): void {
    const shown = { turnId: wait.shown.turnId, since: this.#parts.clock.now() };
    this.#parts.db.transaction(() =>
      this.save(sessionId, { ...this.#callBack(sessionId, wait), stage: "waiting", shown, reason }),
    );
  }

  /** Lets the queue go on. */
  end(sessionId: string): void {
    this.#parts.queue.release(sessionId, LIMIT);
    this.#tell(sessionId);
  }

  /** Nothing goes on, and what is queued waits for the user. */
  giveUp(sessionId: string): void {
    const { db, queue } = this.#parts;
    const wait = this.of(sessionId);
    if (!wait) return;
    db.transaction(() => {
      this.#callBack(sessionId, wait);
      queue.hold(sessionId, GIVEN_UP);
      this.end(sessionId);
    });
  }

  /** A reviewer's or a run's caller has been told of the failure, and nobody would read what followed. */
  #mayWait({ reviewOf, openedFor }: SessionRecord, { messageId, resetsAt = 0, endedAt = 0 }: Turn): boolean {
    const isRun = openedFor !== undefined && openedFor === messageId;
    return !reviewOf && !isRun && this.#parts.clock.now() - Math.max(resetsAt, endedAt) < STALE_MS;
  }

  #droppedPrompt({ id, adapter }: SessionRecord, turn: Turn, typed: string | undefined): Prompt | undefined {
    const { agents, outbox } = this.#parts;
    if (agents.adapter(adapter).keepsUnansweredPrompt) return undefined;
    const { text = typed, as = "text", uploads, fromUser = true } = outbox.find(id, turn.messageId ?? "") ?? {};
    return text === undefined ? undefined : { text, as, uploads, fromUser };
  }

  #hasGone(sessionId: string, wait: Wait): boolean {
    const state = this.#parts.outbox.find(sessionId, messagesOf(wait)[0]?.id ?? "")?.state;
    return state === "sent" || state === "delivered" || state === "unconfirmed";
  }

  /** Takes back the messages of its own that are still queued. */
  #callBack(sessionId: string, wait: Wait): Wait {
    const { outbox, queue } = this.#parts;
    if (wait.stage !== "going") return wait;
    for (const { id } of messagesOf(wait))
      if (outbox.find(sessionId, id)?.state === "queued") queue.cancelIfWaiting({ sessionId, id });
    return { ...wait, stage: "due" };
  }

  /** The user has gone on with something else, and may not know that the model never got these. */
  #keepUnanswered(sessionId: string, wait: Wait, prompt = ""): void {
    for (const { id, ...message } of messagesOf(wait)) {
      if (message.text === GO_ON.text || comparable(message.text) === comparable(prompt)) continue;
      const sender = { fromUser: message.fromUser, hold: UNANSWERED };
      this.#parts.queue.add(sessionId, { ...message, id: `${id}-kept` }, sender);
    }
  }

  /** A live session shows its holds by itself. */
  #tell(sessionId: string): void {
    const { db, store, records } = this.#parts;
    if (!store.launches.ofSession(sessionId)) records.publish(records.get(sessionId));
    db.afterCommit(() => this.changed(sessionId));
  }
}

/** For a turn that the wait did not send. One that never reached the model says nothing about the limit. */
function endsWait({ stage }: Wait, { outcome, cause }: Turn, { hasWorked }: Ending): boolean {
  if (outcome === "limited") return false;
  // Once the wait is due, this may be the agent's own continuation, which the user has stopped.
  return hasWorked || outcome === "completed" || (outcome === "interrupted" && !cause && stage === "due");
}
