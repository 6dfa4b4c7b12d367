import { parseJson } from "../../platform/files.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField, timeOf } from "../conversation/lenient.ts";
import { readFirstRecord } from "../conversation/lines.ts";
import { briefArguments, labelOf, recordsIn, trimArguments } from "../shared/trim.ts";
import type { ContextCall, ContextReader, ConversationFiles, Slot, TrimFormat } from "../shared/trim.ts";
import { callName, describeCall, SCRIPT_OPTIONS } from "./reader-calls.ts";
import { earlierRollouts } from "./reader-forks.ts";
import { liveCodexTool } from "./tools.ts";

const HISTORY_MODES: unknown[] = [undefined, "paginated", "legacy"];
const MAX_HEADER_BYTES = 1024 * 1024;

/** The model is sent the `response_item` records. The display items beside them keep the output for the user. */
export const codexTrim: TrimFormat = {
  identifies: (record) => record.type === "session_meta" && stringField(record.payload, "id") !== undefined,
  objection(record) {
    const mode = record.type === "session_meta" ? stringField(record.payload, "history_mode") : undefined;
    return HISTORY_MODES.includes(mode) ? undefined : `Its history mode is "${mode}"`;
  },
  // Forks, reverts and Codex's own index of the history all hold offsets.
  fixedOffsets: true,
  slots: (record) => modelItems(record).flatMap(([path, item]) => slotOf(item, path) ?? []),
  createContextReader: () => new CodexContext(),
  files: rolloutsOf,
};

/** A reverted thread goes on in a new file, and its past is still its own. The past of a fork is its parent's. */
function rolloutsOf(path: string, conversationId: string): ConversationFiles {
  const earlier = earlierRollouts(path);
  const owners = earlier.map((part) => stringField(readFirstRecord(part.path, MAX_HEADER_BYTES)?.payload, "id"));
  const foreign = owners.findLastIndex((owner) => owner !== conversationId);
  return { own: [...earlier.slice(foreign + 1), { path, length: Infinity }], inheritsFrom: owners[foreign] };
}

function modelItems({ type, payload }: JsonRecord): [Slot["path"], JsonRecord][] {
  if (!isRecord(payload)) return [];
  if (type === "response_item") return [[["payload"], payload]];
  const kept = type === "compacted" ? recordsIn(payload.replacement_history) : [];
  return kept.map(([index, item]) => [["payload", "replacement_history", index], item]);
}

function slotOf(item: JsonRecord, path: Slot["path"]): Slot | undefined {
  const { type, call_id: callId, output, input, arguments: json } = item;
  if (typeof callId !== "string") return undefined;
  const slot = (part: string, field: string, trimmed: Slot["trimmed"]): Slot => {
    return { callId, part, path: [...path, field], value: item[field], trimmed };
  };
  if ((type === "function_call_output" || type === "custom_tool_call_output") && output !== undefined)
    return slot("output", "output", (marker) => marker);
  if (type === "custom_tool_call") return slot("input", "input", (marker) => trimArguments(input, marker));
  if (type !== "function_call" || typeof json !== "string") return undefined;
  return slot("input", "arguments", (marker) => {
    const args = parseJson(json);
    const trimmed = JSON.stringify(trimArguments(args, marker));
    return trimmed === JSON.stringify(args) ? json : trimmed;
  });
}

class CodexContext implements ContextReader {
  readonly #calls = new Map<string, { call: ContextCall; turn: number }>();
  /** Scripts that have no output yet. */
  readonly #running = new Map<string, { call: ContextCall; script: string; at: number }>();
  #turn = 0;

  read(record: JsonRecord): void {
    if (record.type === "compacted") this.#calls.clear();
    for (const [, item] of modelItems(record)) this.#readItem(item, timeOf(record.timestamp) ?? 0);
    if (record.type === "event_msg" && isRecord(record.payload)) this.#readEvent(record.payload);
  }

  calls(): ContextCall[] {
    return Array.from(this.#calls.values(), ({ call }) => call);
  }

  #readItem(item: JsonRecord, at: number): void {
    const { type, call_id: callId, input } = item;
    if (typeof type !== "string" || typeof callId !== "string") return;
    if (!type.endsWith("_call")) return void this.#running.delete(callId);
    const name = callName(item);
    const script = typeof input === "string" ? input.replace(SCRIPT_OPTIONS, "") : undefined;
    const args = script ?? briefArguments(parseJson(stringField(item, "arguments") ?? "") ?? item.action);
    const call = { callId, ...labelOf(describeCall(name, args)) };
    this.#calls.set(callId, { call, turn: this.#turn });
    if (name === "exec" && script) this.#running.set(callId, { call, script, at });
  }

  #readEvent(event: JsonRecord): void {
    if (event.type === "user_message") this.#turn++;
    if (event.type === "task_complete" || event.type === "turn_aborted") this.#running.clear();
    if (event.type === "item_completed") this.#readDisplayItem(event);
    if (event.type !== "thread_rolled_back") return;
    this.#turn -= Number(event.num_turns) || 0;
    for (const [id, { turn }] of this.#calls) if (turn > this.#turn) this.#calls.delete(id);
  }

  /** What a script runs has items of its own, which only their time and text tie to it. */
  #readDisplayItem({ item, started_at_ms: started }: JsonRecord): void {
    const tool = this.#running.size > 0 ? liveCodexTool(item) : undefined;
    if (!tool || this.#calls.has(tool.id)) return;
    const scripts = [...this.#running.values()].filter(({ at }) => typeof started !== "number" || at <= started);
    const text = JSON.stringify(tool.summary.slice(0, 100)).slice(1, -1);
    const [owner, other] = scripts.length > 1 ? scripts.filter(({ script }) => script.includes(text)) : scripts;
    if (!owner || other) return;
    const { call } = owner;
    if (!call.itemIds) Object.assign(call, labelOf(tool));
    call.itemIds = [...(call.itemIds ?? []), tool.id];
  }
}
