import type { ContentChunk, PlanEntry, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { NoticeItem, TextItem, ToolItem } from "../../protocol/item.ts";
import { plainText } from "../../protocol/text.ts";
import type { AgentEvent } from "../adapter.ts";
import type { Answers } from "../conversation/answers.ts";
import { contentText, IMAGE } from "../conversation/content.ts";
import type { Ending } from "../conversation/format.ts";
import { type Image, imagesIn } from "../conversation/images.ts";
import { stringField } from "../conversation/lenient.ts";
import { questionCall, todoCall } from "../conversation/tool-call.ts";
import { endingOfError } from "./failures.ts";
import type { Profile, Remark } from "./profile.ts";
import { describeCall, hasArguments, mergeCall, resultOf } from "./tools.ts";

/** An entry's id and time, which every daemon reads alike. */
export interface Stamp {
  id: string;
  at: number;
}

interface OpenText extends Stamp {
  kind: "assistant" | "thinking" | "notice";
  text: string;
  images: Image[];
  messageId?: string | null;
}

interface Call extends Stamp {
  update: ToolCallUpdate;
  stage: "announced" | "saved" | "ended";
  isDenied?: boolean;
  answers?: Answers;
}

interface OpenTurn {
  /** Without its slash. A command is a turn only if it starts work. */
  command?: string;
  /** The model's last step, if it has taken one. `denied` means that it has done nothing since a denial. */
  lastStep?: "text" | "call" | "denied";
  hasCalls?: boolean;
  /** The calls of subagents that it waits for. */
  subagents?: Call[];
  /** How the agent's last remark says that it ended. */
  ending?: Ending;
}

/** Makes items of an agent's updates. Text streams until something else comes, and is then saved whole. */
export class TurnItems {
  /** Why the agent is retrying. */
  trouble: string | undefined;
  readonly #profile: Profile;
  readonly #emit: (event: AgentEvent) => void;
  readonly #calls = new Map<string, Call>();
  #turn: OpenTurn | undefined;
  #text: OpenText | undefined;
  /** A chunk that looks like a remark of the agent's. It counts as the model's text if the next chunk continues it. */
  #doubtful: { remark: Remark; chunk: ContentChunk; stamp: Stamp } | undefined;

  constructor(profile: Profile, emit: (event: AgentEvent) => void) {
    this.#profile = profile;
    this.#emit = emit;
  }

  get isInTurn(): boolean {
    return this.#turn !== undefined;
  }

  /** The command that runs, without its slash. */
  get command(): string | undefined {
    return this.#turn?.command;
  }

  begin(command?: string): void {
    this.flush();
    this.#turn = { command };
    for (const [id, { stage }] of this.#calls) if (stage === "ended") this.#calls.delete(id);
  }

  chunk(kind: "assistant" | "thinking", chunk: ContentChunk, stamp: Stamp): void {
    const text = textOf(chunk);
    if (!text) return;
    const profile = this.#profile;
    const isReply = kind === "assistant";
    const sure = profile.remarkIn?.({ text, meta: chunk._meta ?? {}, command: this.#turn?.command });
    if (sure && (isReply || sure.as === "nothing")) return this.#remark(sure, stamp);
    const likely = isReply && profile.likelyRemark?.(text);
    if (isReply && !likely) this.#acceptDoubtful();
    else this.settleDoubt();
    if (!likely) return this.#addText(kind, chunk, stamp);
    this.#doubtful = { remark: likely, chunk, stamp };
    if (likely.as === "retry") this.trouble = likely.text;
  }

  /** Call it when anything other than reply text comes. A doubtful chunk then counts as a remark. */
  settleDoubt(): void {
    const doubtful = this.#doubtful;
    this.#doubtful = undefined;
    if (doubtful) this.#remark(doubtful.remark, doubtful.stamp);
  }

  call(update: ToolCallUpdate, stamp: Stamp): void {
    const known = this.#calls.get(update.toolCallId);
    // Without a title, it is late news of a call from an earlier turn.
    if (known?.stage === "ended" || (!known && !update.title)) return;
    const call: Call = known ?? { ...stamp, update, stage: "announced" };
    call.update = mergeCall(known?.update, update);
    this.#calls.set(update.toolCallId, call);
    if (!known) this.flush();
    if (!known && this.#turn) {
      Object.assign(this.#turn, { hasCalls: true, ending: undefined });
      this.#turn.lastStep ??= "call";
      if (this.#profile.awaitsSubagent?.(update.rawInput)) (this.#turn.subagents ??= []).push(call);
    }
    this.trouble = undefined;
    const { status } = call.update;
    if (status === "completed" || status === "failed") return this.#endCall(call);
    if (call.stage === "saved") return;
    // Between turns, a saved call that still runs would look like the start of one.
    if (this.#turn && hasArguments(call.update)) call.stage = "saved";
    this.#emit({ type: call.stage === "saved" ? "item" : "tool", item: this.#itemOf(call, "running") });
  }

  /** The call as a request describes it, which may be only a part of it. */
  asked(update: ToolCallUpdate, stamp: Stamp): ToolCallUpdate {
    // An id that is used again names another call, whose card must show nothing of the first.
    if (this.#calls.get(update.toolCallId)?.stage === "ended") this.#calls.delete(update.toolCallId);
    const known = this.#calls.get(update.toolCallId);
    const asked = mergeCall(known?.update, update);
    if (known?.stage !== "saved") this.call({ ...asked, title: asked.title ?? "Tool", status: "in_progress" }, stamp);
    return asked;
  }

  deny(toolCallId: string): void {
    const call = this.#calls.get(toolCallId);
    if (call) call.isDenied = true;
    if (this.#turn) this.#turn.lastStep = "denied";
  }

  /** A form belongs to no call, so its answers get a row of their own. */
  answer(toolCallId: string | undefined, answers: Answers, stamp: Stamp): void {
    const call = this.#calls.get(toolCallId ?? "");
    if (call) return void (call.answers = answers);
    const asked = questionCall("Question", { questions: answers.map(({ question }) => ({ question })) });
    this.#emit({ type: "item", item: { ...asked, ...stamp, kind: "tool", status: "done", answers } });
  }

  todo(entries: PlanEntry[], stamp: Stamp): void {
    this.flush();
    const call = todoCall("Plan", { todos: entries });
    this.#emit({ type: "item", item: { ...call, ...stamp, kind: "tool", status: "done" } });
  }

  notice(level: NoticeItem["level"], text: string, stamp: Stamp): void {
    this.flush();
    const plain = plainText(text).trim();
    if (plain) this.#emit({ type: "item", item: { ...stamp, kind: "notice", level, text: plain } });
  }

  /** `hasModelReplied`: the agent's count of tokens has risen in this turn. */
  end(given: Ending, stamp: Stamp, hasModelReplied = false): void {
    const turn = this.#turn;
    if (!turn) return this.flush();
    // If the turn's only model call succeeded, the agent had nothing to remark on, so the text is the model's.
    if (hasModelReplied && !turn.hasCalls && given.outcome === "completed") this.#acceptDoubtful();
    this.settleDoubt();
    const denial: Ending | undefined =
      turn.lastStep === "denied" ? { outcome: "interrupted", cause: "denied" } : undefined;
    const ending = (given.outcome === "completed" && (turn.ending ?? denial)) || given;
    this.flush(ending.outcome !== "completed");
    // A call that was saved as running may go on in the background.
    for (const call of this.#calls.values())
      if (call.stage !== "ended" && (call.stage === "announced" || call.isDenied || ending.outcome !== "completed"))
        this.#endCall(call, "cancelled");
    if (ending.reason && ending.cause !== "agent_ended") this.notice("error", ending.reason, stamp);
    this.#turn = this.trouble = undefined;
    const isCommandsOwn = ending.outcome === "failed" && !ending.cause && !/\b[45]\d\d\b/.test(ending.reason ?? "");
    if (turn.command === undefined || turn.lastStep || (ending.outcome !== "completed" && !isCommandsOwn))
      this.#emit({ type: "turn-ended", end: { ...ending, at: stamp.at } });
  }

  /** Saves the text that was streaming. */
  flush(isCut = false): void {
    this.settleDoubt();
    const open = this.#text;
    this.#text = undefined;
    if (!open?.text.trim()) return;
    const { id, at, kind, text, images } = open;
    const item: TextItem | NoticeItem =
      kind === "notice"
        ? { id, at, kind, level: "info", text: plainText(text).trim() }
        : { id, at, kind, text, ...(isCut && kind === "assistant" && { interrupted: true }) };
    this.#emit({ type: "item", item, images });
  }

  #acceptDoubtful(): void {
    const doubtful = this.#doubtful;
    this.#doubtful = undefined;
    if (doubtful) this.#addText("assistant", doubtful.chunk, doubtful.stamp);
  }

  #addText(given: "assistant" | "thinking", chunk: ContentChunk, stamp: Stamp): void {
    if (!this.#turn && given === "thinking") return;
    // A subagent's answer comes again as the output of its call.
    if (this.#turn?.subagents?.some(({ stage }) => stage !== "ended")) return;
    // Text outside a turn becomes a notice, since nothing would tell us when such a turn ends.
    const kind = this.#turn ? given : "notice";
    const { messageId, content } = chunk;
    if (this.#text?.kind !== kind || this.#text.messageId !== messageId) this.flush();
    const open = (this.#text ??= { ...stamp, kind, text: "", images: [], messageId });
    const wasBlank = !open.text.trim();
    open.text += textOf(chunk);
    open.images.push(...imagesIn([content]));
    if (!this.#turn || kind === "notice" || !open.text.trim()) return;
    this.trouble = undefined;
    Object.assign(this.#turn, { lastStep: "text", ending: undefined });
    this.#emit({ type: "text", id: open.id, kind, delta: wasBlank ? open.text : textOf(chunk) });
  }

  #remark({ as, text }: Remark, stamp: Stamp): void {
    if (as === "nothing") return;
    // What it had written will be written again.
    if (as === "retry") return this.flush(true);
    if (as === "notice" || !this.#turn) return this.notice(as === "notice" ? "info" : "error", text, stamp);
    this.#turn.ending = as === "refusal" ? { outcome: "refused", reason: text.trim() } : endingOfError(text);
  }

  #endCall(call: Call, unfinished?: "cancelled"): void {
    const { output, hasFailed, images } = resultOf(this.#profile, call.update);
    call.stage = "ended";
    const failure = this.#profile.skipped?.test(output) ? "cancelled" : "failed";
    const status = call.isDenied ? "denied" : (unfinished ?? (hasFailed ? failure : "done"));
    if (this.#turn && status === "done") this.#turn.lastStep = "call";
    // What follows is another message. A subagent may work while its parent writes.
    if (!this.#profile.subagentIn?.(call.update._meta ?? {})) this.flush();
    const shown = call.isDenied ? "" : plainText(output).trimEnd();
    this.#emit({ type: "item", item: { ...this.#itemOf(call, status), ...(shown && { output: shown }) }, images });
  }

  #itemOf({ id, at, update, answers }: Call, status: ToolItem["status"]): ToolItem {
    return { ...describeCall(this.#profile, update), id, at, kind: "tool", status, ...(answers && { answers }) };
  }
}

function textOf({ content }: ContentChunk): string {
  if (content.type === "resource_link") return content.uri;
  if (content.type === "resource") return stringField(content.resource, "text", "uri") ?? "";
  return content.type === "image" ? IMAGE : contentText([content]);
}
