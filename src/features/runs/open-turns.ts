import { needFacet } from "../../agents/facets.ts";
import type { CoreApi, RunContext, SessionRecord } from "../../core/api.ts";
import { FULL_DISK_RETRY_MS, ignoreDiskFull } from "../../platform/disk.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ToolInfo } from "../../protocol/tools.ts";
import { type Began, HeadlessTurn } from "./headless-turn.ts";
import { LiveTurn } from "./live-turn.ts";
import type { Run } from "./run.ts";

/** A message that is sent during a headless turn waits, and resumes the session once the turn has ended. */
const HOLD = { owner: "run", reason: "Waiting for the turn to end", outlastsAgent: true };

/** Follows the turns of runs to their end, and knows which sessions they occupy meanwhile. */
export class OpenTurns {
  readonly #core: CoreApi;
  readonly #turns = new Set<{ letGo(): void }>();
  /** By session: settles when the turn for which it was launched is over. */
  readonly #holding = new Map<string, Promise<unknown>>();
  /** By session: the run with a schema that may need it for a second try. */
  readonly #reserved = new Map<string, Run>();
  #isReleased = false;

  constructor(core: CoreApi) {
    this.#core = core;
    for (const id of core.queue.heldBy(HOLD.owner)) if (!core.lifecycle.isLaunched(id)) this.#releaseQueue(id);
  }

  /** The daemon is stopping. */
  get isReleased(): boolean {
    return this.#isReleased;
  }

  /** Stops following every turn. The agents go on, and the next daemon takes them over. */
  release(): void {
    this.#isReleased = true;
    for (const turn of this.#turns) turn.letGo();
  }

  /** Keeps a session for the second try that a run with a schema may need. */
  reserve(sessionId: string, run: Run): void {
    if (this.#reserved.has(sessionId)) return;
    this.#reserved.set(sessionId, run);
    void run.ended.then(() => this.#reserved.delete(sessionId));
  }

  /** Settles when the run that is in this one's way has ended. Undefined if the session is free. */
  blocking(sessionId: string, run: Run): Promise<unknown> | undefined {
    return this.#holding.get(sessionId) ?? (run.firstTry ? undefined : this.#reserved.get(sessionId)?.ended);
  }

  /** Follows a headless turn whose process has started. */
  drive(run: Run, context: RunContext, began: Began, note?: string): HeadlessTurn {
    const { queue, outbox, sessions, log } = this.#core;
    const { id: sessionId, adapter } = context.record;
    const turn = new HeadlessTurn(this.#core, run, context, needFacet(context.adapter, "headless").headless);
    run.emit({ type: "start", sessionId, adapter, live: false, announcement: context.announcement ?? note });
    this.#keep(run, turn, sessionId);
    // Follow it a moment later, once its session is live.
    Promise.resolve()
      .then(() => (ignoreDiskFull(() => queue.hold(sessionId, HOLD)), turn.follow(began)))
      .catch((error: unknown) => failRun(this.#core, run, error));
    // A turn that was taken over may have ended long ago, as at a reboot. Its queue is then not sent unasked.
    const mayGoOn = began.prompt !== undefined || !context.process.hadEnded;
    const deliverWaiting = async (): Promise<void> => {
      if (mayGoOn && !turn.wasClosed && !this.#isReleased && outbox.hasPending(sessionId))
        await sessions.resume({ sessionId });
    };
    const failed = (error: unknown): void => log.error({ err: error }, "Could not resume after a run");
    this.holdUntil(
      sessionId,
      run.ended
        .then(deliverWaiting)
        .catch(failed)
        .then(() => this.#releaseQueue(sessionId)),
    );
    return turn;
  }

  /** Keeps other runs out of the session until `isOver` settles. */
  holdUntil(sessionId: string, isOver: Promise<unknown>): void {
    this.#holding.set(
      sessionId,
      isOver.finally(() => this.#holding.delete(sessionId)),
    );
  }

  /** Sends the prompt to a live session, and follows its turn. */
  sendTo(
    { id: sessionId, adapter, openedFor }: SessionRecord,
    run: Run,
    prompt: string,
    announcement?: string,
  ): Promise<void> {
    const turn = new LiveTurn(this.#core, run, sessionId);
    run.emit({ type: "start", sessionId, adapter, live: openedFor !== run.id, announcement });
    this.#keep(run, turn, sessionId);
    return turn.send(prompt);
  }

  /** Gives the session the caller's tools until the run ends. */
  lend(run: Run, sessionId: string, tools: ToolInfo[]): void {
    const takeBack = this.#core.toolbox.lend(sessionId, { tools, call: (...call) => run.calls.call(...call) });
    void run.ended.then(takeBack);
  }

  #releaseQueue(sessionId: string): void {
    const { queue, clock } = this.#core;
    if (this.#isReleased || ignoreDiskFull(() => queue.release(sessionId, HOLD.owner))) return;
    clock.after(FULL_DISK_RETRY_MS, () => this.#holding.has(sessionId) || this.#releaseQueue(sessionId));
  }

  #keep(run: Run, turn: { letGo(): void }, sessionId: string): void {
    if (this.#isReleased) turn.letGo();
    this.#turns.add(turn);
    void run.ended.then(() => {
      this.#turns.delete(turn);
      if (run.isFollowed) ignoreDiskFull(() => this.#markRead(run, sessionId, turn instanceof LiveTurn));
    });
  }

  /**
   * Marks the run's own turn as read, since its caller has the reply. In a live session, later turns may have ended
   * too.
   */
  #markRead({ id }: Run, sessionId: string, isLive: boolean): void {
    const { records, outcomes, unread } = this.#core;
    const record = records.table.find(sessionId);
    const turn = record && (isLive ? outcomes.now(sessionId, id).turn : record.lastTurn);
    if (turn?.endedAt !== undefined) unread.markRead(sessionId, turn.endedAt);
  }
}

/** Ends a run with an error. One that is not a CodeTapError is a fault of ours, so it is logged too. */
export function failRun({ log }: CoreApi, run: Run, error: unknown): void {
  if (!(error instanceof CodeTapError)) log.error({ err: error }, "A run failed");
  run.fail(error);
}
