import { z } from "zod";
import type { Clock } from "../../platform/clock.ts";
import type { ErrorCode } from "../../protocol/errors.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { ToolItem } from "../../protocol/item.ts";
import type { RunEnd, RunFrame, RunProgress, RunResult } from "../../protocol/run.ts";
import { HostCalls } from "./host-calls.ts";

type Facts = Omit<RunResult, "text" | "deniedTools">;

/** One scripted turn as its caller sees it. A headless and a live turn both report here, and give the same events. */
export class Run {
  readonly id: string;
  /** The session whose agent started it, if the user did not. */
  readonly parentId: string | undefined;
  readonly calls: HostCalls = new HostCalls((frame) => this.#tell(frame));
  /** It never rejects. */
  readonly ended: Promise<RunEnd>;
  /** Set if this is the second try of a run with a schema. */
  firstTry: FirstTry | undefined;
  /** A session that was opened for it is left open, since a second try may follow. */
  leavesOpen = false;
  /** Called with a headless turn's end while its launch is still stored. */
  beforeEnd: ((end: RunEnd) => void) | undefined;
  /** After a restart of the daemon, its events come again with the numbers that they had. */
  isReplayed = false;
  deadline: Deadline | undefined;
  readonly #stop = new AbortController();
  readonly #events: RunProgress[] = [];
  readonly #listeners = new Set<(frame: RunFrame, index?: number) => void>();
  readonly #tools = new Map<string, ToolItem>();
  #settle: (end: RunEnd) => void = () => undefined;
  #end: RunEnd | undefined;
  #cancelLimit: (() => void) | undefined;
  #open: { id: string; text: string } | undefined;
  #messages = 0;
  #lastText = "";

  constructor(id: string, parentId?: string) {
    this.id = id;
    this.parentId = parentId;
    this.ended = new Promise((resolve) => (this.#settle = resolve));
  }

  /** Why the turn should stop, once it should. */
  get stopReason(): CodeTapError | undefined {
    const reason: unknown = this.#stop.signal.reason;
    return reason instanceof CodeTapError ? reason : undefined;
  }

  /** Fires when the turn should stop. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get isFollowed(): boolean {
    return this.#listeners.size > 0;
  }

  get toolCalls(): ToolItem[] {
    return [...this.#tools.values()];
  }

  get events(): RunProgress[] {
    return [...this.#events];
  }

  /** Leaves out the numbers of the events that only an earlier daemon had. */
  skipTo(count: number): void {
    this.#events.length = Math.max(this.#events.length, count);
  }

  /** Gives the events from number `seen` on, the host's open calls, and at last the end. */
  follow(listener: (frame: RunFrame) => void, seen = 0): () => void {
    const unseen = (frame: RunFrame, index = seen): void => {
      if (index >= seen) listener(frame);
    };
    this.#events.forEach(unseen);
    for (const frame of this.#end ? [this.#end] : this.calls.open()) listener(frame);
    this.#listeners.add(unseen);
    return () => this.#listeners.delete(unseen);
  }

  cancel(why = "The turn was cancelled."): void {
    this.#abort("cancelled", why);
  }

  stop(reason: CodeTapError): void {
    this.#stop.abort(reason);
  }

  limit({ at, seconds }: Deadline, clock: Clock): void {
    this.deadline = { at, seconds };
    const message = `The turn did not end within ${seconds} s, so it was stopped. Allow more time with --timeout.`;
    this.#cancelLimit = clock.after(at - clock.now(), () => this.#abort("timeout", message));
  }

  emit(event: RunProgress): void {
    this.#add(event);
  }

  /** Returns the id of the message that the text belongs to. */
  text(delta: string): string {
    if (!this.#open)
      this.#add({ type: "message_start", id: (this.#open = { id: `m${++this.#messages}`, text: "" }).id });
    const open = this.#open;
    open.text += delta;
    if (delta) this.#add({ type: "text_delta", id: open.id, text: delta });
    return open.id;
  }

  /** `whole` is the message as the agent has it, which may go on from what was streamed, or differ from it. */
  endMessage(whole?: string): void {
    const streamed = this.#open?.text ?? "";
    if (whole && whole.startsWith(streamed)) this.text(whole.slice(streamed.length));
    if (!this.#open) return;
    this.#lastText = whole ?? streamed;
    this.#add({ type: "message_end", id: this.#open.id, text: this.#lastText });
    this.#open = undefined;
  }

  /** The call as it is now. However often it is reported, it starts once and ends once. */
  tool(item: ToolItem): void {
    const { provisional: _, ...tool } = item;
    const known = this.#tools.get(tool.id);
    if (known && known.status !== "running" && tool.status === "running") return;
    this.#tools.set(tool.id, tool);
    if (!known) this.endMessage();
    if (!known) this.#add({ type: "tool_start", tool: { ...tool, status: "running", output: undefined } });
    if (tool.status !== "running" && (known?.status ?? "running") === "running") this.#add({ type: "tool_end", tool });
  }

  /** Ends the message and the calls that the turn left open. */
  closeOpen(): void {
    this.endMessage();
    for (const tool of this.toolCalls) if (tool.status === "running") this.tool({ ...tool, status: "cancelled" });
  }

  finish(facts: Facts, failure?: CodeTapError): void {
    this.close(this.endOf(facts, failure));
  }

  endOf(facts: Facts, failure?: CodeTapError): RunEnd {
    const deniedTools = facts.toolCalls.filter(({ status }) => status === "denied");
    const { toolCalls, usage, ...session } = facts;
    const result = { ...session, text: this.#lastText, toolCalls, deniedTools, usage };
    return failure
      ? { type: "error", code: failure.code, error: failure.message, ...result }
      : { type: "result", ...result };
  }

  /** Ends a run that has no conversation to report. */
  fail(error: unknown, outcome?: RunResult["outcome"]): void {
    this.close({
      type: "error",
      code: error instanceof CodeTapError ? error.code : "internal",
      error: messageOf(error),
      outcome,
    });
  }

  close(end: RunEnd): void {
    if (this.#end) return;
    this.#cancelLimit?.();
    this.calls.close();
    this.#tell((this.#end = end));
    this.#settle(end);
  }

  #abort(code: ErrorCode, message: string): void {
    this.stop(new CodeTapError(code, message));
  }

  #add(event: RunProgress): void {
    if (!this.#end) this.#tell(event, this.#events.push(event) - 1);
  }

  #tell(frame: RunFrame, index?: number): void {
    for (const listener of this.#listeners) listener(frame, index);
  }
}

export const Deadline = z.object({ at: z.number(), seconds: z.number() });
export type Deadline = z.infer<typeof Deadline>;

/** What the second try of a run with a schema must know of the first. */
export interface FirstTry {
  id: string;
  result: RunResult;
  /** How many events the caller had been sent by then. */
  events: number;
}
