import type { ToolCall } from "../../protocol/item.ts";
import type { FilePart, JsonRecord } from "../conversation/format.ts";
import { isRecord } from "../conversation/lenient.ts";

/** An argument this long is content, such as a file to write, and no longer says what the call was. */
const HEAVY_ARGUMENT = 500;

/** Where one agent's files keep tool calls. Listing, writing, backup and undo are written once, in `src/features/trim`. */
export interface TrimFormat {
  /** A file is written only if one of its records shows it to be of this format... */
  identifies(record: JsonRecord): boolean;
  /** ...and none gives a reason not to. */
  objection(record: JsonRecord): string | undefined;
  /** Something points into the file by byte offset, so no line may grow. */
  fixedOffsets: boolean;
  /** What a trim or an undo costs with this agent besides its prompt cache, as a sentence for the user. */
  cost?: string;
  /** Every copy in this record that the model could be sent. They must not overlap. */
  slots(record: JsonRecord): Slot[];
  createContextReader(): ContextReader;
  /** For a conversation that may not be just its one file. It throws if the file cannot be trimmed. */
  files?(path: string, conversationId: string): ConversationFiles;
  /**
   * For a file that is only a copy: writes the draft's changes into the agent's own record. It runs just before the
   * draft replaces the copy.
   */
  commit?(draftPath: string): void;
}

export interface ConversationFiles {
  /** Oldest first. */
  own: FilePart[];
  /** The conversation in whose file the start of this one is. */
  inheritsFrom?: string;
}

/** One copy of a call's arguments or output. */
export interface Slot {
  callId: string;
  /** Copies of one thing have the same name, and the model is sent only the last. */
  part: string;
  /** From the record to `value`. */
  path: (string | number)[];
  value: unknown;
  /** What replaces the value in a trim. If it differs from the value, it holds the marker. */
  trimmed(marker: string): unknown;
}

/**
 * Finds the calls that are in the model's context. It is given all records in order, and must keep nothing large from
 * them.
 */
export interface ContextReader {
  read(record: JsonRecord): void;
  /** The calls that the model would be sent now, which are those that no rewind or compaction has dropped. */
  calls(): ContextCall[];
}

export interface ContextCall extends CallLabel {
  callId: string;
  /** The timeline's items for it, if their ids are not the call's. */
  itemIds?: string[];
  /** The agent needs it whole, or it holds words of the user's. */
  keep?: boolean;
}

export type CallLabel = Pick<ToolCall, "name" | "category" | "summary">;

export function labelOf({ name, category, summary }: ToolCall): CallLabel {
  // The summary is copied, since a slice would keep the whole of a long argument in memory.
  return { name, category, summary: Buffer.from(summary).toString() };
}

/** Empties the heavy arguments, each to a value of its own type, which the agent's UI may rely on. */
export function trimArguments(args: unknown, marker: string): unknown {
  if (!isHeavy(args)) return args;
  if (!isRecord(args)) return typeof args === "string" ? marker : args;
  return Object.fromEntries(
    Object.entries(args).flatMap(([name, value]): [string, unknown][] => {
      if (!isHeavy(value)) return [[name, value]];
      if (typeof value === "string") return [[name, marker]];
      return [
        [name, Array.isArray(value) ? [] : {}],
        [`${name}_trimmed`, marker],
      ];
    }),
  );
}

/** Enough of the arguments to name the call by, without the cost of a diff of whole files. */
export function briefArguments(args: unknown): unknown {
  if (!isRecord(args)) return args;
  const brief = (value: unknown): unknown => (typeof value === "string" ? value.slice(0, HEAVY_ARGUMENT) : value);
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, brief(value)]));
}

/** The objects of a list, with their places in it. */
export function recordsIn(list: unknown): [number, JsonRecord][] {
  const entries: [number, unknown][] = Array.isArray(list) ? [...list.entries()] : [];
  return entries.filter((entry): entry is [number, JsonRecord] => isRecord(entry[1]));
}

function isHeavy(value: unknown): boolean {
  return (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).length > HEAVY_ARGUMENT;
}
