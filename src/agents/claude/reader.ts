import { answersTo, quotedAnswers } from "../conversation/answers.ts";
import { COMPACTED, contentText, INTERRUPTED, readableError } from "../conversation/content.ts";
import type { ConversationFormat, Ending, JsonRecord, OpenCall, RecordReader } from "../conversation/format.ts";
import { type Image, imagesIn } from "../conversation/images.ts";
import { isRecord, parse, stringField } from "../conversation/lenient.ts";
import { formatHunks, shellCall, USERS_SHELL } from "../conversation/tool-call.ts";
import type { ToolResult, Transcript } from "../conversation/transcript.ts";
import { Chain } from "./reader-chain.ts";
import { failedEnding, refusedEnding } from "./reader-ends.ts";
import { inlineSubagent, subagentFile } from "./reader-subagents.ts";
import { classify, DENIED_BY_USER, toolOutput, type UserText, userText } from "./reader-text.ts";
import { AssistantRecord, type Block, BOOKKEEPING, QueuedCommand, ToolUseResult, UserRecord } from "./records.ts";
import { describeClaudeTool } from "./tools.ts";

const DENIED = /^(?:The user doesn't want to (?:proceed|take)|Permission (?:to use|for this) .* denied)/;
const DENIAL_REASON = /the user said:\n([\s\S]*)/;
const STOP_FEEDBACK = "Stop hook feedback:";
/** The model named in replies that the CLI writes itself. */
const SYNTHETIC = "<synthetic>";

export const claudeFormat: ConversationFormat = {
  createReader,
  subagent(path, call) {
    const own = subagentFile(path, call);
    if (own) return { path: own, format: claudeFormat };
    const createInline = (transcript: Transcript): RecordReader =>
      inlineSubagent(transcript, call, createReader(transcript));
    return call.agentId ? undefined : { path, format: { ...claudeFormat, createReader: createInline } };
  },
};

function createReader(transcript: Transcript): RecordReader {
  const reader = new ClaudeReader(transcript);
  return (record) => reader.read(record);
}

class ClaudeReader {
  readonly #transcript: Transcript;
  readonly #chain: Chain;
  /** Version 1 titles, by the record that each sums up to. A file also holds those of other conversations. */
  readonly #summaries = new Map<string, string | undefined>();
  #named = false;
  #lastShell: string | undefined;
  /** The turn has had its end, so the record of its duration says nothing more. */
  #hasEnded = false;
  /** A call was denied, and the model has not spoken since. */
  #wasDenied = false;

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
    this.#chain = new Chain(transcript);
  }

  read(record: JsonRecord): void {
    const uuid = stringField(record, "uuid");
    if (uuid === undefined) return this.#readTitle(record);
    this.#learnSummary(uuid);
    if (this.#chain.has(uuid)) return;
    const parent = stringField(record, "parentUuid");
    // Version 1 wrote a subagent's records into its parent's file. Those in a file of their own name their agent.
    if (record.isSidechain === true && record.agentId === undefined) return this.#chain.addMessage(uuid);
    switch (record.type) {
      case "user":
        this.#readUser(uuid, parent, parse(UserRecord, record));
        return this.#chain.addMessage(uuid);
      case "assistant":
        this.#readAssistant(uuid, parse(AssistantRecord, record));
        return this.#chain.addMessage(uuid);
      case "system":
        return this.#readSystem(uuid, parent, record);
      case "attachment":
        this.#readAttachment(uuid, record.attachment);
        return this.#chain.addBookkeeping(uuid, parent);
      default:
        if (!BOOKKEEPING.test(String(record.type))) this.#transcript.skip(record.type);
        return this.#chain.addBookkeeping(uuid, parent);
    }
  }

  #readTitle(record: JsonRecord): void {
    if (record.type === "custom-title") {
      this.#named = true;
      this.#transcript.learn({ title: stringField(record, "customTitle") });
    } else if (record.type === "ai-title") {
      if (!this.#named) this.#transcript.learn({ title: stringField(record, "aiTitle") });
    } else if (record.type === "summary") {
      const leaf = stringField(record, "leafUuid") ?? "";
      this.#summaries.set(leaf, stringField(record, "summary"));
      if (this.#chain.has(leaf)) this.#learnSummary(leaf);
    } else if (!BOOKKEEPING.test(String(record.type))) {
      this.#transcript.skip(record.type);
    }
  }

  #learnSummary(uuid: string): void {
    if (!this.#named && this.#summaries.has(uuid)) this.#transcript.learn({ title: this.#summaries.get(uuid) });
  }

  #readUser(uuid: string, parent: string | undefined, record: UserRecord | undefined): void {
    if (!record) return;
    const blocks = record.message.content;
    const results = blocks.filter((block) => block.type === "tool_result");
    for (const block of results) {
      const extras = { images: imagesIn(block.content), agentId: stringField(record.toolUseResult, "agentId") };
      const result = withUsersWords(
        toolResult(block, record),
        this.#transcript.openCall(block.tool_use_id ?? ""),
        record,
      );
      this.#wasDenied ||= result.status === "denied";
      this.#transcript.finishCall(block.tool_use_id ?? "", { ...result, ...extras });
    }
    const typed = record.origin?.kind === "human";
    if (results.length === 0) {
      if (parent !== undefined) this.#chain.continueFrom(parent);
      else if (typed && record.turnPosition?.turnIndex === 1) this.#chain.startOver();
    }
    if (record.isMeta && this.#hasEnded && userText(blocks).startsWith(STOP_FEEDBACK)) {
      this.#goOn();
      this.#transcript.resumeTurn();
    }
    // Its own prompt after a limit begins a turn like any other.
    const isHidden = record.isMeta && record.origin?.kind !== "auto-continuation";
    if (isHidden || record.isCompactSummary || record.repeatsCompactSummary) return;
    this.#show(uuid, classify(userText(blocks), typed), imagesIn(blocks));
  }

  #readSystem(uuid: string, parent: string | undefined, record: JsonRecord): void {
    const content = stringField(record, "content") ?? "";
    if (record.subtype === "local_command") {
      if (parent !== undefined) this.#chain.continueFrom(parent);
      this.#show(uuid, classify(content.trim(), false));
      return this.#chain.addMessage(uuid);
    }
    if (record.subtype === "compact_boundary") {
      this.#transcript.addNotice(uuid, "info", COMPACTED);
      const tokens = isRecord(record.compactMetadata) ? record.compactMetadata.postTokens : undefined;
      if (typeof tokens === "number") this.#transcript.learn({ usage: { contextTokens: tokens } });
    } else if (record.subtype === "informational") {
      this.#transcript.addNotice(uuid, record.level === "error" ? "error" : "info", content);
      const refused = refusedEnding(record);
      if (refused) this.#end(refused);
    } else if (record.subtype === "turn_duration" && !this.#hasEnded) {
      this.#end({ outcome: "completed" });
    }
    this.#chain.addBookkeeping(uuid, parent);
  }

  /** A prompt sent during a turn joins that turn, so it cancels nothing. */
  #readAttachment(uuid: string, attachment: unknown): void {
    const queued = stringField(attachment, "type") === "queued_command" ? parse(QueuedCommand, attachment) : undefined;
    if (!queued || queued.isMeta) return;
    const shown = classify(userText(queued.prompt), queued.origin?.kind === "human");
    if (shown.type === "prompt") this.#transcript.addText(uuid, "user", shown.text, imagesIn(queued.prompt));
    else if (shown.type === "notice") this.#transcript.addNotice(uuid, "info", shown.text);
  }

  #show(id: string, shown: UserText, images?: Image[]): void {
    const transcript = this.#transcript;
    switch (shown.type) {
      case "prompt":
        this.#chain.addPrompt();
        this.#goOn();
        return transcript.addPrompt(id, shown.text, images);
      case "shell":
        this.#chain.addPrompt();
        this.#lastShell = id;
        transcript.cancelOpenCalls();
        return transcript.startCall(
          { id, name: USERS_SHELL, input: { command: shown.text } },
          shellCall(USERS_SHELL, shown.text),
        );
      case "shell-output":
        transcript.finishCall(this.#lastShell ?? "", { status: "done", output: shown.text });
        return this.#end({ outcome: "completed" });
      case "interrupt":
        transcript.cancelOpenCalls();
        transcript.addNotice(id, "info", INTERRUPTED);
        return this.#end({ outcome: "interrupted", ...(this.#wasDenied && { cause: "denied" }) });
      case "notice":
        return transcript.addNotice(id, "info", shown.text);
      case "error":
        return transcript.addNotice(id, "error", shown.text);
      case "hidden":
        return undefined;
    }
  }

  #readAssistant(uuid: string, record: AssistantRecord | undefined): void {
    if (!record) return;
    const transcript = this.#transcript;
    const { content, model, usage } = record.message;
    if (record.isApiErrorMessage) {
      const reason = readableError(contentText(content));
      transcript.addNotice(uuid, "error", reason);
      return this.#end(failedEnding(record, reason));
    }
    if (model === SYNTHETIC && contentText(content) === "No response requested.") return;
    this.#goOn();
    for (const [index, { type, id: callId, name, input, text, thinking }] of content.entries()) {
      const id = index === 0 ? uuid : `${uuid}:${index}`;
      if (type === "text" && text?.trim() && record.isAbortedMidStream)
        transcript.add({ id, kind: "assistant", text, interrupted: true });
      else if (type === "text" && text !== "(no content)") transcript.addText(id, "assistant", text ?? "");
      else if (type === "thinking") transcript.addText(id, "thinking", thinking ?? "");
      else if (type === "tool_use" && callId && name) {
        transcript.startCall({ id: callId, name, input }, describeClaudeTool(name, input));
      }
    }
    if (record.message.stop_reason === "end_turn" && content.some(({ type }) => type === "text"))
      this.#end({ outcome: "completed" });
    if (model === SYNTHETIC) return;
    const contextTokens = Object.values(usage ?? {}).reduce<number>((sum, tokens) => sum + (tokens ?? 0), 0);
    transcript.learn({ model, usage: { contextTokens: contextTokens || undefined } });
  }

  #goOn(): void {
    this.#hasEnded = false;
    this.#wasDenied = false;
  }

  #end(ending: Ending): void {
    this.#hasEnded = true;
    this.#transcript.endTurn(ending);
  }
}

function toolResult(block: Block, record: UserRecord): ToolResult {
  const output = toolOutput(contentText(block.content));
  const details = isRecord(record.toolUseResult) ? parse(ToolUseResult, record.toolUseResult) : undefined;
  if (details?.interrupted) return { status: "cancelled", output };
  if (!block.is_error) {
    if (details?.isAsync) return { status: "done", output: "Started in the background" };
    return { status: "done", output, diff: formatHunks(details?.structuredPatch ?? []) };
  }
  if (output.startsWith("[Request interrupted by user")) return { status: "cancelled" };
  // The stock refusal is an instruction to the model; only a reason given with it is worth showing.
  if (DENIED.test(output) || output.startsWith(DENIED_BY_USER)) {
    const reason = DENIAL_REASON.exec(output)?.[1];
    return { status: "denied", output: reason, reason };
  }
  if (record.toolDenialKind === undefined) return { status: "failed", output };
  return { status: /interrupt|cancel/.test(record.toolDenialKind) ? "cancelled" : "denied", output };
}

function withUsersWords(result: ToolResult, call: OpenCall | undefined, { toolUseResult }: UserRecord): ToolResult {
  const { status, output = "" } = result;
  // No rule denies a plan, so the words of its denial are the user's, however they are put.
  if (call?.name === "ExitPlanMode" && status === "denied") return { ...result, reason: output };
  if (call?.name !== "AskUserQuestion" || status !== "done") return result;
  const { answers, annotations } = isRecord(toolUseResult) ? toolUseResult : {};
  if (!isRecord(answers)) return { ...result, answers: quotedAnswers(call.input, output) };
  const noteOn = (question: string): string | undefined =>
    isRecord(annotations) ? stringField(annotations[question], "notes") : undefined;
  const find = ({ question }: { question: string }): string =>
    [stringField(answers, question), noteOn(question)].filter(Boolean).join(", ");
  return { ...result, answers: answersTo(call.input, find) };
}
