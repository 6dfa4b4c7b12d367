// A trim changes values inside a line and pads each with spaces to its old length, so every offset in the file stays.
// An undo finds them by what they are and not by where, so it also finds the copies that the agent has made since.
import { isDeepStrictEqual } from "node:util";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import type { JsonRecord } from "../../agents/conversation/format.ts";
import type { Slot, TrimFormat } from "../../agents/shared/trim.ts";
import { parseJson } from "../../platform/files.ts";
import { sha256 } from "../../platform/secrets.ts";
import { recordOf, recordStart } from "./lines.ts";

const MARKER = "[Trimmed to save context";
/** A marker that saves less than this is not worth what it hides. */
const LEAST_SAVING = 64;
const SPACE = 0x20;

/** The bytes that a trim took out. */
export interface Piece {
  /** Names what was left in their place. */
  key: string;
  callId: string;
  bytes: Buffer;
}

interface Span {
  slot: Slot;
  start: number;
  end: number;
}

/** The hash tells apart copies that differ, so that each gets its own bytes back. */
function markerFor(original: Buffer): string {
  return `${MARKER} #${sha256(original).slice(0, 8)}]`;
}

const SOME_MARKER = markerFor(Buffer.alloc(0));

/** The slot's JSON before and after a trim; undefined if it is light, or trimmed already. */
export function weigh(slot: Slot): { before: string; after: string } | undefined {
  const [before = "", after = ""] = [slot.value, slot.trimmed(SOME_MARKER)].map((value) => JSON.stringify(value));
  return Buffer.byteLength(before) - Buffer.byteLength(after) >= LEAST_SAVING ? { before, after } : undefined;
}

/** Nesting beyond the stack's depth costs only its record. */
export function unlessTooDeep<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export function trimLine(format: TrimFormat, line: Buffer, callIds: Set<string>): { line: Buffer; pieces: Piece[] } {
  const spans = spansOf(format, line, (slot) => callIds.has(slot.callId) && weigh(slot) !== undefined);
  const trimmed = spans.length > 0 ? Buffer.from(line) : line;
  const pieces: Piece[] = [];
  for (const { slot, start, end } of spans) {
    const bytes = line.subarray(start, end);
    const left = JSON.stringify(slot.trimmed(markerFor(bytes)));
    if (Buffer.byteLength(left) > bytes.length) continue;
    trimmed.fill(SPACE, start, end).write(left, start);
    pieces.push({ key: keyOf(slot.callId, left), callId: slot.callId, bytes });
  }
  return { line: trimmed, pieces };
}

/** `restored` has the keys that were put back. */
export function restoreLine(
  format: TrimFormat,
  line: Buffer,
  find: (key: string) => Buffer | undefined,
): { line: Buffer; restored: string[] } {
  const spans = line.includes(MARKER) ? spansOf(format, line, ({ value }) => value !== undefined) : [];
  const parts: Buffer[] = [];
  const restored: string[] = [];
  let done = 0;
  for (const { slot, start, end } of spans) {
    const key = keyOf(slot.callId, JSON.stringify(slot.value));
    const original = find(key);
    if (!original) continue;
    let room = end;
    while (room - start < original.length && line[room] === SPACE) room++;
    if (format.fixedOffsets && room - start !== original.length) continue;
    parts.push(line.subarray(done, start), original);
    restored.push(key);
    done = room;
  }
  return { line: done > 0 ? Buffer.concat([...parts, line.subarray(done)]) : line, restored };
}

/** Puts the originals into a parsed record, for a reader that wants the conversation as it was. */
export function restoreRecord(format: TrimFormat, record: JsonRecord, find: (key: string) => Buffer | undefined): void {
  for (const { callId, path, value } of unlessTooDeep(() => format.slots(record)) ?? []) {
    const left = unlessTooDeep(() => JSON.stringify(value));
    const original = left === undefined ? undefined : find(keyOf(callId, left));
    if (!original) continue;
    const parent = path.slice(0, -1).reduce<unknown>((inner, step) => Reflect.get(Object(inner), step), record);
    Reflect.set(Object(parent), path.at(-1) ?? "", parseJson(original.toString()));
  }
}

/** In the order of the line. */
function spansOf(format: TrimFormat, line: Buffer, wanted: (slot: Slot) => boolean): Span[] {
  const record = recordOf(line);
  const find = (): Span[] => {
    const slots = record ? format.slots(record).filter(wanted) : [];
    const from = recordStart(line);
    // Read as Latin-1, each byte is one character, so the parser's offsets are those of the bytes.
    const tree = slots.length > 0 ? parseTree(line.toString("latin1", from)) : undefined;
    return slots.flatMap((slot) => {
      const node = tree && findNodeAtLocation(tree, slot.path);
      if (!node) return [];
      const [start, end] = [from + node.offset, from + node.offset + node.length];
      // Parsers disagree about which of two equal keys counts.
      return isDeepStrictEqual(parseJson(line.toString("utf8", start, end)), slot.value) ? [{ slot, start, end }] : [];
    });
  };
  return unlessTooDeep(find)?.toSorted((a, b) => a.start - b.start) ?? [];
}

function keyOf(callId: string, json: string): string {
  return sha256(`${callId}\n${json}`).slice(0, 32);
}
