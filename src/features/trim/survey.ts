import fs from "node:fs";
import { isCompressed } from "../../agents/conversation/compressed.ts";
import { timeOf } from "../../agents/conversation/lenient.ts";
import type { ContextCall, ConversationFiles, TrimFormat } from "../../agents/shared/trim.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ToolCategory } from "../../protocol/item.ts";
import type { TrimCall, TrimTotal } from "../../protocol/trim.ts";
import { unlessTooDeep, weigh } from "./edits.ts";
import { linesOf, recordOf } from "./lines.ts";

/** Answers, plans and to-do lists are dialogue that only travels as a tool call. */
const DIALOGUE: ToolCategory[] = ["question", "plan", "todo"];
const BYTES_PER_TOKEN = 4;
/** A picture costs about this much, however long its base64 is. */
const PICTURE_BYTES = 1500 * BYTES_PER_TOKEN;
const ENCODED = /(?<="(?:data:[\w/+.-]+;base64,)?)[A-Za-z0-9+/]{64}[A-Za-z0-9+/=]*(?=")/g;

/** The files of one conversation, and how to read them. */
export interface Conversation extends ConversationFiles {
  format: TrimFormat;
}

/** A call in the model's context. With no `bytes`, there is nothing of it to trim. */
export interface WeighedCall extends TrimCall {
  callId: string;
  /** Every id that names it. */
  ids: string[];
  /** When its output was saved; undefined while it runs. */
  endedAt: number | undefined;
}

interface Weight {
  parts: Map<string, { bytes: number; tokens: number }>;
  endedAt?: number;
}

/** The heaviest first. It throws if a file is of a format that must not be written. */
export async function survey({ format, own }: Conversation): Promise<WeighedCall[]> {
  const context = format.createContextReader();
  const weights = new Map<string, Weight>();
  for (const { path, length } of own) {
    if (!fs.statSync(path).isFile()) throw unknownFormat(path, "It is not a regular file");
    if (isCompressed(path))
      throw new CodeTapError(
        "unsupported",
        `The agent has compressed ${path}. Resume the conversation once, and then trim it.`,
      );
    let known = false;
    for await (const line of linesOf(path, length)) {
      const record = recordOf(line);
      if (!record) continue;
      const objection = format.objection(record);
      if (objection) throw unknownFormat(path, objection);
      known ||= format.identifies(record);
      unlessTooDeep(() => {
        context.read(record);
        for (const slot of format.slots(record)) {
          const weight: Weight = weights.get(slot.callId) ?? { parts: new Map() };
          weights.set(slot.callId, weight);
          weight.parts.set(slot.part, savingOf(weigh(slot)));
          if (slot.part === "output") weight.endedAt ??= timeOf(record.timestamp) ?? 0;
        }
      });
    }
    if (!known) throw unknownFormat(path, "None of its records is of a kind that the agent is known to write");
  }
  const calls = new Map(context.calls().map((call) => [call.callId, weighed(call, weights.get(call.callId))]));
  return [...calls.values()].toSorted((a, b) => b.tokens - a.tokens);
}

export function totalOf(calls: TrimCall[]): TrimTotal {
  return { calls: calls.length, ...sum(calls) };
}

function weighed({ callId, itemIds = [], keep, ...label }: ContextCall, weight: Weight | undefined): WeighedCall {
  const { endedAt, parts = [] } = weight ?? {};
  const stays = keep || DIALOGUE.includes(label.category) || endedAt === undefined;
  const id = itemIds[0] ?? callId;
  return { id, ...label, ...sum(stays ? [] : [...parts.values()]), callId, ids: [callId, ...itemIds], endedAt };
}

function savingOf(change: ReturnType<typeof weigh>): { bytes: number; tokens: number } {
  const { before = "", after = "" } = change ?? {};
  const bytes = Buffer.byteLength(before) - Buffer.byteLength(after);
  let textBytes = bytes;
  for (const [encoded] of before.matchAll(ENCODED)) textBytes -= Math.max(0, encoded.length - PICTURE_BYTES);
  return { bytes, tokens: Math.round(textBytes / BYTES_PER_TOKEN) };
}

function sum(sizes: { bytes: number; tokens: number }[]): { bytes: number; tokens: number } {
  const total = (key: "bytes" | "tokens"): number => sizes.reduce((all, size) => all + size[key], 0);
  return { bytes: total("bytes"), tokens: total("tokens") };
}

function unknownFormat(path: string, why: string): CodeTapError {
  return new CodeTapError(
    "unsupported",
    `CodeTap does not know the format of ${path}, so it leaves it as it is. ${why}. A newer CodeTap may know it.`,
  );
}
