import fs from "node:fs";
import type { Driver } from "../../agents/adapter.ts";
import type { Ending, TurnEnd } from "../../agents/conversation/format.ts";
import type { HeadlessEvent, HeadlessFailure, HeadlessSupport } from "../../agents/headless.ts";
import { type CoreApi, outputPaths, type RunContext } from "../../core/api.ts";
import { Alarm } from "../../platform/async.ts";
import { readText } from "../../platform/files.ts";
import { endLeftovers } from "../../platform/process-tree.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Item, ToolItem } from "../../protocol/item.ts";
import type { RunUsage } from "../../protocol/run.ts";
import { plainText } from "../../protocol/text.ts";
import { withoutNote } from "../../protocol/upload-rules.ts";
import { completeCall, completeCalls, explain, factsOf, failureOf } from "./outcome.ts";
import { OutputReader } from "./output.ts";
import type { Run } from "./run.ts";

/** The output is also read this often, since a watch can miss a write and the conversation's file can come late. */
const LOOK_EVERY_MS = 250;
const LAST_WORDS = 400;

/** How the turn began. */
export interface Began {
  at: number;
  isNew: boolean;
  hadTurns: boolean;
  /** Missing when it is taken over. */
  prompt?: string;
}

/** Drives one turn in a process of its own. While it lasts it is a live session, so the phone shows it and nothing else writes. */
export class HeadlessTurn implements Driver {
  readonly takesMessages = false;
  /** Somebody closed the session before the turn had ended. */
  wasClosed = false;
  readonly #core: CoreApi;
  readonly #run: Run;
  readonly #context: RunContext;
  readonly #support: HeadlessSupport;
  readonly #output: OutputReader;
  readonly #nextLook: Alarm;
  #watcher: fs.FSWatcher | undefined;
  #told: Ending | undefined;
  #outcome: { usage: RunUsage } | HeadlessFailure | undefined;
  #trouble: string | undefined;
  #stopping: Promise<void> | undefined;
  /** What an earlier daemon has shown is in the agent's file by now. */
  #isReplaying = true;
  /** The agent has named its conversation. Until then there is no file to look for. */
  #hasStarted = false;
  #isReading = true;

  constructor(core: CoreApi, run: Run, context: RunContext, support: HeadlessSupport) {
    this.#core = core;
    this.#run = run;
    this.#context = context;
    this.#support = support;
    this.#nextLook = new Alarm(() => this.#look(), core.clock);
    const read = support.createReader(context.launch);
    const { stdout } = outputPaths(context.launch.folder);
    this.#output = new OutputReader(stdout, (line) => read(line).forEach((event) => this.#handle(event)));
    try {
      this.#watcher = fs.watch(stdout, () => this.#look()).on("error", () => undefined);
    } catch {
      // The system has no watch left, so only the alarm reads the output.
    }
  }

  /** Resolves once the session has ended, and whatever else follows an end is done. */
  async follow(began: Began): Promise<void> {
    const [run, context] = [this.#run, this.#context];
    const { record, launch, process } = context;
    context.beginTurn(began.at, began.prompt && withoutNote(began.prompt));
    this.#look();
    this.#isReplaying = false;
    const stop = (): void => void (this.#stopping ??= process.stop());
    if (run.signal.aborted) stop();
    run.signal.addEventListener("abort", stop);

    const { code: status } = await process.ended;
    await this.#stopping;
    if (!this.#isReading) return;
    this.#output.readToEnd();
    // An agent that died may have left the real writer, or its commands, running.
    if (!this.#outcome) await endLeftovers(launch.env.CODETAP_LAUNCH ?? "");
    if (!this.#isReading) return;
    this.#findFile();
    this.letGo();
    run.closeOpen();
    const { end, failure } = this.#ending(status, began.at);
    context.emit({ type: "turn-ended", end });
    const saved = context.timeline.page(run.toolCalls.length * 4 + 10).items.filter(({ provisional }) => !provisional);
    const toolCalls = completeCalls(
      run.toolCalls,
      saved.filter(({ at = began.at }) => at >= began.at),
    );
    // Being busy counts as a turn, but an agent that failed may have saved nothing, or have removed its file again.
    record.hasTurns = began.hadTurns || !failure || (saved.length > 0 && fs.existsSync(record.conversationPath ?? ""));
    const hasDied = failure?.code === "agent_failed" && end.outcome === "failed";
    const usage = this.#outcome && "usage" in this.#outcome ? this.#outcome.usage : {};
    run.beforeEnd?.(run.endOf({ ...factsOf(record, undefined, toolCalls, usage), outcome: end.outcome }, failure));
    await context.end(hasDied ? { code: status, reason: failure.message } : undefined);
    const hadNoTurn = failure?.code === "untrusted_folder" || failure?.code === "not_signed_in";
    if (failure && began.isNew && saved.length === 0 && (await this.#forget()))
      return run.fail(failure, hadNoTurn ? undefined : end.outcome);
    run.finish(factsOf(record, record.lastTurn, toolCalls, usage), failure);
  }

  /** Stops reading. The agent goes on, if it has not ended. */
  letGo(): void {
    if (!this.#isReading) return;
    this.#isReading = false;
    this.#nextLook.stop();
    this.#watcher?.close();
    this.#output.close();
  }

  refresh(): void {
    this.#context.emit({ type: "state", activity: "busy", requests: [], trouble: this.#trouble });
  }

  /** Never called: the session is busy to its end. */
  send(): Promise<never> {
    return this.configure();
  }

  configure(): Promise<never> {
    return Promise.reject(new CodeTapError("conflict", "A script's turn is running. Wait for it to end, or stop it."));
  }

  async interrupt(): Promise<void> {
    this.#run.cancel("The turn was stopped from CodeTap.");
    await this.#run.ended;
  }

  /** While the output is still being read, this means that somebody has closed the session. */
  release(): void {
    this.wasClosed = this.#isReading;
    if (this.wasClosed) this.#run.cancel("The turn was stopped, because its session was closed.");
  }

  #look(): void {
    if (!this.#isReading) return;
    this.#nextLook.set(LOOK_EVERY_MS);
    this.#output.read();
    this.#findFile();
  }

  #findFile(): void {
    const { launch, record, emit } = this.#context;
    const { conversationId: id, conversationPath } = record;
    const path = this.#hasStarted && id && !conversationPath && this.#support.findFile(launch, id);
    if (id && path) emit({ type: "conversation", id, path });
  }

  #handle(event: HeadlessEvent): void {
    const run = this.#run;
    const emit = this.#context.emit;
    const trouble = event.type === "retry" ? `Retrying: ${event.text || "the model call failed"}` : undefined;
    if (trouble !== this.#trouble) {
      this.#trouble = trouble;
      this.refresh();
    }
    switch (event.type) {
      case "conversation":
        this.#hasStarted = true;
        return emit({ type: "conversation", id: event.id });
      case "model":
        return emit({ type: "settings", settings: { model: event.model } });
      case "limits":
        return emit(event);
      case "text": {
        const id = event.delta && run.text(event.delta);
        if (id && !this.#isReplaying)
          emit({ type: "text", id: `${run.id}:${id}`, kind: "assistant", delta: event.delta });
        return;
      }
      case "message":
        return run.endMessage(event.text);
      case "tool":
        return this.#tool(event.item);
      case "retry":
        return run.emit({ type: "notice", text: trouble ?? "" });
      case "ending":
        this.#told = event.ending;
        return;
      case "done":
      case "failed":
        this.#outcome = event;
    }
  }

  /** Shown from the agent's output while it runs, and from its file after that. */
  #tool(item: ToolItem): void {
    const { timeline, emit } = this.#context;
    const isSaved = (other: Item): other is ToolItem =>
      other.id === item.id && other.kind === "tool" && !other.provisional;
    this.#findFile();
    this.#context.conversation();
    const saved = item.status === "running" ? undefined : timeline.page().items.find(isSaved);
    this.#run.tool(saved ? completeCall(item, saved) : item);
    if (item.status === "running") emit({ type: "tool", item });
    else timeline.drop(item.id);
  }

  /** What the agent saved or printed counts for more than its exit status. */
  #ending(status: number | null, since: number): { end: TurnEnd; failure?: CodeTapError } {
    const { adapter, launch, record } = this.#context;
    const at = this.#core.clock.now();
    const { stopReason } = this.#run;
    if (stopReason) return { end: { outcome: "interrupted", at, reason: stopReason.message }, failure: stopReason };
    // The last record of its output does not tell these from other ends.
    const saved = this.#told ? { ...this.#told, at } : this.#context.conversation()?.turnEnds.at(-1);
    if (saved && saved.at >= since && ["limited", "refused", "interrupted"].includes(saved.outcome))
      return { end: saved, failure: failureOf(adapter, record, saved) };
    if (this.#outcome && !("code" in this.#outcome)) return { end: { outcome: "completed", at } };
    const stderr = plainText(readText(outputPaths(launch.folder).stderr) ?? "").trim();
    const cause = status === null ? "it was killed" : `exit status ${status}${stderr && `: ${lastWords(stderr)}`}`;
    const fault = this.#outcome ?? this.#support.explainExit?.(stderr, status) ?? { code: "agent_failed", cause };
    const failure = explain(adapter, record, fault);
    const end = { outcome: "failed", at, reason: fault.cause || failure.message } as const;
    return { end: fault.code === "not_signed_in" ? { ...end, cause: "signed_out" } : end, failure };
  }

  /** A session in which nothing was said would only clutter the list. */
  #forget(): Promise<boolean> {
    const { id } = this.#context.record;
    const { records, outbox, locks, lifecycle } = this.#core;
    return locks.withLock(id, () => {
      if (lifecycle.get(id) || outbox.unsettled(id).length > 0) return false;
      records.remove(id);
      return true;
    });
  }
}

/** A wrong flag is named before a long usage text, and any other fault at the end. */
function lastWords(stderr: string): string {
  return /^(?:error:|Unknown argument).*$/im.exec(stderr)?.[0] ?? stderr.slice(-LAST_WORDS);
}
