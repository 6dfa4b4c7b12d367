import { once } from "node:events";
import { z } from "zod";
import { needFacet } from "../../agents/facets.ts";
import { literal } from "../../agents/shared/composer.ts";
import { untrustedFolder } from "../../agents/shared/failures.ts";
import {
  asFirstPrompt,
  type CoreApi,
  inHomeOf,
  type Planned,
  readMessage,
  type RunContext,
  type SessionRecord,
  staysReadOnly,
} from "../../core/api.ts";
import { FULL_DISK_RETRY_MS, ignoreDiskFull } from "../../platform/disk.ts";
import { realFolder } from "../../platform/folders.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { RunBody } from "../../protocol/run.ts";
import { ToolInfo } from "../../protocol/tools.ts";
import { withNote } from "../../protocol/upload-rules.ts";
import { type Began, HeadlessTurn } from "./headless-turn.ts";
import { LiveTurn } from "./live-turn.ts";
import { type Deadline, Run } from "./run.ts";
import { refuseChanges, settingsOf } from "./settings.ts";
import { findTarget, nameAlias, wantedAdapter } from "./target.ts";

/** What a daemon that takes over must know of a headless turn. */
const Memory = z.object({
  runId: z.string(),
  parentId: z.string().optional(),
  tools: z.array(ToolInfo),
  deadline: z.object({ at: z.number(), seconds: z.number() }).optional(),
  began: z.object({ at: z.number(), isNew: z.boolean(), hadTurns: z.boolean() }),
});
/** How long the end of a turn that was taken over is kept for its caller. */
const REJOIN_MS = 60_000;
/** A message that is sent during a headless turn resumes the session after it, as it would have done a moment later. */
const HOLD = { owner: "run", reason: "Waiting for the turn to end", outlastsAgent: true };

/** Scripted turns. One goes into its conversation's live session if there is one, and else gets a process of its own. */
export class Runs {
  readonly #core: CoreApi;
  readonly #runs = new Map<string, Run>();
  readonly #turns = new Set<{ letGo(): void }>();
  /** By session: settles when the turn for which it was launched is over. */
  readonly #holding = new Map<string, Promise<unknown>>();
  #isReleased = false;

  /** Make it before the agents of an earlier daemon are taken over. */
  constructor(core: CoreApi) {
    this.#core = core;
    core.lifecycle.driveRunsWith((context) => this.#takeOver(context));
    for (const id of core.queue.heldBy(HOLD.owner)) if (!core.lifecycle.isLaunched(id)) this.#release(id);
  }

  /** The daemon is stopping, so a connection that closes says nothing about its caller. */
  get isReleased(): boolean {
    return this.#isReleased;
  }

  /** `parentId` is the session whose agent asks, if it is not the user. Any failure is the run's end. */
  start(body: RunBody, parentId?: string): Run {
    const { outbox, clock } = this.#core;
    const run = this.#add(new Run(body.id, parentId), 0);
    const { timeoutSeconds: seconds } = body;
    const began = (body.rejoin && outbox.find(body.rejoin.sessionId, body.id)?.createdAt) ?? clock.now();
    const deadline = seconds === undefined ? undefined : { at: began + seconds * 1000, seconds };
    if (deadline) run.limit(deadline, clock);
    (body.rejoin ? this.#rejoin(run, body, body.rejoin.sessionId) : this.#begin(run, body, deadline)).catch(
      (error: unknown) => this.#fail(run, error),
    );
    return run;
  }

  find(id: string, parentId?: string): Run | undefined {
    const run = this.#runs.get(id);
    if (!run || !parentId || run.parentId === parentId) return run;
    throw new CodeTapError("forbidden", "An agent can reach only the runs that it started.");
  }

  /** Lets go of every turn, which goes on. */
  release(): void {
    this.#isReleased = true;
    for (const turn of this.#turns) turn.letGo();
  }

  async #begin(run: Run, given: RunBody, deadline: Deadline | undefined): Promise<void> {
    const { locks } = this.#core;
    const { text } = readMessage({ text: given.prompt, as: "text" }, !run.parentId);
    const body = { ...given, prompt: text, cwd: realFolder(given.cwd) };
    const aborted = once(run.signal, "abort");
    for (;;) {
      // Two first runs of one name must not begin two conversations.
      const holder = await locks.withLock(`run ${body.cwd} ${body.name ?? body.id}`, () => {
        const { id } = findTarget(this.#core, body, run.parentId) ?? {};
        return id ? locks.withLock(id, () => this.#goOn(run, body, id, deadline)) : this.#beginNew(run, body, deadline);
      });
      if (!holder) return;
      await Promise.race([this.#holding.get(holder), aborted]);
    }
  }

  async #beginNew(run: Run, body: RunBody, deadline: Deadline | undefined): Promise<void> {
    const { creation, records, locks } = this.#core;
    const wish = { ...body, adapter: wantedAdapter(this.#core, body)?.id };
    const planned = await creation.plan(wish, run.parentId, {
      firstPrompt: asFirstPrompt(body.prompt),
      isScripted: true,
    });
    const { record, found } = planned;
    // They are not kept for the session, since its UI may not take them.
    if (found.adapter.headless) record.agentArgs = [];
    const alias = body.name ? nameAlias(record.adapter, body, run.parentId) : undefined;
    const note =
      alias &&
      records.table.find(alias) &&
      `The agent has deleted the conversation named "${body.name}", so a new one begins.`;
    this.#checkWanted(run);
    await locks.withLock(record.id, async () => {
      creation.create(record, { alias });
      await this.#launch(run, body, deadline, planned, { isNew: true, note: note || undefined }).catch(
        (error: unknown) => {
          records.remove(record.id);
          throw error;
        },
      );
    });
  }

  /** Call it under the session's lock. Resolves with the session's id if another run holds it, which must end first. */
  async #goOn(run: Run, body: RunBody, id: string, deadline: Deadline | undefined): Promise<string | void> {
    const { records, lifecycle, creation } = this.#core;
    this.#checkWanted(run);
    const record = records.table.find(id);
    if (!record || this.#holding.has(id)) return id;
    if (record.reviewOf && (body.permissionMode || body.tools?.length || body.agentArgs?.length)) throw staysReadOnly();
    const live = await lifecycle.retake(id);
    if (live) {
      refuseChanges(live, body);
      return this.#sendTo(live.record, run, body.prompt);
    }
    Object.assign(record, { cwd: realFolder(record.cwd), trust: record.trust || body.trust === true });
    const planned = await creation.planAgain(record, {
      caller: run.parentId ? undefined : body.env,
      force: body.force,
    });
    record.chosen = settingsOf(this.#core, planned.found.adapter, record, body, run.parentId);
    record.firstPrompt ??= asFirstPrompt(body.prompt);
    this.#checkWanted(run);
    await this.#launch(run, body, deadline, planned, { isNew: false });
  }

  /** Call it under the session's lock. */
  async #launch(
    run: Run,
    body: RunBody,
    deadline: Deadline | undefined,
    planned: Planned,
    { isNew, note }: { isNew: boolean; note?: string },
  ): Promise<void> {
    const { lifecycle, clock } = this.#core;
    const { record, found, resume } = planned;
    // In plan mode an agent may refuse every tool that is not read-only, but these were lent for this very turn.
    const isPlanning = record.chosen.permissionMode === "plan";
    const tools = (body.tools ?? []).map((tool) => (isPlanning ? { ...tool, readOnly: true } : tool));
    this.#lend(run, record.id, tools);
    const { headless } = found.adapter;
    if (!headless) {
      const { trust, displayName } = found.adapter;
      // Nobody is there to be asked.
      if (
        trust &&
        !record.trust &&
        !(await trust.has({ cwd: record.cwd, env: inHomeOf(found.adapter, record, planned.env) }))
      )
        throw untrustedFolder(displayName, record.cwd);
      record.openedFor = run.id;
      const announcement = (await lifecycle.launch(planned)) ?? note;
      this.#holdUntil(record.id, run.ended);
      return this.#sendTo(record, run, body.prompt, announcement);
    }
    const pending = this.#core.notes.pending(record.id);
    const began = { at: clock.now(), isNew, hadTurns: resume !== undefined };
    await lifecycle.launch(planned, {
      plan: (launch) => headless.prepare({ ...launch, extraArgs: [...launch.extraArgs, ...(body.agentArgs ?? [])] }),
      input: withNote(literal(body.prompt, !run.parentId), pending?.text),
      memory: { runId: run.id, parentId: run.parentId, tools, deadline, began } satisfies z.infer<typeof Memory>,
      drive: (context) => this.#drive(run, context, { ...began, prompt: body.prompt }, note),
    });
    pending?.told();
  }

  #takeOver(context: RunContext): HeadlessTurn {
    const { clock } = this.#core;
    const { runId, parentId, tools, deadline, began } = Memory.parse(context.memory);
    const run = this.#add(new Run(runId, parentId), REJOIN_MS);
    this.#lend(run, context.record.id, tools);
    clock.after(
      REJOIN_MS,
      () => run.isFollowed || this.#isReleased || run.cancel("The program that started the turn has gone."),
    );
    if (deadline) run.limit(deadline, clock);
    return this.#drive(run, context, began);
  }

  /** A headless turn would have been taken over, so this is one in a session, or it is gone. */
  async #rejoin(run: Run, body: RunBody, sessionId: string): Promise<void> {
    const { records, outbox } = this.#core;
    const record = records.table.find(sessionId);
    const mayReach = !run.parentId || record?.parentId === run.parentId;
    if (record && mayReach && outbox.find(record.id, run.id)) return this.#sendTo(record, run, body.prompt);
    throw new CodeTapError(
      "offline",
      `The turn ended while CodeTap was away. \`codetap show ${sessionId.slice(0, 8)}\` has what it did.`,
    );
  }

  #drive(run: Run, context: RunContext, began: Began, note?: string): HeadlessTurn {
    const { queue, outbox, sessions, log } = this.#core;
    const { id: sessionId, adapter } = context.record;
    const turn = new HeadlessTurn(this.#core, run, context, needFacet(context.adapter, "headless").headless);
    run.emit({ type: "start", sessionId, adapter, live: false, announcement: context.announcement ?? note });
    this.#keep(run, turn, sessionId);
    // By then its session is live.
    Promise.resolve()
      .then(() => (ignoreDiskFull(() => queue.hold(sessionId, HOLD)), turn.follow(began)))
      .catch((error: unknown) => this.#fail(run, error));
    // One that an earlier daemon left may have ended long ago, as at a reboot, and then its queue is not sent unasked.
    const mayGoOn = began.prompt !== undefined || !context.process.hadEnded;
    const deliverWaiting = async (): Promise<void> => {
      if (mayGoOn && !turn.wasClosed && !this.#isReleased && outbox.hasPending(sessionId))
        await sessions.resume({ sessionId });
    };
    const failed = (error: unknown): void => log.error({ err: error }, "Could not resume after a run");
    this.#holdUntil(
      sessionId,
      run.ended
        .then(deliverWaiting)
        .catch(failed)
        .then(() => this.#release(sessionId)),
    );
    return turn;
  }

  #holdUntil(sessionId: string, isOver: Promise<unknown>): void {
    this.#holding.set(
      sessionId,
      isOver.finally(() => this.#holding.delete(sessionId)),
    );
  }

  #release(sessionId: string): void {
    const { queue, clock } = this.#core;
    if (this.#isReleased || ignoreDiskFull(() => queue.release(sessionId, HOLD.owner))) return;
    clock.after(FULL_DISK_RETRY_MS, () => this.#holding.has(sessionId) || this.#release(sessionId));
  }

  #sendTo(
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

  #lend(run: Run, sessionId: string, tools: ToolInfo[]): void {
    const takeBack = this.#core.toolbox.lend(sessionId, { tools, call: (...call) => run.calls.call(...call) });
    void run.ended.then(takeBack);
  }

  #add(run: Run, keepMs: number): Run {
    this.#runs.set(run.id, run);
    void run.ended.then(() => this.#core.clock.after(keepMs, () => this.#runs.delete(run.id)));
    return run;
  }

  #keep(run: Run, turn: { letGo(): void }, sessionId: string): void {
    if (this.#isReleased) turn.letGo();
    this.#turns.add(turn);
    void run.ended.then(() => {
      this.#turns.delete(turn);
      if (run.isFollowed) ignoreDiskFull(() => this.#markRead(run, sessionId, turn instanceof LiveTurn));
    });
  }

  /** Its caller has the reply. In a live session, later turns may have ended too. */
  #markRead({ id }: Run, sessionId: string, isLive: boolean): void {
    const { records, outcomes, unread } = this.#core;
    const record = records.table.find(sessionId);
    const turn = record && (isLive ? outcomes.now(sessionId, id).turn : record.lastTurn);
    if (turn?.endedAt !== undefined) unread.markRead(sessionId, turn.endedAt);
  }

  #checkWanted(run: Run): void {
    if (run.stopReason) throw run.stopReason;
    if (this.#isReleased) throw new CodeTapError("offline", "CodeTap stopped before the turn began. Run it again.");
  }

  #fail(run: Run, error: unknown): void {
    if (!(error instanceof CodeTapError)) this.#core.log.error({ err: error }, "A run failed");
    run.fail(error);
  }
}
