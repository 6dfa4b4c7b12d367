import type { CoreApi } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { type Change, sessionOf, type TimelineChange } from "../../protocol/events.ts";
import type { Item, Timeline } from "../../protocol/item.ts";
import type { Message } from "../../protocol/message.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import { oneLine } from "../../protocol/text.ts";
import { AT_LIMIT } from "../../protocol/time-text.ts";
import { EMPTY_TIMELINE, reduceTimeline } from "../../protocol/timeline.ts";
import { factsOf, failureOf } from "./outcome.ts";
import type { Run } from "./run.ts";

/** How long an agent gets to obey an interrupt, or to take a message that can no longer be called back. */
const STOP_PATIENCE_MS = 10_000;
const CALL_BACK_EVERY_MS = 50;

/** A scripted turn in a session that is live: a message like any other, followed to the end of its turn. */
export class LiveTurn {
  readonly #core: CoreApi;
  readonly #run: Run;
  /** The message has the run's id, so a daemon that takes over finds it and does not send it again. */
  readonly #message: { sessionId: string; id: string };
  readonly #giveUp: Alarm;
  readonly #callBack: Alarm;
  #unsubscribe = (): void => undefined;
  /** What came after our prompt. Undefined until the message has gone to the agent. */
  #turn: Timeline | undefined;
  /** How many replies have been passed on whole, and how much of the next. */
  #told = { replies: 0, text: "" };
  #isInterrupted = false;
  #isHeld = false;
  #isBehindLimit = false;
  #isOver = false;

  constructor(core: CoreApi, run: Run, sessionId: string) {
    this.#core = core;
    this.#run = run;
    this.#message = { sessionId, id: run.id };
    this.#giveUp = new Alarm(() => this.#finish(), core.clock);
    this.#callBack = new Alarm(() => this.#check(), core.clock);
  }

  async send(prompt: string): Promise<void> {
    const { queue, hub, outcomes, lifecycle, inbox } = this.#core;
    const [run, { sessionId, id }] = [this.#run, this.#message];
    const { state } = queue.enqueue(sessionId, { id, text: prompt, as: "text" }, { fromUser: !run.parentId });
    if (state !== "queued") this.#turn = { items: await outcomes.itemsOf(outcomes.now(sessionId, id)), before: null };
    if (this.#isOver) return;
    this.#unsubscribe = hub.subscribe((change) => sessionOf(change) === sessionId && this.#hear(change));
    run.signal.addEventListener("abort", () => this.#check());
    const open = inbox.list().filter((request) => request.sessionId === sessionId && !this.#refuses(request));
    if (open.length > 0 && lifecycle.get(sessionId)?.state === "waiting")
      run.emit({ type: "notice", text: "Waiting for a request to be answered: see `codetap inbox`." });
    this.#check();
  }

  letGo(): void {
    this.#isOver = true;
    this.#giveUp.stop();
    this.#callBack.stop();
    this.#unsubscribe();
  }

  #hear(change: Change): void {
    if (isOfTimeline(change)) return this.#addToTurn(change);
    if (change.type === "session.removed") {
      this.letGo();
      return this.#run.fail(new CodeTapError("cancelled", "The session was removed before the turn had ended."));
    }
    if (change.type === "request.opened" && !change.request.isOptional && !this.#refuses(change.request)) {
      const title = oneLine(change.request.title, 80);
      this.#run.emit({ type: "notice", text: `Waiting for an answer to "${title}": see \`codetap inbox\`.` });
    }
    this.#check();
  }

  /** In a session that was opened for this run, as in a headless turn, nobody is there to answer. */
  #refuses({ id, sessionId, kind }: OpenRequest): boolean {
    const { lifecycle, controls } = this.#core;
    const { openedFor, lastTurn } = lifecycle.get(sessionId)?.record ?? {};
    if (kind === "dialog" || openedFor !== this.#message.id || lastTurn?.messageId !== openedFor) return false;
    // A plan can only be approved, or sent back for another turn.
    const refuse = (): Promise<void> =>
      kind === "plan"
        ? controls.interrupt(sessionId)
        : controls.answer(id, { option: kind === "approval" ? "deny" : "cancel" });
    // It fails only if somebody was quicker, or the agent has ended.
    Promise.resolve()
      .then(refuse)
      .catch(() => undefined);
    return true;
  }

  #addToTurn(change: TimelineChange): void {
    const turn = this.#turn;
    if (!turn) return;
    // The turn before ours may be saved late.
    if (change.type === "item.added" && change.replaces && !turn.items.some(({ id }) => id === change.replaces)) return;
    const since = this.#core.outbox.find(this.#message.sessionId, this.#message.id)?.triedAt ?? 0;
    const isOurs = ({ at = since }: Item): boolean => at >= since;
    this.#turn =
      change.type === "timeline" ? { items: change.items.filter(isOurs), before: null } : reduceTimeline(turn, change);
    this.#tell(this.#turn.items, false);
  }

  /**
   * Replies are counted, since a streamed one and its record have different ids. Text from a screen is not exact, so it
   * is passed on only if the turn is cut off and there will be no other.
   */
  #tell(all: Item[], isEnd: boolean): void {
    const run = this.#run;
    const items = all.filter(({ kind }) => kind === "assistant" || kind === "tool");
    let replies = 0;
    for (const [index, item] of items.entries()) {
      if (item.kind === "tool") run.tool(item);
      if (item.kind !== "assistant" || replies++ < this.#told.replies) continue;
      if (isEnd || !item.provisional || index < items.length - 1) {
        run.endMessage(item.text);
        this.#told = { replies, text: "" };
      } else if (!item.fromScreen && item.text.startsWith(this.#told.text)) {
        run.text(item.text.slice(this.#told.text.length));
        this.#told.text = item.text;
      }
    }
  }

  #check(): void {
    if (this.#isOver) return;
    const { sessionId, id } = this.#message;
    const { message, isOver } = this.#core.outcomes.now(sessionId, id);
    if (message.state !== "queued") this.#turn ??= EMPTY_TIMELINE;
    if (isOver) return this.#finish();
    if (message.reason === AT_LIMIT && !this.#isBehindLimit)
      this.#run.emit({ type: "notice", text: `${AT_LIMIT}: \`codetap ls\` says until when.` });
    this.#isBehindLimit = message.reason === AT_LIMIT;
    if (message.held && !this.#isHeld)
      this.#run.emit({
        type: "notice",
        text: `${message.reason}: \`codetap release ${sessionId.slice(0, 8)}\` sends it.`,
      });
    this.#isHeld = message.held === true;
    if (!this.#run.signal.aborted) return;
    if (!this.#giveUp.isSet) this.#giveUp.set(STOP_PATIENCE_MS);
    // Only our own turn may be interrupted. A message that is being typed is waited for.
    if (message.state === "queued" && !this.#cancel()) this.#callBack.set(CALL_BACK_EVERY_MS);
    if (message.state !== "delivered" || this.#isInterrupted) return;
    this.#isInterrupted = true;
    this.#core.controls.interrupt(sessionId).catch(() => this.#finish());
  }

  #cancel(): boolean {
    let isCancelled = false;
    ignoreDiskFull(() => (isCancelled = this.#core.queue.cancelIfWaiting(this.#message)));
    return isCancelled;
  }

  #finish(): void {
    if (this.#isOver) return;
    this.letGo();
    this.#report().catch((error: unknown) => this.#run.fail(error));
  }

  async #report(): Promise<void> {
    const { outcomes, records, agents, lifecycle } = this.#core;
    const [run, { sessionId, id }] = [this.#run, this.#message];
    const progress = outcomes.now(sessionId, id);
    const { turn, message } = progress;
    // A session that ends keeps its queue for the user, but nobody waits for this message any more.
    if (message.state === "queued") this.#cancel();
    this.#tell(await outcomes.itemsOf(progress), true);
    run.closeOpen();
    const record = lifecycle.get(sessionId)?.record ?? records.get(sessionId);
    const failure = turn
      ? failureOf(agents.adapter(record.adapter), record, turn)
      : undelivered(message, record.exit?.reason);
    if (!run.leavesOpen) await closeOpenedFor(this.#core, sessionId, id);
    run.finish(factsOf(record, turn, run.toolCalls), run.stopReason ?? failure);
  }
}

/** Closes a session that was opened for this run, unless the user has sent it a message meanwhile. */
export async function closeOpenedFor(core: CoreApi, sessionId: string, runId: string): Promise<void> {
  const { outcomes, outbox, records, lifecycle, sessions } = core;
  const record = lifecycle.get(sessionId)?.record ?? records.table.find(sessionId);
  if (record?.openedFor !== runId || !outbox.find(sessionId, runId)) return;
  const { turn } = outcomes.now(sessionId, runId);
  const isInUse = outbox.hasPending(sessionId) || (turn !== undefined && record.lastTurn?.id !== turn.id);
  if (!isInUse) await sessions.close(sessionId);
}

function undelivered({ state, reason = "" }: Message, exitReason: string | undefined): CodeTapError {
  if (state === "cancelled") return new CodeTapError("cancelled", "The message was cancelled before it went.");
  if (state === "delivered")
    return new CodeTapError("offline", "The turn is not in this session's conversation any more.");
  if (state !== "queued")
    return new CodeTapError("agent_failed", `The message to the live session is ${state}. ${reason}`.trim());
  const why = `The session ended before the turn began. ${exitReason ?? "It was closed."}`;
  return new CodeTapError(exitReason ? "agent_failed" : "cancelled", why);
}

function isOfTimeline(change: Change): change is TimelineChange & { sessionId: string } {
  return change.type === "timeline" || change.type.startsWith("item.");
}
