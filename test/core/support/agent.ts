import fs from "node:fs";
import { dirname, join } from "node:path";
import type { AgentEvent, AgentState, Launch } from "../../../src/agents/adapter.ts";
import type { TurnEnd } from "../../../src/agents/conversation/format.ts";
import type { JournalEntry } from "../../../src/agents/conversation/journal.ts";
import { diffTexts, toolCall, USERS_SHELL, withDiff } from "../../../src/agents/conversation/tool-call.ts";
import { alreadyAnswered } from "../../../src/agents/shared/requests.ts";
import type { Ending } from "../../../src/core/hosts/host.ts";
import type { Clock } from "../../../src/platform/clock.ts";
import type { Item, ToolItem } from "../../../src/protocol/item.ts";
import { sleep } from "./clock.ts";

export type How = Omit<TurnEnd, "at">;

/** What all the scripted agents of a test have in common, as real ones share a model. */
export interface Model {
  clock: Clock;
  /** Every prompt that an agent has taken, with how its turn ended. */
  turns: { prompt: string; outcome?: How["outcome"]; agent: ScriptedAgent }[];
  /** Gives the steps for a prompt. By default they are the prompt's own. */
  script: (prompt: string) => string;
  /** Until then every call meets the plan's limit. A `silent` one does not say when it ends. */
  limit?: { until: number; silent?: boolean };
  nextId(): string;
}

const STEP = /#([a-z-]+)(?::(\S+))?/g;
const ALLOW_OR_DENY = [
  { id: "allow", label: "Allow" },
  { id: "deny", label: "Deny" },
];

/**
 * An agent's process, which outlives any daemon. It follows the steps in a prompt, and then replies `echo: PROMPT`.
 *
 * - `#hold` streams a word and waits for `goOn`. `#retry` waits too, and says that it tries a model call again.
 * - `#ask` asks for an approval. `#write:FILE=TEXT` writes a file with a command, and `#edit:FILE=TEXT`
 *   with an edit tool. `#tools:N` makes N calls with long output.
 * - `#fail`, `#limit` and `#refuse` end the turn so. `#mute` ends it with no word of how. `#die` ends the process.
 * - `#run[:COMMAND]` is in a tool call until `goOn`. `#say:WORD` replies with that word.
 * - `#background` leaves work running after the turn, until `goOn`.
 *
 * With the model `unknown`, it ends as it starts.
 */
export class ScriptedAgent {
  readonly pid: number;
  readonly launch: Launch;
  readonly conversationId: string;
  /** All that it has finished, which a driver can ask for again. */
  readonly log: JournalEntry[] = [];
  readonly ended: Promise<Ending>;
  state: AgentState = { activity: "starting", requests: [] };
  ending: Ending | undefined;
  /** What a restart would cost. */
  unfinished: string[] = [];
  hasDraft = false;
  promptedAt = 0;
  /** It goes on by itself so long after the reset of a limit. */
  ownDelayMs: number | undefined;
  listener: ((event: AgentEvent) => void) | undefined;
  readonly #model: Model;
  #tellEnd = (_: Ending): void => undefined;
  #turn: Model["turns"][number] | undefined;
  #cancelOwn: (() => void) | undefined;
  #wake = (): void => undefined;

  constructor(model: Model, pid: number, launch: Launch) {
    this.#model = model;
    this.pid = pid;
    this.launch = launch;
    this.conversationId = launch.resume ?? `${model.nextId()}-conversation`;
    this.ended = new Promise((resolve) => (this.#tellEnd = resolve));
    if (launch.settings.model === "unknown")
      model.clock.after(15, () => this.exit({ code: 1, lastWords: "No such model" }));
    model.clock.after(20, () => this.#turn || this.#report({ activity: "idle" }));
  }

  get isInTurn(): boolean {
    return this.#turn !== undefined;
  }

  /** From CodeTap, or typed at the desk. */
  take(prompt: string): void {
    if (this.ending) return;
    if (this.#turn) throw new Error(`"${prompt}" came in the middle of the turn "${this.#turn.prompt}"`);
    if (prompt === "/exit") return void this.#model.clock.after(1, () => this.exit({ code: 0 }));
    if (prompt.startsWith("/")) return;
    this.cancelGoingOn();
    const turn = (this.#turn = { prompt, agent: this });
    this.#model.turns.push(turn);
    this.promptedAt = this.#model.clock.now();
    void this.#work(turn);
  }

  /** Ends a `#hold`, a `#retry`, a `#run`, or work in the background. */
  goOn(): void {
    if (this.state.inBackground) this.#report({ activity: "idle" });
    this.#wake();
  }

  cancelGoingOn(): void {
    if (!this.#cancelOwn) return;
    this.#cancelOwn();
    this.#cancelOwn = undefined;
    this.#report(this.state);
  }

  /** The user runs a `!` command at the desk. */
  runShell(): void {
    this.#save({
      id: this.#model.nextId(),
      kind: "tool",
      name: USERS_SHELL,
      category: "shell",
      summary: "ls",
      status: "done",
    });
    this.#end({ outcome: "completed" });
  }

  /** A subagent or a command that its last turn began comes to an end. */
  finishLate(): void {
    this.#call("done", "");
  }

  /** The user's `/clear` takes effect. */
  clear(): void {
    this.listener?.({ type: "conversation", id: this.#model.nextId() });
  }

  interrupt(): void {
    if (this.#turn) this.#end({ outcome: "interrupted" });
  }

  stream(id: string, delta: string): void {
    this.listener?.({ type: "text", id, kind: "assistant", delta });
  }

  exit(ending: Ending): void {
    this.#turn = this.listener = undefined;
    this.#tellEnd((this.ending ??= ending));
  }

  async #work(turn: Model["turns"][number]): Promise<void> {
    const { clock, script } = this.#model;
    const steps = [...script(turn.prompt).matchAll(STEP)].map(([, name, argument = ""]) => ({ name, argument }));
    const has = (name: string): boolean => steps.some((step) => step.name === name);
    const isOver = async (wait: Promise<unknown> = sleep(clock, 5)): Promise<boolean> => {
      await wait;
      return this.#turn !== turn;
    };
    const held = (): Promise<void> => new Promise((resolve) => (this.#wake = resolve));
    const replyId = this.#model.nextId();
    let reply = `echo: ${turn.prompt}`;
    if (await isOver()) return;
    this.#report({ activity: "busy" });
    if (has("refuse")) {
      this.listener?.({ type: "receipt", text: turn.prompt });
      return this.#end({ outcome: "refused", reason: "No secrets in prompts" });
    }
    this.#save({ id: this.#model.nextId(), kind: "user", text: turn.prompt });
    for (const { name, argument } of steps) {
      if ((await isOver()) || this.#meetsLimit()) return;
      if (name === "hold") this.stream(replyId, "echo: ");
      if (name === "retry") this.#report({ activity: "busy", trouble: "Retrying: the rate limit was reached" });
      if ((name === "hold" || name === "retry") && (await isOver(held()))) return;
      if (name === "run") {
        const command = decodeURIComponent(argument);
        const id = this.#call("running", "", undefined, command);
        if (await isOver(held())) return;
        this.#call("done", "", id, command);
      }
      if (name === "say") reply = argument;
      if (name === "write") this.#write(argument);
      if (name === "edit") this.#edit(argument);
      if (name === "tools")
        for (let call = 0; call < Number(argument); call++) this.#call("done", "output ".repeat(200));
      if (name === "ask") reply = await this.#ask();
      if (this.#turn !== turn) return;
      if (name === "fail") return this.#end({ outcome: "failed", reason: "The model is overloaded" });
      if (name === "limit")
        return this.#end({ outcome: "limited", reason: "Resets at noon", resetsAt: clock.now() + 3600_000 });
      if (name === "mute") return this.#end(undefined);
      if (name === "die") return this.exit({ code: 1, lastWords: "Out of memory" });
    }
    if ((await isOver()) || this.#meetsLimit()) return;
    this.#save({ id: replyId, kind: "assistant", text: reply });
    this.#end({ outcome: "completed" }, has("background"));
  }

  #meetsLimit(): boolean {
    const { clock, limit } = this.#model;
    if (!limit || limit.until <= clock.now()) return false;
    if (this.ownDelayMs !== undefined)
      this.#cancelOwn = clock.after(limit.until + this.ownDelayMs - clock.now(), () => this.take("its own go on"));
    this.#end({ outcome: "limited", reason: "Used up", resetsAt: limit.silent ? undefined : limit.until });
    return true;
  }

  #ask(): Promise<string> {
    return new Promise((resolve) => {
      const tool = { name: "Shell", category: "shell", summary: "touch x" } as const;
      const request: AgentState["requests"][number] = {
        key: this.#model.nextId(),
        kind: "approval",
        title: "Run this command?",
        tool,
        options: ALLOW_OR_DENY,
        answer: async ({ option, text }) => {
          if (!this.state.requests.includes(request)) throw alreadyAnswered();
          this.#report({ activity: "busy" });
          resolve(`answered ${option}`);
          return { followUp: text };
        },
      };
      this.#report({ activity: "busy", requests: [request] });
    });
  }

  #write(argument: string): void {
    const [file = "", text = ""] = argument.split("=");
    if (!this.launch.readOnly) fs.writeFileSync(join(this.launch.cwd, file), `${text}\n`);
    this.#call(this.launch.readOnly ? "denied" : "done", "", this.#model.nextId(), `echo ${text} > ${file}`);
  }

  #edit(argument: string): void {
    const [file = "", text = ""] = argument.split("=");
    const path = join(this.launch.cwd, file);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, `${text}\n`);
    const call = withDiff(toolCall("Write", "write", file), diffTexts("", text));
    this.#save({ ...call, id: this.#model.nextId(), kind: "tool", status: "done" });
  }

  #call(status: ToolItem["status"], output: string, id = this.#model.nextId(), input?: string): string {
    this.#save({
      id,
      kind: "tool",
      name: "Shell",
      category: "shell",
      summary: "work",
      ...(input && { input }),
      status,
      output,
    });
    return id;
  }

  #save(given: Item): void {
    // A call keeps the time at which it began, as in the agents' files.
    const last = this.log.at(-1);
    const begun = given.kind === "tool" && last && "item" in last ? last.item : undefined;
    const item = { ...given, at: begun?.id === given.id ? begun.at : this.#model.clock.now() };
    this.log.push({ item });
    this.listener?.({ type: "item", item });
  }

  #end(how: How | undefined, inBackground = false): void {
    const end = how && { ...how, at: this.#model.clock.now() };
    if (this.#turn) this.#turn.outcome = how?.outcome ?? "interrupted";
    this.#turn = undefined;
    if (end) this.log.push({ end });
    if (end) this.listener?.({ type: "turn-ended", end });
    this.#report(inBackground ? { activity: "busy", inBackground } : { activity: "idle" });
  }

  #report(state: Partial<AgentState> & Pick<AgentState, "activity">): void {
    this.state = { requests: [], ...state, goesOnByItself: this.#cancelOwn !== undefined };
    this.listener?.({ type: "state", ...this.state });
  }
}
