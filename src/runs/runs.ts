import { once } from "node:events";
import { z } from "zod";
import { literal } from "../adapters/shared/composer.ts";
import { CodeTapError } from "../protocol/errors.ts";
import type { RunBody } from "../protocol/run.ts";
import { ToolInfo } from "../protocol/tools.ts";
import type { Core } from "../sessions/core.ts";
import { findAgent, findAgentAgain } from "../sessions/find-agent.ts";
import { conversationToResume } from "../sessions/launch-policy.ts";
import { remember } from "../sessions/launch-rows.ts";
import { homeVariablesOf } from "../sessions/launcher.ts";
import type { Launched } from "../sessions/launcher.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import type { LiveSession } from "../sessions/live-session.ts";
import { staysReadOnly } from "../sessions/modes.ts";
import { refuseIfTooMany } from "../sessions/limits.ts";
import { readMessage } from "../sessions/outbox.ts";
import { asFirstPrompt, newRecord } from "../sessions/records.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { realFolder } from "../system/folders.ts";
import { HeadlessTurn } from "./headless-turn.ts";
import type { Began } from "./headless-turn.ts";
import { LiveTurn } from "./live-turn.ts";
import { findProcess, isRunning, startProcess } from "./process.ts";
import type { AgentProcess } from "./process.ts";
import { Run } from "./run.ts";
import type { Deadline } from "./run.ts";
import { refuseChanges, settingsOf } from "./settings.ts";
import { findTarget, nameAlias, wantedAdapter } from "./target.ts";

/** What a daemon that takes over must know of a headless turn. */
const Memory = z.object({
  runId: z.string(),
  parentId: z.string().optional(),
  pid: z.number(),
  startTick: z.string().optional(),
  tools: z.array(ToolInfo),
  deadline: z.object({ at: z.number(), seconds: z.number() }).optional(),
  began: z.object({ at: z.number(), isNew: z.boolean(), hadTurns: z.boolean() }),
});
/** How long the end of a turn that was taken over is kept for its caller. */
const REJOIN_MS = 60_000;

/** Scripted turns. One goes into its conversation's live session if there is one, and else gets a process of its own. */
export class Runs {
  readonly #core: Core;
  readonly #lifecycle: Lifecycle;
  readonly #sessions: Sessions;
  readonly #runs = new Map<string, Run>();
  readonly #turns = new Set<{ release(): void }>();
  /** By session: settles when its headless turn is over. */
  readonly #holding = new Map<string, Promise<unknown>>();
  #isReleased = false;

  constructor(core: Core, lifecycle: Lifecycle, sessions: Sessions) {
    this.#core = core;
    this.#lifecycle = lifecycle;
    this.#sessions = sessions;
  }

  /** The daemon is stopping, so a connection that closes says nothing about its caller. */
  get isReleased(): boolean {
    return this.#isReleased;
  }

  /** `parentId` is the session whose agent asks, if it is not the user. Any failure is the run's end. */
  start(body: RunBody, parentId?: string): Run {
    const run = this.#add(new Run(body.id, parentId), 0);
    const { timeoutSeconds: seconds } = body;
    const began = (body.rejoin && this.#core.outbox.find(body.rejoin.sessionId, body.id)?.createdAt) ?? Date.now();
    const deadline = seconds === undefined ? undefined : { at: began + seconds * 1000, seconds };
    if (deadline) run.limit(deadline);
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

  /** Finds the headless turns that an earlier daemon left, running or not. */
  async recover(): Promise<void> {
    const { store, log } = this.#core;
    for (const stored of store.launches.all().filter(({ headless }) => headless))
      await this.#takeOver(stored).catch((error: unknown) => log.error({ err: error }, "Could not take over a run"));
  }

  /** Lets go of every turn, which goes on. */
  release(): void {
    this.#isReleased = true;
    for (const turn of this.#turns) turn.release();
  }

  async #begin(run: Run, given: RunBody, deadline: Deadline | undefined): Promise<void> {
    const lifecycle = this.#lifecycle;
    const { text } = readMessage({ text: given.prompt, as: "text" }, !run.parentId);
    const body = { ...given, prompt: text, cwd: realFolder(given.cwd) };
    const aborted = once(run.signal, "abort");
    for (;;) {
      // Two first runs of one name must not begin two conversations.
      const holder = await lifecycle.inTurn(`run ${body.cwd} ${body.name ?? body.id}`, () => {
        const { id } = findTarget(this.#core, body, run.parentId) ?? {};
        return id ? lifecycle.inTurn(id, () => this.#goOn(run, body, id, deadline)) : this.#launch(run, body, deadline);
      });
      if (!holder) return;
      await Promise.race([this.#holding.get(holder), aborted]);
    }
  }

  /** Call it in the session's turn. Resolves with the session's id if another run holds it, which must end first. */
  async #goOn(run: Run, body: RunBody, id: string, deadline: Deadline | undefined): Promise<string | void> {
    this.#checkWanted(run);
    const record = this.#core.records.table.find(id);
    if (!record || this.#holding.has(id)) return id;
    if (record.reviewOf && (body.permissionMode || body.tools?.length || body.agentArgs?.length)) throw staysReadOnly();
    const live = this.#lifecycle.get(id) ?? (await this.#lifecycle.retake(id));
    if (!live) return this.#launch(run, body, deadline, record);
    refuseChanges(live, body);
    this.#sendTo(live, run, body.prompt);
  }

  async #launch(run: Run, body: RunBody, deadline: Deadline | undefined, known?: SessionRecord): Promise<void> {
    const { records, store } = this.#core;
    const [sessions, { parentId }] = [this.#sessions, run];
    const caller = parentId ? undefined : body.env;
    const { found, env, provider } = known
      ? { ...(await findAgentAgain(this.#core, known, { caller, isLive: false })), provider: undefined }
      : await findAgent(this.#core, wantedAdapter(this.#core, body)?.id, {
          cwd: body.cwd,
          caller,
          relative: records.table.find(parentId ?? ""),
        });
    const { adapter } = found;
    const firstPrompt = asFirstPrompt(body.prompt);
    const homeVariables = homeVariablesOf(adapter, env);
    const record = known ?? newRecord({ adapter: adapter.id, cwd: body.cwd, parentId, homeVariables, provider });
    sessions.refuseIfHeld(record.id);
    if (parentId && !known) refuseIfTooMany(this.#core, this.#lifecycle, parentId);
    record.chosen = settingsOf(adapter, record, body, parentId ? sessions.parent(parentId) : undefined);
    const alias = !known && body.name ? nameAlias(adapter.id, body, parentId) : undefined;
    const isNameReused = alias !== undefined && records.table.find(alias) !== undefined;
    Object.assign(record, { cwd: realFolder(record.cwd), trust: record.trust || body.trust === true });
    record.firstPrompt ??= firstPrompt;
    const resume = known && (await conversationToResume(this.#core, this.#lifecycle, adapter, record, env, body.force));
    this.#checkWanted(run);

    // In plan mode an agent may refuse every tool that is not read-only, but these were lent for this very turn.
    const isPlanning = record.chosen.permissionMode === "plan";
    const tools = (body.tools ?? []).map((tool) => (isPlanning ? { ...tool, readOnly: true } : tool));
    const began = { at: Date.now(), isNew: !known, hadTurns: resume !== undefined };
    this.#lend(run, record.id, tools);
    let agent: AgentProcess | undefined;
    const launched = await this.#lifecycle.launcher
      .start(record, found, env, resume, {
        // Not kept for the session, since its UI may not take them.
        prepare: (launch) =>
          adapter.headless.prepare({ ...launch, extraArgs: [...launch.extraArgs, ...(body.agentArgs ?? [])] }),
        spawn: async (program, { folder }) => {
          // Before the agent can say a word, so that no crash leaves a conversation without its name.
          if (alias) store.sessions.addAlias(alias, record.id);
          agent = await startProcess(program, folder, literal(body.prompt, !parentId));
        },
      })
      .catch((error: unknown) => {
        if (!known) records.table.remove(record.id);
        throw error;
      });
    if (!agent) throw new Error("The launch started no process");
    if (isNameReused)
      launched.announcement ??= `The agent has deleted the conversation named "${body.name}", so a new one begins.`;
    const { pid, startTick } = agent;
    const memory: z.infer<typeof Memory> = { runId: run.id, parentId, pid, startTick, tools, deadline, began };
    remember(this.#core, { record, stored: launched.stored }, memory);
    this.#core.log.info(
      { sessionId: record.id, adapter: adapter.id, version: found.version, resume },
      "Launched headless",
    );
    this.#follow(run, record, launched, agent, { ...began, prompt: body.prompt });
  }

  async #takeOver(stored: LaunchRecord): Promise<void> {
    const { records, agents, environments } = this.#core;
    const record = records.get(stored.sessionId);
    const memory = Memory.safeParse(stored.memory).data;
    if (!memory) return this.#lifecycle.finish(record, stored.id, undefined);
    const run = this.#add(new Run(memory.runId, memory.parentId), REJOIN_MS);
    const agent = findProcess(memory.pid, memory.startTick);
    const launch = this.#lifecycle.launcher.describe(record, stored, await environments.recent());
    this.#lend(run, record.id, memory.tools);
    // One that has ended may have done so long ago, as at a reboot, and then its queue is not sent unasked.
    const launched = { adapter: agents.adapter(record.adapter), launch, stored };
    this.#follow(run, record, launched, agent, memory.began, isRunning(agent));
    setTimeout(() => run.isFollowed || run.cancel("The program that started the turn has gone."), REJOIN_MS).unref();
    if (memory.deadline) run.limit(memory.deadline);
  }

  /** A headless turn would have been taken over, so this is one in a live session, or it is gone. */
  async #rejoin(run: Run, body: RunBody, sessionId: string): Promise<void> {
    const live = this.#lifecycle.get(sessionId);
    const mayReach = !run.parentId || live?.record.parentId === run.parentId;
    if (live && mayReach && this.#core.outbox.find(sessionId, run.id)) return this.#sendTo(live, run, body.prompt);
    throw new CodeTapError(
      "offline",
      `The turn ended while CodeTap was away. \`codetap show ${sessionId.slice(0, 8)}\` has what it did.`,
    );
  }

  #follow(
    run: Run,
    record: SessionRecord,
    launched: Launched,
    agent: AgentProcess,
    began: Began,
    mayGoOn = true,
  ): void {
    const turn = new HeadlessTurn(this.#core, this.#lifecycle, run, record, launched, agent);
    const { announcement } = launched;
    run.emit({ type: "start", sessionId: record.id, adapter: record.adapter, live: false, announcement });
    this.#keep(run, turn);
    turn.follow(began).catch((error: unknown) => this.#fail(run, error));
    const isOver = run.ended.then(async () => {
      if (mayGoOn && !turn.wasClosed && !this.#isReleased)
        await this.#deliverWaiting(record.id, began.at).catch((error: unknown) =>
          this.#core.log.error({ err: error }, "Could not resume after a run"),
        );
      this.#holding.delete(record.id);
    });
    this.#holding.set(record.id, isOver);
  }

  /** A message that was sent during the run resumes the session, as it would have done a moment later. */
  async #deliverWaiting(sessionId: string, since: number): Promise<void> {
    const { outbox } = this.#core;
    const waiting = outbox
      .unsettled(sessionId)
      .filter(({ state, createdAt }) => state === "queued" && createdAt >= since);
    if (waiting.length === 0) return;
    await this.#sessions.resume({ sessionId });
    for (const message of waiting) outbox.update(message, { held: undefined });
    this.#lifecycle.get(sessionId)?.courier.pump();
  }

  #sendTo(live: LiveSession, run: Run, prompt: string): void {
    const turn = new LiveTurn(this.#core, this.#sessions, run, live);
    run.emit({ type: "start", sessionId: live.record.id, adapter: live.record.adapter, live: true });
    this.#keep(run, turn);
    turn.send(prompt);
  }

  #lend(run: Run, sessionId: string, tools: ToolInfo[]): void {
    const takeBack = this.#core.toolbox.lend(sessionId, { tools, call: (...call) => run.calls.call(...call) });
    void run.ended.then(takeBack);
  }

  #add(run: Run, keepMs: number): Run {
    this.#runs.set(run.id, run);
    void run.ended.then(() => setTimeout(() => this.#runs.delete(run.id), keepMs).unref());
    return run;
  }

  #keep(run: Run, turn: { release(): void }): void {
    if (this.#isReleased) turn.release();
    this.#turns.add(turn);
    void run.ended.then(() => this.#turns.delete(turn));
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
