import { CodeTapError } from "../../protocol/errors.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { briefArguments, labelOf, recordsIn, trimArguments } from "../shared/trim.ts";
import type { ContextCall, ContextReader, Slot, TrimFormat } from "../shared/trim.ts";
import { describeGeminiTool } from "./tools.ts";

type Path = Slot["path"];

const OPERATIONS = ["$set", "$patch", "$rewindTo"];

/** A call is in each version of its message, in the next message, and in every `$patch` of either. Any may be sent. */
export const geminiTrim: TrimFormat = {
  identifies: (record) => typeof record.sessionId === "string" && typeof record.projectHash === "string",
  objection(record) {
    const unknown = Object.keys(record).find((key) => key.startsWith("$") && !OPERATIONS.includes(key));
    return unknown && `It has a line of the kind ${unknown}`;
  },
  fixedOffsets: false,
  slots: (record) => messagesIn(record).flatMap(([path, message]) => messageSlots(message, path)),
  createContextReader: () => new GeminiContext(),
  files(path) {
    if (!path.endsWith(".json")) return { own: [{ path, length: Infinity }] };
    throw new CodeTapError(
      "unsupported",
      "An older Gemini CLI saved this conversation in a format that cannot be trimmed. Resume it once, which converts it.",
    );
  },
};

/** Whole messages, and the parts of them that a patch overwrites. */
function messagesIn(record: JsonRecord): [Path, JsonRecord][] {
  const listed = (list: unknown, ...path: Path): [Path, JsonRecord][] =>
    recordsIn(list).map(([index, message]) => [[...path, index], message]);
  const { $patch, $set } = record;
  if (isRecord($patch)) return [[["$patch"], $patch], ...listed($patch.updates, "$patch", "updates")];
  if (isRecord($set)) return listed($set.messages, "$set", "messages");
  return [[[], record], ...listed(record.messages, "messages")];
}

function messageSlots({ content, toolCalls }: JsonRecord, path: Path): Slot[] {
  const ofCalls = recordsIn(toolCalls).flatMap(([index, call]) => [
    ...inputSlot(call, [...path, "toolCalls", index]),
    ...partSlots(call.result, [...path, "toolCalls", index, "result"]),
  ]);
  return [...ofCalls, ...partSlots(content, [...path, "content"])];
}

function inputSlot(call: unknown, path: Path): Slot[] {
  if (!isRecord(call) || typeof call.id !== "string" || call.args === undefined) return [];
  const trimmed = (marker: string): unknown => trimArguments(call.args, marker);
  return [{ callId: call.id, part: "input", path: [...path, "args"], value: call.args, trimmed }];
}

function partSlots(parts: unknown, path: Path): Slot[] {
  const slots: Slot[] = [];
  // For some models, a picture that a tool has read follows its response. One that the user sent may follow too.
  let last: { callId: string; index: number; pictures: number } | undefined;
  for (const [index, part] of recordsIn(isRecord(parts) ? [parts] : parts)) {
    const here = isRecord(parts) ? path : [...path, index];
    const { functionCall, functionResponse: value } = part;
    slots.push(...inputSlot(functionCall, [...here, "functionCall"]));
    if (isRecord(value) && typeof value.id === "string") {
      const trimmed = (marker: string): unknown => trimResponse(value, marker);
      slots.push({ callId: value.id, part: "output", path: [...here, "functionResponse"], value, trimmed });
      const count = /^Binary content provided \((\d+) item/.exec(stringField(value.response, "output") ?? "")?.[1];
      last = { callId: value.id, index, pictures: value.parts ? 0 : Number(count ?? 0) };
    } else if (last && !functionCall && !value) {
      const isOutput = part.inlineData && index - last.index <= last.pictures;
      const trimmed = (marker: string): unknown => (isOutput ? { text: marker } : part);
      slots.push({ callId: last.callId, part: `media ${index - last.index}`, path: here, value: part, trimmed });
    }
  }
  return slots;
}

function trimResponse({ parts: _media, ...rest }: JsonRecord, marker: string): JsonRecord {
  return { ...rest, response: isRecord(rest.response) && rest.response.error ? { error: marker } : { output: marker } };
}

/** Folds the log as Gemini does, keeping only each message's calls. */
class GeminiContext implements ContextReader {
  readonly #messages = new Map<string, ContextCall[]>();

  read(record: JsonRecord): void {
    const { $rewindTo, $patch, $set } = record;
    if (typeof $rewindTo === "string") {
      const ids = [...this.#messages.keys()];
      for (const id of ids.slice(Math.max(0, ids.indexOf($rewindTo)))) this.#messages.delete(id);
    }
    if (isRecord($set) && Array.isArray($set.messages)) this.#messages.clear();
    for (const [, message] of messagesIn(record)) {
      const { id } = message;
      if (typeof id !== "string") continue;
      const calls = callsIn(message);
      if (!$patch || (calls.length > 0 && this.#messages.get(id)?.length === 0)) this.#messages.set(id, calls);
    }
    for (const id of listField($patch, "removeIds")) this.#messages.delete(String(id));
    for (const id of listField($patch, "orderIds").map(String)) {
      const calls = this.#messages.get(id);
      if (calls && this.#messages.delete(id)) this.#messages.set(id, calls);
    }
  }

  calls(): ContextCall[] {
    return [...this.#messages.values()].flat();
  }
}

/** The copies that a compaction keeps have their calls only in `content`. */
function callsIn({ toolCalls, content }: JsonRecord): ContextCall[] {
  const inContent = recordsIn(content).map(([, part]) => part.functionCall);
  const calls = new Map<string, ContextCall>();
  for (const [, { id, name, args, status }] of [...recordsIn(inContent), ...recordsIn(toolCalls)]) {
    if (typeof id !== "string" || typeof name !== "string") continue;
    const label = labelOf(describeGeminiTool(name, briefArguments(args)));
    calls.set(id, { callId: id, ...label, keep: status === "cancelled" });
  }
  return [...calls.values()];
}
