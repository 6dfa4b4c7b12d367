import { createHash } from "node:crypto";
import { parseJson } from "../../platform/files.ts";
import { COMPACTED, contentText, IMAGE, INTERRUPTED, readableError, tagged } from "../conversation/content.ts";
import type { ConversationFormat, JsonRecord } from "../conversation/format.ts";
import { type Image, imageAt, imagesIn } from "../conversation/images.ts";
import { isRecord, parse, stringField } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import type { Transcript } from "../conversation/transcript.ts";
import { limitsIn, RateLimits } from "./limits.ts";
import { answersIn, callName, callResult, describeCall } from "./reader-calls.ts";
import { endingOf } from "./reader-ends.ts";
import { earlierRollouts, findRollout } from "./reader-forks.ts";
import { Refusals } from "./reader-refusals.ts";
import { TokenCount } from "./records.ts";
import { liveCodexTool, toolExtras } from "./tools.ts";

/** The calls that get no display item in a paginated rollout. */
const UNDISPLAYED_CALLS = new Set(["update_plan", "request_user_input"]);
/** The types of record and of display item that the user never saw. */
const BOOKKEEPING = new Set([
  "session_meta",
  "world_state",
  "token_usage_record",
  "inter_agent_communication_metadata",
  "HookPrompt",
]);
const INJECTED = /^\s*(?:<(?:environment_context|user_instructions)>|# AGENTS\.md)/;

/**
 * A rollout holds both what the model saw (`response_item`) and what the user saw (`event_msg`). A paginated one,
 * whose records have an `ordinal`, has a display item for nearly everything. A legacy one has events only for prompts.
 */
export const codexFormat: ConversationFormat = {
  createReader(transcript) {
    const earlier: Earlier = { images: [], refusals: new Refusals(transcript) };
    return (record) => readRecord(transcript, record, earlier);
  },
  earlierParts: earlierRollouts,
  subagent(near, { agentId }) {
    const path = agentId && findRollout(near, agentId);
    return path ? { path, format: codexFormat } : undefined;
  },
};

/** What earlier records said that a later one needs. */
interface Earlier {
  /** A prompt's pictures as the model was sent them. The event after it has only their paths. */
  images: Image[];
  limits?: RateLimits;
  refusals: Refusals;
  /** A turn has started, and has no item yet. */
  isEmpty?: boolean;
}

function readRecord(transcript: Transcript, record: JsonRecord, earlier: Earlier): void {
  const { payload } = record;
  if (!isRecord(payload)) return readBareRecord(transcript, record);
  const paginated = typeof record.ordinal === "number";
  // A legacy rollout has no display items to tell by.
  if (!paginated) earlier.isEmpty = false;
  switch (record.type) {
    case "event_msg":
      return readEvent(transcript, payload, earlier);
    case "response_item":
      if (payload.role === "user") earlier.images = imagesIn(payload.content);
      if (!paginated) readModelText(transcript, payload);
      return readCall(transcript, payload, paginated ? earlier.refusals : undefined);
    case "turn_context":
      return transcript.learn({ model: stringField(payload, "model") });
    case "compacted":
      return paginated ? undefined : readLegacyCompaction(transcript, payload);
    default:
      return BOOKKEEPING.has(String(record.type)) ? undefined : transcript.skip(record.type);
  }
}

/** The first versions wrote the model's items with no envelope, and no events. */
function readBareRecord(transcript: Transcript, record: JsonRecord): void {
  const prompt = record.type === "message" && record.role === "user" ? contentText(record.content) : "";
  if (prompt && !INJECTED.test(prompt))
    transcript.addPrompt(idOf(transcript, record, prompt), prompt, imagesIn(record.content));
  if (record.timestamp !== undefined) transcript.skip(record.type);
  readModelText(transcript, record);
  readCall(transcript, record, undefined);
}

function readEvent(transcript: Transcript, event: JsonRecord, earlier: Earlier): void {
  switch (event.type) {
    case "task_started":
      earlier.isEmpty = true;
      return undefined;
    case "item_completed":
      earlier.isEmpty = false;
      return isRecord(event.item) ? readDisplayItem(transcript, event.item, earlier) : undefined;
    case "user_message": {
      const images = [
        ...listField(event, "images").flatMap((url) => imageAt(String(url))),
        ...listField(event, "local_images").map((path) => ({ path: String(path) })),
      ];
      const text = [...images.map(() => IMAGE), promptText(stringField(event, "message") ?? "")].join("\n");
      return INJECTED.test(text)
        ? undefined
        : transcript.addPrompt(idOf(transcript, event, text), text, asSent(images, earlier));
    }
    case "task_complete":
    case "error": {
      const message = stringField(event.error, "message") ?? stringField(event, "message");
      if (message) transcript.addNotice(turnNoticeId(transcript, event, "error"), "error", readableError(message));
      if (event.type === "error") return undefined;
      // A prompt that a hook blocks is not saved, and its turn ends with no error.
      return transcript.endTurn(
        earlier.isEmpty && !message ? { outcome: "refused" } : endingOf(event.error, earlier.limits),
      );
    }
    case "turn_aborted": {
      const last = transcript.entries.at(-1)?.item;
      const wasDenied = last?.kind === "tool" && last.status === "denied";
      transcript.cancelOpenCalls();
      transcript.addNotice(turnNoticeId(transcript, event, "interrupted"), "info", INTERRUPTED);
      return transcript.endTurn({ outcome: "interrupted", ...(wasDenied && { cause: "denied" }) });
    }
    case "thread_rolled_back":
      return rollBack(transcript, Number(event.num_turns));
    case "token_count": {
      if (isRecord(event.rate_limits)) earlier.limits = parse(RateLimits, event.rate_limits);
      const info = isRecord(event.info) ? parse(TokenCount, event.info) : undefined;
      const usage = { contextTokens: info?.last_token_usage?.total_tokens, contextWindow: info?.model_context_window };
      return transcript.learn({ usage, limits: limitsIn(event.rate_limits, transcript.at) });
    }
    case "thread_settings_applied":
      return transcript.learn({ model: stringField(event.thread_settings, "model") });
    case "thread_name_updated":
      return transcript.learn({ title: stringField(event, "thread_name") });
    default:
      return undefined;
  }
}

function asSent(named: Image[], earlier: Earlier): Image[] {
  return earlier.images.length === named.length ? earlier.images : named;
}

function readDisplayItem(transcript: Transcript, item: JsonRecord, earlier: Earlier): void {
  const id = stringField(item, "id");
  if (id === undefined) return;
  switch (item.type) {
    case "UserMessage":
      return transcript.addPrompt(id, promptText(contentText(item.content)), asSent(imagesIn(item.content), earlier));
    case "AgentMessage": {
      const pieces = listField(item, "content").map((piece) => stringField(piece, "text") ?? "");
      return transcript.addText(id, "assistant", pieces.join(""));
    }
    case "Plan":
      return transcript.addText(id, "assistant", stringField(item, "text") ?? "");
    case "Reasoning":
      return transcript.addText(id, "thinking", listField(item, "summary_text").map(contentText).join("\n\n"));
    case "ContextCompaction":
      return transcript.addNotice(id, "info", COMPACTED);
    default: {
      const tool = liveCodexTool(item);
      if (tool) transcript.add(tool, toolExtras(item));
      else if (!BOOKKEEPING.has(String(item.type))) transcript.skip(item.type);
    }
  }
}

/** The events for replies lack the ids that the app-server uses, so a legacy rollout's replies are read here. */
function readModelText(transcript: Transcript, item: JsonRecord): void {
  // The summary is empty unless the user's `model_reasoning_summary` asks for one.
  if (item.type === "reasoning") {
    const text = listField(item, "summary")
      .flatMap((part) => stringField(part, "text") ?? [])
      .join("\n\n");
    transcript.addText(idOf(transcript, item, text), "thinking", text);
  } else if (item.type === "message" && item.role === "assistant") {
    // A plan has a display item of its own.
    const text = contentText(item.content).replace(/<proposed_plan>[\s\S]*<\/proposed_plan>/, "");
    transcript.addText(idOf(transcript, item, text), "assistant", text);
  }
}

/** `refusals` is for a paginated rollout. */
function readCall(transcript: Transcript, item: JsonRecord, refusals: Refusals | undefined): void {
  const type = stringField(item, "type") ?? "";
  if (type.endsWith("_call_output")) {
    const id = stringField(item, "call_id") ?? "";
    const call = transcript.openCall(id);
    if (!call) return refusals?.answered(id, item.output);
    const result = callResult(item.output);
    const agentId = call.name === "spawn_agent" ? stringField(parseJson(result.output ?? ""), "agent_id") : undefined;
    const answers = call.name === "request_user_input" ? answersIn(call.input, result.output) : undefined;
    return transcript.finishCall(id, { ...result, images: imagesIn(item.output), agentId, answers });
  }
  if (!type.endsWith("_call")) return;
  const name = callName(item);
  const input =
    typeof item.arguments === "string"
      ? (parseJson(item.arguments) ?? item.arguments)
      : (item.arguments ?? item.input ?? item.action);
  const callId = stringField(item, "call_id");
  const id = callId ?? idOf(transcript, item, JSON.stringify(input ?? ""));
  if (refusals && !UNDISPLAYED_CALLS.has(name)) return refusals.called({ id, name, input });
  transcript.startCall({ id, name, input }, describeCall(name, input));
  // A tool that the API runs itself has no call id and no output record.
  if (callId === undefined) transcript.finishCall(id, { status: "done" });
}

/** The summary is saved as a reply just before, though the user never saw it. */
function readLegacyCompaction(transcript: Transcript, payload: JsonRecord): void {
  const summary = stringField(payload, "message") ?? "";
  const last = transcript.entries.at(-1);
  if (last?.item.kind === "assistant" && summary.endsWith(`\n${last.item.text}`)) transcript.rewindTo(last.offset);
  transcript.addNotice(idOf(transcript, payload, COMPACTED), "info", COMPACTED);
}

function rollBack(transcript: Transcript, turns: number): void {
  if (!(turns >= 1)) return;
  const first = transcript.entries.filter((entry) => entry.item.kind === "user").at(-turns);
  transcript.rewindTo(first?.offset ?? 0);
}

/** The terminal UI sends the answers to a question as JSON. */
function promptText(text: string): string {
  const answers = parseJson(tagged(text, "send_user_message_question_reply") ?? "null");
  return Array.isArray(answers) ? answers.flatMap((entry) => stringField(entry, "answer") ?? []).join("\n") : text;
}

function turnNoticeId(transcript: Transcript, event: JsonRecord, what: string): string {
  const turn = stringField(event, "turn_id");
  return turn === undefined ? idOf(transcript, event, what) : `${turn}:${what}`;
}

/** Older records have no id. Their time and text survive a trim of the file, which their offset would not. */
function idOf(transcript: Transcript, record: JsonRecord, text: string): string {
  const own = stringField(record, "id");
  if (own) return own;
  const digest = createHash("sha256")
    .update(`${stringField(record, "type")}:${text}`)
    .digest("hex");
  return `${transcript.at ?? transcript.offset}-${digest.slice(0, 8)}`;
}
