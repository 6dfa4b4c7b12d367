import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { COMPACTED, INTERRUPTED, tagged } from "../conversation/content.ts";
import type { ConversationFormat, Ending, JsonRecord } from "../conversation/format.ts";
import { imagesIn } from "../conversation/images.ts";
import { isRecord, parse, stringField, timeOf } from "../conversation/lenient.ts";
import { listField, shellCall, USERS_SHELL } from "../conversation/tool-call.ts";
import type { Transcript } from "../conversation/transcript.ts";
import { blockReason, errorEnding, stopReason } from "./reader-ends.ts";
import { callResult, errorText, partsText, promptText, shellModeRun, thinkingText } from "./reader-text.ts";
import { Message } from "./records.ts";
import { describeGeminiTool } from "./tools.ts";

const CANCELLED = "Request cancelled.";
/** Advice for whoever sits at the terminal in that moment. */
const PASSING =
  /^(This request failed\. Press F12|(Initializing|Waiting for MCP servers to initialize)\.\.\. .*queued\.$)/;

export const geminiFormat: ConversationFormat = {
  createReader(transcript) {
    const reader = new GeminiReader(transcript);
    return (record) => reader.read(record);
  },
  isDocument: (path) => path.endsWith(".json"),
  /** A subagent's file is in a folder that is named after its parent's id. */
  subagent(parent, { agentId }) {
    const files = agentId
      ? listFolder(dirname(parent)).map((name) => join(dirname(parent), name, `${agentId}.jsonl`))
      : [];
    const path = files.find((file) => existsSync(file));
    return path ? { path, format: geminiFormat } : undefined;
  },
};

interface Prompt {
  id: string;
  text: string;
  offset: number;
}

/**
 * The file is a log of the model's memory, which forgets and rewrites what the user saw. So messages are taken as
 * they are first written, and of all removals only the user's own `/rewind` is applied.
 */
class GeminiReader {
  readonly #transcript: Transcript;
  readonly #messageIds = new Set<string>();
  readonly #prompts: Prompt[] = [];
  /** The prompts that compactions wrote again under new ids. */
  readonly #copies: (Prompt & { compaction: number })[] = [];
  /** The offset of the compaction whose copies are being read. */
  #compaction: number | undefined;
  #turnOpen = false;
  #interrupted = false;
  /** A call was denied, and the model has not spoken since. */
  #wasDenied = false;
  /** Why a hook has just said no. If that was to the turn's end, Gemini sends these words as a prompt. */
  #blockedFor: string | undefined;
  /** Until a second reply is reached, reading may have begun among copies, or between versions of one reply. */
  #firstReply: string | undefined;
  #soundSince: { at: number | undefined } | undefined;

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  read(record: JsonRecord): void {
    if (typeof record.$rewindTo === "string") this.#readRewind(record.$rewindTo);
    else if (isRecord(record.$patch)) this.#readPatch(record.$patch);
    else if (typeof record.id === "string") this.#readMessage(record);
    else this.#readHeader(isRecord(record.$set) ? record.$set : record);
    if (!this.#soundSince) this.#transcript.needEarlier();
  }

  #readHeader(header: JsonRecord): void {
    const transcript = this.#transcript;
    transcript.learn({ title: stringField(header, "summary") });
    transcript.skip(header.type ?? Object.keys(header).find((key) => key.startsWith("$")));
    // A resume writes the id again. Whatever turn the last process left unfinished is over.
    if (header.sessionId !== undefined) this.#turnOpen = false;
    if (!Array.isArray(header.messages)) return;
    this.#compaction = undefined;
    // Anywhere but at the start, the list repeats what has been shown.
    if (!transcript.fromStart || this.#prompts.length > 0) return;
    for (const message of header.messages.filter(isRecord)) {
      transcript.at = timeOf(message.timestamp);
      this.#readMessage(message);
    }
  }

  #readPatch(patch: JsonRecord): void {
    if (this.#compaction === undefined && listField(patch, "removeIds").length > 0) this.#endTurn();
    this.#compaction = undefined;
  }

  /** The CLI writes the same line to take back a turn that was interrupted or failed, but only during that turn. */
  #readRewind(id: string): void {
    const index = this.#prompts.findLastIndex((prompt) => prompt.id === id);
    const takenBack = this.#turnOpen && (index < 0 || index === this.#prompts.length - 1);
    this.#endTurn();
    if (takenBack && this.#messageIds.has(id)) return;
    const offset = this.#prompts[index]?.offset ?? this.#originalOf(id);
    if (offset !== undefined) {
      this.#prompts.length = this.#prompts.findLastIndex((prompt) => prompt.offset < offset) + 1;
      this.#transcript.rewindTo(offset);
    } else if (!this.#messageIds.has(id)) {
      this.#transcript.needEarlier();
    }
  }

  /** Only its text ties a copy to its original, so equal texts are counted from the end. */
  #originalOf(id: string): number | undefined {
    const copy = this.#copies.find((candidate) => candidate.id === id);
    if (!copy) return undefined;
    const same = this.#copies.filter((other) => other.compaction === copy.compaction && other.text === copy.text);
    const original = this.#prompts
      .filter((prompt) => prompt.offset < copy.compaction && prompt.text === copy.text)
      .at(same.indexOf(copy) - same.length);
    if (!original) this.#transcript.needEarlier();
    return original?.offset ?? copy.compaction;
  }

  #endTurn(): void {
    this.#turnOpen = false;
    this.#transcript.cancelOpenCalls();
  }

  #readMessage(record: JsonRecord): void {
    const message = parse(Message, record);
    if (!message) return;
    const known = this.#messageIds.has(message.id);
    if (!known && this.#predatesWindow()) return;
    this.#messageIds.add(message.id);
    if (message.type === "user") {
      if (!known) this.#readUser(message);
    } else if (message.type === "gemini") {
      // Copies, and replies that the CLI makes up to keep the roles alternating, name no model.
      const madeUp = Array.isArray(record.content) && !(message.model ?? message.tokens ?? message.toolCalls);
      if (!madeUp) this.#readReply(message, known);
    } else if (!known) {
      this.#readNotice(message);
    }
  }

  /** A new version of a message keeps its time, which is how to know one whose first version was not read. */
  #predatesWindow(): boolean {
    const { fromStart, at } = this.#transcript;
    return !fromStart && at !== undefined && at < (this.#soundSince?.at ?? -Infinity);
  }

  #readUser(message: Message): void {
    const transcript = this.#transcript;
    const { id } = message;
    const text = promptText(message);
    // Tool results go on to the model, unless they are those of an interrupted call, which is kept and ends the turn.
    const results = message.content?.some((part) => part.functionResponse);
    if (results && this.#compaction === undefined) this.#turnOpen = !this.#interrupted;
    if (!text) return;
    const isFromHook =
      message.displayContent && this.#blockedFor && partsText(message.content).includes(this.#blockedFor);
    this.#blockedFor = undefined;
    const run = shellModeRun(text);
    if (this.#compaction !== undefined) {
      // A prompt that got no reply is joined to the next one.
      const first = promptText({ ...message, content: message.content?.slice(0, 1) });
      const whole = this.#prompts.some((prompt) => prompt.text === text);
      this.#copies.push({ id, text: whole ? text : first, offset: transcript.offset, compaction: this.#compaction });
    } else if (tagged(text, "state_snapshot") !== undefined) {
      this.#compaction = transcript.offset;
      transcript.addNotice(id, "info", COMPACTED);
    } else if (isFromHook) {
      this.#turnOpen = true;
      transcript.resumeTurn(transcript.entries.findLast(({ item }) => item.kind !== "notice")?.item.at);
    } else if (run) {
      this.#prompts.push({ id, text, offset: transcript.offset });
      transcript.startCall(
        { id, name: USERS_SHELL, input: { command: run.command } },
        shellCall(USERS_SHELL, run.command),
      );
      transcript.finishCall(id, { status: "done", output: run.output });
      transcript.endTurn({ outcome: "completed" });
    } else {
      this.#prompts.push({ id, text, offset: transcript.offset });
      this.#turnOpen = true;
      this.#interrupted = this.#wasDenied = false;
      transcript.addPrompt(id, text, imagesIn(message.content));
    }
  }

  #readReply(message: Message, known: boolean): void {
    const transcript = this.#transcript;
    const { id, toolCalls = [], tokens, model } = message;
    this.#compaction = undefined;
    this.#firstReply ??= id;
    // A reply is first written without its calls; one that has them may be a later version.
    if (!known && id !== this.#firstReply && toolCalls.length === 0) this.#soundSince ??= { at: transcript.at };
    if (!known) this.#interrupted = this.#wasDenied = false;
    const text = partsText(message.content);
    const calls = toolCalls.filter((call) => !transcript.has(call.id));
    if (!known || calls.length > 0) this.#turnOpen = toolCalls.length > 0 || !text;
    transcript.addText(`${id}:thinking`, "thinking", thinkingText(message));
    transcript.addText(id, "assistant", text);
    for (const { id: callId, name, args } of calls) {
      transcript.startCall({ id: callId, name, input: args }, describeGeminiTool(name, args));
    }
    for (const call of toolCalls) {
      const result = transcript.openCall(call.id) && callResult(call);
      if (result) transcript.finishCall(call.id, { ...result, images: imagesIn(call.result), agentId: call.agentId });
      if (result && result.status === "denied") this.#wasDenied = true;
    }
    if (!known && !this.#turnOpen) transcript.endTurn({ outcome: "completed" });
    const contextTokens = (tokens?.input ?? 0) + (tokens?.output ?? 0);
    if (!known || !toolCalls.length) transcript.learn({ model, usage: { contextTokens: contextTokens || undefined } });
  }

  #readNotice({ id, type, content }: Message): void {
    const text = partsText(content);
    this.#compaction = undefined;
    this.#interrupted ||= text === CANCELLED;
    if (type === "error") this.#transcript.addNotice(id, "error", errorText(text));
    else if (type !== "info" && type !== "warning") this.#transcript.skip(type);
    else if (text === CANCELLED) this.#transcript.addNotice(id, "info", INTERRUPTED);
    else if (!PASSING.test(text)) this.#transcript.addNotice(id, "info", text);
    this.#blockedFor = blockReason(text) ?? this.#blockedFor;
    const ending = type === "error" ? errorEnding(text) : this.#noticeEnding(text);
    if (ending) this.#transcript.endTurn(ending);
  }

  #noticeEnding(text: string): Ending | undefined {
    if (text === CANCELLED) return { outcome: "interrupted", ...(this.#wasDenied && { cause: "denied" }) };
    const [blocked, stopped] = [blockReason(text), stopReason(text)];
    if (blocked !== undefined) return { outcome: "refused", reason: blocked };
    return stopped !== undefined && this.#turnOpen ? { outcome: "interrupted", reason: stopped } : undefined;
  }
}
