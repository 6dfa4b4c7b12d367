import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { briefArguments, labelOf, recordsIn, trimArguments } from "../shared/trim.ts";
import type { ContextCall, ContextReader, Slot, TrimFormat } from "../shared/trim.ts";
import { describeClaudeTool } from "./tools.ts";

const NEWEST_MAJOR_VERSION = 2;
const REFUSAL = /^The user doesn't want to (?:proceed|take)/;

/** The model is sent the blocks of `message.content`. Other copies, such as `toolUseResult`, are only for display. */
export const claudeTrim: TrimFormat = {
  identifies: (record) => typeof record.uuid === "string" && "parentUuid" in record && isRecord(record.message),
  objection(record) {
    const version = "parentUuid" in record ? stringField(record, "version") : undefined;
    return Number.parseInt(version ?? "") > NEWEST_MAJOR_VERSION ? `Claude Code ${version} wrote it` : undefined;
  },
  // A `/branch` after a trim copies the markers into another file, which an undo in this one does not reach.
  fixedOffsets: false,
  // The API takes a thinking block only after the very messages that it was signed for.
  cost: "Claude also loses its earlier thinking, which an undo may not bring back.",
  slots: (record) => blocksOf(record).flatMap(([index, block]) => slotOf(block, ["message", "content", index]) ?? []),
  createContextReader: () => new ClaudeContext(),
};

function blocksOf({ type, message }: JsonRecord): [number, JsonRecord][] {
  return (type === "user" || type === "assistant") && isRecord(message) ? recordsIn(message.content) : [];
}

function slotOf(block: JsonRecord, path: Slot["path"]): Slot | undefined {
  const { type, id, input, tool_use_id: callId, content } = block;
  if (type === "tool_use" && typeof id === "string") {
    const trimmed = (marker: string): unknown => trimArguments(input, marker);
    return { callId: id, part: "input", path: [...path, "input"], value: input, trimmed };
  }
  if (type !== "tool_result" || typeof callId !== "string") return undefined;
  return { callId, part: "output", path: [...path, "content"], value: content, trimmed: (marker) => marker };
}

/** The records also fork for hooks and parallel tools, so what counts is the tree of prompts. */
class ClaudeContext implements ContextReader {
  /** For each record, the prompt that it is or follows. */
  readonly #promptOf = new Map<string, string | undefined>();
  readonly #promptBefore = new Map<string, string | undefined>();
  readonly #calls = new Map<string, { call: ContextCall; uuid: string; preserved?: boolean }>();
  #lastPrompt: string | undefined;

  read(record: JsonRecord): void {
    const uuid = stringField(record, "uuid");
    if (uuid === undefined || this.#promptOf.has(uuid) || record.isSidechain === true) return;
    if (record.subtype === "compact_boundary") this.#compact(record.compactMetadata);
    const blocks = blocksOf(record).map(([, block]) => block);
    const before = this.#promptOf.get(stringField(record, "parentUuid") ?? "");
    const isPrompt = record.type === "user" && !record.isMeta && !blocks.some(({ type }) => type === "tool_result");
    this.#promptOf.set(uuid, isPrompt ? uuid : before);
    if (isPrompt) this.#promptBefore.set(uuid, before);
    if (isRecord(record.message)) this.#lastPrompt = this.#promptOf.get(uuid);
    for (const block of blocks) this.#readBlock(block, uuid, record.toolDenialKind !== undefined);
  }

  calls(): ContextCall[] {
    const prompts = new Set<string | undefined>([undefined]);
    for (let prompt = this.#lastPrompt; !prompts.has(prompt); prompt = this.#promptBefore.get(prompt ?? ""))
      prompts.add(prompt);
    return [...this.#calls.values()]
      .filter(({ uuid, preserved }) => preserved || prompts.has(this.#promptOf.get(uuid)))
      .map(({ call }) => call);
  }

  #readBlock(block: JsonRecord, uuid: string, denied: boolean): void {
    const { type, id, name, input, content } = block;
    if (type === "tool_use" && typeof id === "string" && typeof name === "string")
      this.#calls.set(id, { uuid, call: { callId: id, ...labelOf(describeClaudeTool(name, briefArguments(input))) } });
    const answered = this.#calls.get(stringField(block, "tool_use_id") ?? "")?.call;
    // A refusal may quote the user, and a reference is what makes a deferred tool known to the model.
    const refused = denied || (typeof content === "string" && REFUSAL.test(content));
    if (answered) answered.keep = refused || recordsIn(content).some(([, part]) => part.type === "tool_reference");
  }

  #compact(metadata: unknown): void {
    const preserved = new Set(listField(isRecord(metadata) && metadata.preservedMessages, "uuids"));
    for (const [id, entry] of this.#calls) {
      if (preserved.has(entry.uuid)) entry.preserved = true;
      else this.#calls.delete(id);
    }
  }
}
