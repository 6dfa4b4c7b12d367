import type { TurnEnd } from "../../agents/conversation/format.ts";
import { USERS_SHELL } from "../../agents/conversation/tool-call.ts";
import { Alarm } from "../../platform/async.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { Item, TextItem } from "../../protocol/item.ts";
import type { Exit } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import { hasFailed } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Parts } from "../parts.ts";
import { COMMAND } from "../queue/message-text.ts";
import type { MessageRecord } from "../store/messages.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { UnsavedItem } from "../store/turns.ts";
import { gistOfReply } from "./gist.ts";
import type { TurnNews } from "./turns.ts";

/** How long an agent may look idle in a turn whose end it has not given. One that was stopped early may give none. */
const PATIENCE_MS = { stopped: 500, silent: 5000 };
/** How long an agent may go on looking idle after a command that starts work. Most start none. */
const COMMAND_MS = 600;
/** A turn may be dated this far ahead, to keep it after the one before. */
const AHEAD_MS = 10;
/** What is older than this was heard before, or happened while no daemon ran. */
const FRESH_MS = 5000;
const SUMMARY_LENGTH = 200;
const REASON_LENGTH = 1000;

export interface TrackerListener {
  /** Text that was streamed since this time, and that the agent has not saved. */
  unsavedReply(since: number): TextItem | undefined;
  /** Reads whatever the agent has said by now. */
  catchUp(): void;
  changed(cut?: UnsavedItem): void;
  /** Whether CodeTap could send the agent back to work after a limit. */
  canGoOn(): boolean;
}

/**
 * An agent that works only in the background is `out`. One that is idle but has a request is `asking`, and may yet go
 * on.
 */
export type AgentPlace = "in turn" | "asking" | "out";

interface OpenTurn {
  turn: Turn;
  /** What it has said since its last tool call, by item. */
  replies: Map<string, string>;
  lastItemId?: string;
  /** The model has said or done something in it. */
  hasWorked?: boolean;
  /** How the agent says that it ended. */
  end?: TurnEnd;
  /** CodeTap has stopped it, or has given an answer that may. */
  ourDoing?: "stop" | "answer";
}

/**
 * Makes turns of what one session's agent does. A turn begins with a message, or with a prompt or a reply in the
 * conversation. It is over once the agent has given its end and has left it. All goes by the agent's own times, so
 * hearing something again, or late, changes nothing.
 */
export class TurnTracker {
  readonly #parts: Pick<Parts, "turns" | "backlog" | "clock">;
  readonly #record: SessionRecord;
  readonly #listener: TrackerListener;
  readonly #patience: Alarm;
  readonly #commandWait: Alarm;
  #open: OpenTurn | undefined;
  #last: Turn | undefined;
  /** What happened up to this time belongs to turns that are over. */
  #floor: number;
  /** A command that was delivered, and may yet begin a turn. */
  #command: string | undefined;
  #agent: AgentPlace = "in turn";

  /** With `isInherited`, turns may have begun and ended since the last that is stored. */
  constructor(parts: Parts, record: SessionRecord, listener: TrackerListener, isInherited: boolean) {
    const { lastTurn } = record;
    this.#parts = parts;
    this.#record = record;
    this.#listener = listener;
    this.#patience = new Alarm(() => this.#giveUp(), parts.clock);
    this.#commandWait = new Alarm(() => this.#settle(), parts.clock);
    this.#last = lastTurn;
    if (lastTurn?.outcome === "running") this.#open = { turn: lastTurn, replies: new Map() };
    this.#floor = isInherited ? (lastTurn?.endedAt ?? (lastTurn?.startedAt ?? 1) - 1) : parts.clock.now() - 1;
  }

  /** The turn that runs. */
  get turn(): Turn | undefined {
    return this.#open?.turn;
  }

  get command(): string | undefined {
    return this.#command;
  }

  get isBusy(): boolean {
    return this.#open !== undefined || this.#command !== undefined;
  }

  /** The agent has taken a message. */
  received({ id, as, text, triedAt = this.#parts.clock.now() }: MessageRecord): void {
    this.#followClock(triedAt);
    if (this.#open?.end && this.#open.end.at < triedAt) this.#close(this.#open.end, true);
    const known = this.#open?.turn ?? (this.#last && this.#last.startedAt >= triedAt ? this.#last : undefined);
    // Its turn can be seen before its receipt.
    if (known && !known.messageId) this.#save({ ...known, messageId: id }, {});
    if (known) return;
    if (as === "text") return this.#begin(Math.max(triedAt, this.#floor + 1), text, id);
    this.#command = id;
    this.#commandWait.set(COMMAND_MS);
  }

  /** For a turn that no message and no saved prompt announces. */
  began(at: number, prompt?: string): void {
    if (!this.#open) this.#begin(Math.max(at, this.#floor + 1), prompt);
  }

  /** An item is in the conversation, or has changed there. */
  saw(item: Item): void {
    const at = item.at ?? this.#parts.clock.now();
    if (item.kind === "notice" || (item.kind === "tool" && item.name === USERS_SHELL)) return;
    if (!this.#followClock(at) || at <= this.#floor || at < (this.#open?.turn.startedAt ?? 0)) return;
    const prompt = item.kind === "user" ? item.text : undefined;
    if (prompt !== undefined && COMMAND.test(prompt)) return;
    const end = this.#open?.end;
    // A subagent or a command in the background may finish after its turn, and starts no other by that.
    if (item.kind === "tool" && item.status !== "running" && (!this.#open || (end && at > end.at))) return;
    if (end && at > end.at && prompt !== undefined) this.#close(end, true);
    const open = this.#open ?? (this.#begin(at, prompt), this.#open);
    if (!open) return;
    if (open.end && at > open.end.at) open.end = undefined;
    if (open.ourDoing === "answer" && item.kind === "assistant") open.ourDoing = undefined;
    if (item.kind === "assistant") open.replies.set(item.id, item.text);
    else if (item.kind !== "thinking") open.replies.clear();
    open.lastItemId = item.id;
    open.hasWorked ||= item.kind !== "user";
    this.#settle();
  }

  /** The agent's own signal. */
  ended(end: TurnEnd): void {
    if (!this.#followClock(end.at)) return;
    // A prompt that was refused, or that failed at once, may have left nothing else behind.
    if (!this.#open && end.at > this.#floor && hasFailed(end)) this.#begin(end.at);
    const open = this.#open;
    if (!open || end.at < (open.end?.at ?? open.turn.startedAt)) return;
    open.end = end;
    this.#settle();
  }

  /** The agent goes on after the end that it gave. */
  resumed(): void {
    if (this.#open) this.#open.end = undefined;
  }

  setAgent(place: AgentPlace): void {
    this.#agent = place;
    this.#settle();
  }

  /** An end that follows is CodeTap's doing, and not the user's at the desk. */
  expectEnd(after: "stop" | "answer"): void {
    if (this.#open && this.#open.ourDoing !== "stop") this.#open.ourDoing = after;
  }

  /** The session has moved to another conversation, whose past is not this session's doing. */
  moved(): void {
    if (this.#open) return;
    this.#last = undefined;
    this.#floor = Math.max(this.#floor, this.#parts.clock.now() - 1);
  }

  /** With no `exit`, the user closed it. */
  agentEnded(exit: Exit | undefined): void {
    const at = this.#parts.clock.now();
    const outcome = exit && exit.code !== 0 ? "failed" : "interrupted";
    const reason = exit ? `The agent ended first. ${exit.reason}` : "The session was closed.";
    this.#command = undefined;
    if (this.#open) this.#close(this.#open.end ?? { outcome, at, reason, cause: "agent_ended" });
  }

  release(): void {
    this.#patience.stop();
    this.#commandWait.stop();
  }

  /**
   * After the clock was set back, what we know lies in the future, and what happens now would look like old news.
   * False for a time from before that.
   */
  #followClock(at: number): boolean {
    const now = this.#parts.clock.now();
    if (at > now || at < now - FRESH_MS) return at < now + FRESH_MS;
    if (this.#floor > now + AHEAD_MS) [this.#floor, this.#last] = [at - 1, undefined];
    if (this.#open && this.#open.turn.startedAt > now + AHEAD_MS)
      this.#open.turn = { ...this.#open.turn, startedAt: at };
    return true;
  }

  #settle(): void {
    const open = this.#open;
    if (this.#command && this.#agent !== "in turn" && !this.#commandWait.isSet) {
      this.#command = undefined;
      this.#listener.changed();
    }
    if (open?.end && this.#agent !== "in turn") this.#close(open.end);
    else if (!open || this.#agent !== "out") this.#patience.clear();
    else if (!this.#patience.isSet) this.#patience.set(PATIENCE_MS[open.ourDoing === "stop" ? "stopped" : "silent"]);
  }

  #giveUp(): void {
    const open = this.#open;
    this.#listener.catchUp();
    if (!open || open !== this.#open || this.#agent !== "out") return;
    const reason = open.ourDoing === "stop" ? undefined : "The agent stopped without saying how the turn ended.";
    this.#close({ outcome: "interrupted", at: this.#parts.clock.now(), reason });
  }

  #begin(startedAt: number, prompt?: string, messageId = this.#command): void {
    const turn: Turn = { id: randomHex(8), outcome: "running", startedAt, messageId };
    this.#open = { turn, replies: new Map() };
    this.#command = undefined;
    this.#record.hasTurns = true;
    this.#save(turn, { prompt });
    this.#settle();
  }

  /** With `isFollowed`, the next turn has begun already. */
  #close({ at, reason, ...end }: TurnEnd, isFollowed = false): void {
    if (!this.#open) return;
    const { turn, replies, lastItemId, ourDoing, hasWorked = false } = this.#open;
    const unsaved = this.#listener.unsavedReply(turn.startedAt);
    const isCut = end.outcome === "interrupted";
    // Text that was read from a screen is not exact, so it counts only where there will be no other.
    const rest = unsaved && (isCut || (!unsaved.fromScreen && replies.size === 0)) ? [unsaved.text] : [];
    const reply = [...replies.values(), ...rest].join("\n\n") || undefined;
    const endedAt = Math.max(at, turn.startedAt);
    const cut = isCut && unsaved && lastItemId ? cutReply(unsaved, lastItemId, endedAt) : undefined;
    this.#open = undefined;
    this.#floor = endedAt;
    this.#patience.clear();
    const words = { reason: reason?.slice(0, REASON_LENGTH), summary: reply && oneLine(reply, SUMMARY_LENGTH) };
    const ending = { hasWorked, canGoOn: this.#listener.canGoOn() };
    this.#save(
      { ...turn, ...end, ...words, ...(reply && gistOfReply(reply)), endedAt },
      { reply, cut, isExpected: isFollowed || ourDoing !== undefined, ending },
    );
  }

  /** On a full disk the turn waits in the backlog, and the queue waits with it. */
  #save(turn: Turn, news: TurnNews): void {
    const { turns, backlog } = this.#parts;
    this.#last = turn;
    if (this.#open?.turn.id === turn.id) this.#open.turn = turn;
    const stored = (): void => {
      this.#record.lastTurn = turn;
      this.#listener.changed(news.cut);
    };
    backlog.add(`turn ${turn.id} ${turn.outcome} ${turn.messageId}`, () =>
      turns.save(this.#record.id, turn, news, stored),
    );
  }
}

function cutReply({ id, text, at }: TextItem, afterId: string, endedAt: number): UnsavedItem {
  return { afterId, item: { id, kind: "assistant", text, at: Math.min(at ?? endedAt, endedAt), interrupted: true } };
}
