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
import type { JsonSchema, RunBody } from "../../protocol/run.ts";
import { ToolInfo } from "../../protocol/tools.ts";
import { addToNote } from "../../protocol/upload-rules.ts";
import { EndedTries } from "./ended-tries.ts";
import { type Began, HeadlessTurn } from "./headless-turn.ts";
import { closeOpenedFor, LiveTurn } from "./live-turn.ts";
import { type FirstTry, Run } from "./run.ts";
import { SchemaRun, tryIds } from "./schema-run.ts";
import { refuseChanges, settingsOf } from "./settings.ts";
import { findTarget, nameAlias, wantedAdapter } from "./target.ts";

/** What a daemon that takes over must know of a headless turn. */
const Memory = z.object({
  runId: z.string(),
  parentId: z.string().optional(),
  tools: z.array(ToolInfo),
  deadline: z.object({ at: z.number(), seconds: z.number() }).optional(),
  began: z.object({ at: z.number(), isNew: z.boolean(), hadTurns: z.boolean() }),
  firstTry: z.custom<FirstTry>().optional(),
  isTry: z.boolean().optional(),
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
  /** By session: the run with a schema that may need it for a second try. */
  readonly #reserved = new Map<string, Run>();
  readonly #endedTries: EndedTries;
  #isReleased = false;

  /** Make it before the agents of an earlier daemon are taken over. */
  constructor(core: CoreApi) {
    this.#core = core;
    this.#endedTries = new EndedTries(core.home.tries);
    const removeLeftovers = this.#endedTries.leftovers();
    if (removeLeftovers) core.clock.after(REJOIN_MS, () => this.#isReleased || removeLeftovers());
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
    const { timeoutSeconds: seconds, schema, rejoin } = body;
    const ids = schema ? tryIds(body.id) : [];
    const takenOver = ids.flatMap((id) => this.#findTry({ id, rejoin }, parentId) ?? []).at(-1);
    const began = (rejoin && outbox.find(rejoin.sessionId, ids[0] ?? body.id)?.createdAt) ?? clock.now();
    const deadline =
      takenOver?.deadline ?? (seconds === undefined ? undefined : { at: began + seconds * 1000, seconds });
    if (deadline) run.limit(deadline, clock);
    run.isReplayed = takenOver !== undefined;
    const work = schema ? this.#withSchema(run, body, schema).carryOut(takenOver) : this.#carryOut(run, body);
    work.catch((error: unknown) => this.#fail(run, error));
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

  #carryOut(run: Run, body: RunBody): Promise<void> {
    return body.rejoin ? this.#rejoin(run, body, body.rejoin.sessionId) : this.#begin(run, body);
  }

  #withSchema(whole: Run, given: RunBody, schema: JsonSchema): SchemaRun {
    const { outbox, clock } = this.#core;
    void whole.ended.then(() => this.#isReleased || this.#endedTries.forget(tryIds(whole.id)));
    return new SchemaRun(whole, given, schema, {
      start: (body, firstTry) => {
        const known = this.#findTry(body, whole.parentId);
        if (known) return known;
        const run = this.#add(new Run(body.id, whole.parentId), 0);
        run.firstTry = firstTry;
        run.leavesOpen = !firstTry;
        this.#saveAtEnd(run);
        if (whole.deadline) run.limit(whole.deadline, clock);
        const isUnsent = firstTry && !outbox.find(firstTry.result.sessionId, run.id);
        this.#carryOut(run, isUnsent ? { ...body, rejoin: undefined } : body).catch((error: unknown) => {
          // The caller then loses its connection, and the next daemon makes the second try.
          if (!(firstTry && this.#isReleased)) this.#fail(run, error);
        });
        return run;
      },
      reserve: (sessionId) => {
        if (this.#reserved.has(sessionId)) return;
        this.#reserved.set(sessionId, whole);
        void whole.ended.then(() => this.#reserved.delete(sessionId));
      },
      tidy: async (sessionId) => {
        if (!this.#isReleased) await closeOpenedFor(this.#core, sessionId, tryIds(whole.id)[0]);
      },
    });
  }

  #findTry({ id, rejoin }: Pick<RunBody, "id" | "rejoin">, parentId: string | undefined): Run | undefined {
    return this.find(id, parentId) ?? (rejoin && this.#endedTries.find(id, parentId));
  }

  #saveAtEnd(run: Run): void {
    run.beforeEnd = (end) => this.#endedTries.save(run, end);
  }

  /** Settles when no other run is in this one's way. Undefined if none is. */
  #turnAt(sessionId: string, run: Run): Promise<unknown> | undefined {
    return this.#holding.get(sessionId) ?? (run.firstTry ? undefined : this.#reserved.get(sessionId)?.ended);
  }

  async #begin(run: Run, given: RunBody): Promise<void> {
    const { locks } = this.#core;
    const { text } = readMessage({ text: given.prompt, as: "text" }, !run.parentId);
    const body = { ...given, prompt: text, cwd: realFolder(given.cwd) };
    const aborted = once(run.signal, "abort");
    for (;;) {
      // Two first runs of one name must not begin two conversations.
      const holder = await locks.withLock(`run ${body.cwd} ${body.name ?? body.id}`, () => {
        const { id } = findTarget(this.#core, body, run.parentId) ?? {};
        return id ? locks.withLock(id, () => this.#goOn(run, body, id)) : this.#beginNew(run, body);
      });
      if (!holder) return;
      await Promise.race([this.#turnAt(holder, run), aborted]);
    }
  }

  async #beginNew(run: Run, body: RunBody): Promise<void> {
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
      await this.#launch(run, body, planned, { isNew: true, note: note || undefined }).catch((error: unknown) => {
        records.remove(record.id);
        throw error;
      });
    });
  }

  /** Call it under the session's lock. Resolves with the session's id if another run holds it, which must end first. */
  async #goOn(run: Run, body: RunBody, id: string): Promise<string | void> {
    const { records, lifecycle, creation } = this.#core;
    this.#checkWanted(run);
    const record = records.table.find(id);
    if (!record || this.#turnAt(id, run)) return id;
    if (record.reviewOf && (body.permissionMode || body.tools?.length || body.agentArgs?.length)) throw staysReadOnly();
    const live = await lifecycle.retake(id);
    if (live && run.firstTry && live.record.openedFor === run.firstTry.id) {
      // It was left open for this try, since some agents cannot resume.
      live.record.openedFor = run.id;
      records.table.save(live.record);
      this.#lend(run, id, toolsFor(live.record, body));
      this.#holdUntil(id, run.ended);
      return this.#sendTo(live.record, run, body.prompt);
    }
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
    await this.#launch(run, body, planned, { isNew: false });
  }

  /** Call it under the session's lock. */
  async #launch(
    run: Run,
    body: RunBody,
    planned: Planned,
    { isNew, note }: { isNew: boolean; note?: string },
  ): Promise<void> {
    const { lifecycle, clock } = this.#core;
    const { record, found, resume } = planned;
    const tools = toolsFor(record, body);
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
    const { id: runId, parentId, deadline, firstTry } = run;
    const pending = this.#core.notes.pending(record.id);
    const began = { at: clock.now(), isNew, hadTurns: resume !== undefined };
    await lifecycle.launch(planned, {
      plan: (launch) =>
        headless.prepare({ ...launch, extraArgs: [...launch.extraArgs, ...(body.agentArgs ?? [])] }, body.schema),
      input: addToNote(literal(body.prompt, !run.parentId), pending?.text),
      memory: { runId, parentId, tools, deadline, began, firstTry, isTry: !!body.schema } satisfies z.infer<
        typeof Memory
      >,
      drive: (context) => this.#drive(run, context, { ...began, prompt: body.prompt }, note),
    });
    pending?.told();
  }

  #takeOver(context: RunContext): HeadlessTurn {
    const { clock } = this.#core;
    const { runId, parentId, tools, deadline, began, firstTry, isTry } = Memory.parse(context.memory);
    const run = this.#add(new Run(runId, parentId), REJOIN_MS);
    run.firstTry = firstTry;
    if (isTry) this.#saveAtEnd(run);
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

/** In plan mode an agent may refuse every tool that is not read-only, but these were lent for this very turn. */
function toolsFor({ chosen }: SessionRecord, { tools = [] }: RunBody): ToolInfo[] {
  return chosen.permissionMode === "plan" ? tools.map((tool) => ({ ...tool, readOnly: true })) : tools;
}
