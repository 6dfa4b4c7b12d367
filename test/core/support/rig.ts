import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { Core } from "../../../src/core/core.ts";
import type { Notice } from "../../../src/features/notify/notifier.ts";
import type { Config } from "../../../src/platform/config-file.ts";
import { defaultConfig } from "../../../src/platform/config.ts";
import { findHome } from "../../../src/platform/home.ts";
import type { Item } from "../../../src/protocol/item.ts";
import type { Message } from "../../../src/protocol/message.ts";
import type { OpenRequest } from "../../../src/protocol/request.ts";
import type { RunBody, RunEnd } from "../../../src/protocol/run.ts";
import type { Session, StartBody } from "../../../src/protocol/session.ts";
import type { TaskBody, TaskDetail, TaskState } from "../../../src/protocol/task.ts";
import type { Turn } from "../../../src/protocol/turn.ts";
import { Project } from "../../unit/changes/project.ts";
import { BARE, Machine } from "./adapters.ts";
import type { Model, ScriptedAgent } from "./agent.ts";
import { TestClock } from "./clock.ts";
import { type Setting, TestDaemon } from "./daemon.ts";

const PATIENCE_MS = 30_000;

export interface RigOptions {
  config?: Partial<Omit<Config, "tasks">> & { tasks?: Partial<Config["tasks"]> };
  /** With these, the project is a git repository whose first commit holds them. */
  files?: Record<string, string>;
}

/** A machine with scripted agents and a daemon, all in the test's own process. It lasts for the running test. */
export class Rig {
  readonly clock = new TestClock();
  readonly project: Project;
  readonly model: Model;
  readonly machine: Machine;
  readonly notices: Notice[] = [];
  /** What the daemons logged as errors. A test that expects one takes it out. */
  readonly errors: string[] = [];
  readonly #setting: Setting;
  readonly #daemons: TestDaemon[] = [];

  static create(options: RigOptions = {}): Promise<Rig> {
    return Rig.started(new Rig(options));
  }

  protected static async started<Kind extends Rig>(rig: Kind): Promise<Kind> {
    onTestFinished(() => rig.dispose());
    await rig.startDaemon();
    return rig;
  }

  protected constructor({ config = {}, files }: RigOptions) {
    const { clock, notices, errors } = this;
    const defaults = defaultConfig();
    let ids = 0;
    this.project = files ? Project.committed(files) : new Project();
    this.model = { clock, turns: [], script: (prompt) => prompt, nextId: () => `i${++ids}` };
    this.machine = new Machine(this.model);
    this.#setting = {
      home: findHome({ CODETAP_HOME: this.project.at("../.codetap") }),
      // Most tests have no use for checkpoints, which take git's time at every turn.
      config: {
        ...defaults,
        checkpoints: { ...defaults.checkpoints, enabled: false },
        ...config,
        tasks: { ...defaults.tasks, ...config.tasks },
      },
      env: this.project.env,
      machine: this.machine,
      clock,
      notices,
      errors,
    };
  }

  get daemon(): TestDaemon {
    const daemon = this.#daemons.at(-1);
    if (!daemon) throw new Error("No daemon has started");
    return daemon;
  }

  get core(): Core {
    return this.daemon.core;
  }

  get work(): TestDaemon["work"] {
    return this.daemon.work;
  }

  /** Every prompt that an agent has taken, in order. */
  get prompts(): string[] {
    return this.model.turns.map(({ prompt }) => prompt);
  }

  async startDaemon(): Promise<void> {
    this.#daemons.push(new TestDaemon(this.#setting));
    await this.settle(this.daemon.start());
  }

  killDaemon(): Promise<void> {
    return this.daemon.kill();
  }

  /** Kills the daemon, and starts another after `meanwhile`. */
  async crash(meanwhile?: () => unknown): Promise<void> {
    await this.killDaemon();
    await meanwhile?.();
    await this.startDaemon();
  }

  /** Lets time pass in small steps until `check` gives something. Real work, such as git's, goes on meanwhile. */
  async until<T>(what: string, check: () => T): Promise<NonNullable<Exclude<T, false>>> {
    const timeout = new Error(`Waited in vain for ${what}`);
    const deadline = performance.now() + PATIENCE_MS;
    for (let step = 0; performance.now() < deadline; step++) {
      const value = check();
      if (value) return value as NonNullable<Exclude<T, false>>;
      await this.clock.pass(2);
      if (step > 50) await sleep(1);
    }
    throw timeout;
  }

  /** Lets time pass until a call has ended. */
  async settle<T>(call: Promise<T>): Promise<T> {
    let isOver = false;
    const note = (): boolean => (isOver = true);
    void call.then(note, note);
    await this.until("a call to end", () => isOver);
    return call;
  }

  /** A new idle session. */
  async start(body: Partial<StartBody> = {}, parentId?: string): Promise<Chat> {
    const { sessionId } = await this.settle(
      this.core.sessions.start({ cwd: this.project.root, adapter: BARE, ...body }, parentId),
    );
    const chat = new Chat(this, sessionId);
    if (!body.prompt) await chat.reach("idle");
    return chat;
  }

  run(prompt: string, body: Partial<RunBody> = {}): Promise<RunEnd> {
    return this.work.runs.start({ id: this.model.nextId(), cwd: this.project.root, prompt, ...body }).ended;
  }

  /** A task's id is its session's. */
  async task(brief: string, body: Partial<TaskBody> = {}, leadId?: string): Promise<Chat> {
    const created = this.work.tasks.create({ cwd: this.project.root, adapter: BARE, brief, ...body }, leadId);
    return new Chat(this, (await this.settle(created)).taskId);
  }

  async dispose(): Promise<void> {
    if (this.#daemons.length > 0) await this.killDaemon();
    for (const { db } of this.#daemons.splice(0)) db.close();
    if (this.errors.length > 0) throw new Error(`The daemon logged errors:\n${this.errors.splice(0).join("")}`);
  }
}

/** One session of a rig, whichever daemon runs. */
export class Chat {
  readonly id: string;
  readonly #rig: Rig;

  constructor(rig: Rig, id: string) {
    this.#rig = rig;
    this.id = id;
  }

  get session(): Session {
    return this.#rig.core.catalog.session(this.id);
  }

  get task(): TaskDetail {
    return this.#rig.work.tasks.get(this.id);
  }

  get turns(): Turn[] {
    return this.#rig.core.turns.of(this.id);
  }

  get requests(): OpenRequest[] {
    return this.#rig.core.inbox.list().filter(({ sessionId }) => sessionId === this.id);
  }

  /** The unsettled messages, as a client that follows the changes has them. */
  get queue(): Message[] {
    return this.#rig.daemon.view.messages.filter(({ sessionId }) => sessionId === this.id);
  }

  get agent(): ScriptedAgent {
    const agent = this.#rig.machine.agents.get(this.#rig.core.store.launches.ofSession(this.id)?.id ?? "");
    if (!agent) throw new Error("The session has no agent");
    return agent;
  }

  async items(limit = 50): Promise<Item[]> {
    return (await this.#rig.core.catalog.items(this.id, { limit })).items;
  }

  /** The message's id is its text, unless that is given. */
  async send(text: string, id = text): Promise<Message> {
    const { sessions, outbox } = this.#rig.core;
    return outbox.describe(await this.#rig.settle(sessions.send(this.id, { id, text }, true)));
  }

  /** Sends a message, and gives the turn once that is over. */
  async say(text: string): Promise<Turn | undefined> {
    await this.send(text);
    return this.outcomeOf(text);
  }

  async outcomeOf(messageId: string): Promise<Turn | undefined> {
    const now = (): ReturnType<Core["outcomes"]["now"]> => this.#rig.core.outcomes.now(this.id, messageId);
    await this.#rig.until(`the end of "${messageId}"`, () => now().isOver);
    return now().turn;
  }

  /** Begins a turn that waits for `agent.goOn()`, and then takes the other steps. */
  async hold(rest = ""): Promise<void> {
    await this.send(`#hold ${rest}`.trim());
    await this.held();
  }

  async held(): Promise<void> {
    await this.#rig.until("the turn to be held", () => this.session.step === "Writing");
  }

  request(): Promise<OpenRequest> {
    return this.#rig.until("a request", () => this.requests[0]);
  }

  /** How many of the prompts that its agents took hold this text. */
  async heard(text: string): Promise<number> {
    return (await this.items(500)).filter((item) => item.kind === "user" && item.text.includes(text)).length;
  }

  async answer(option: string, text?: string): Promise<void> {
    const { id } = await this.request();
    await this.#rig.settle(this.#rig.core.controls.answer(id, { option, text }));
  }

  async reach(state: Session["state"]): Promise<void> {
    await this.#rig.until(`the session to be ${state}`, () => this.session.state === state);
  }

  async reachTask(state: TaskState): Promise<TaskDetail> {
    await this.#rig.until(`the task to be ${state}`, () => this.task.state === state);
    return this.task;
  }
}
