import { StringDecoder } from "node:string_decoder";
import { structuredPatch } from "diff";
import type { Item, ToolCall, ToolCategory } from "../../protocol/item.ts";
import { oneLine } from "../../protocol/text.ts";
import { isRecord, stringField } from "./lenient.ts";

const FIELD_BYTES = 16 * 1024;
const SUMMARY_CHARS = 200;
/** Finding the shortest diff takes quadratic time; past this many changed lines, old and new are shown whole. */
const MAX_EDITS = 500;
const HUNK_HEADER = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const PATCHED_PATH = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)/gm;

export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  lines: string[];
}

export function toolCall(name: string, category: ToolCategory, summary: string | undefined, input?: string): ToolCall {
  return { name, category, summary: oneLine(summary ?? "", SUMMARY_CHARS) || name, ...(input && { input }) };
}

/** The name of a command that the user has run at the desk. It is no call of the model's, and so no turn. */
export const USERS_SHELL = "!";

export function shellCall(name: string, command: string): ToolCall {
  return toolCall(name, "shell", command, command);
}

/** A call that is shown by its arguments. */
export function jsonCall(name: string, category: ToolCategory, summary: string | undefined, args: unknown): ToolCall {
  const empty = args === undefined || args === null || (isRecord(args) && Object.keys(args).length === 0);
  return toolCall(name, category, summary, empty ? undefined : JSON.stringify(args, null, 2));
}

export function questionCall(name: string, args: unknown): ToolCall {
  const questions = listField(args, "questions").flatMap((entry) => stringField(entry, "question", "title") ?? []);
  return jsonCall(name, "question", questions.join(" "), args);
}

/** A to-do list, summed up by the step in progress. */
export function todoCall(name: string, args: unknown): ToolCall {
  const steps = listField(args, "todos", "plan").map((entry) => ({
    text: stringField(entry, "content", "description", "step") ?? "",
    status: stringField(entry, "status"),
  }));
  if (steps.length === 0) return jsonCall(name, "todo", undefined, args);
  const done = steps.filter((step) => step.status === "completed").length;
  const summary = steps.find((step) => step.status === "in_progress")?.text ?? `${done} of ${steps.length} done`;
  const list = steps.map((step) => `[${step.status === "completed" ? "x" : " "}] ${step.text}`);
  return toolCall(name, "todo", summary, list.join("\n"));
}

export function listField(value: unknown, ...names: string[]): unknown[] {
  return (isRecord(value) && names.map((name) => value[name]).find((field) => Array.isArray(field))) || [];
}

/** The files that a patch in the format of `apply_patch` adds, changes, moves to or deletes. */
export function patchedPaths(patch = ""): string[] {
  return Array.from(patch.matchAll(PATCHED_PATH), ([, path = ""]) => path);
}

export function formatHunks(hunks: Hunk[]): string {
  return hunks
    .flatMap((hunk) => [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines])
    .join("\n");
}

/** Unified hunks that turn one text into another. */
export function diffTexts(before: string, after: string): string {
  const [removed, added] = [splitLines(before), splitLines(after)];
  const shortest =
    before && after
      ? structuredPatch("", "", joinLines(removed), joinLines(added), "", "", { context: 3, maxEditLength: MAX_EDITS })
      : undefined;
  if (shortest) return formatHunks(shortest.hunks);
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  if (lines.length === 0) return "";
  return formatHunks([
    { oldStart: before ? 1 : 0, oldLines: removed.length, newStart: after ? 1 : 0, newLines: added.length, lines },
  ]);
}

/** Adds a diff without its file headers, but for a `+++ PATH` line before each of several files. */
export function withDiff(call: ToolCall, unifiedDiff: string): ToolCall {
  const lines: string[] = [];
  const fileLines: number[] = [];
  let [added, removed, oldLeft, newLeft] = [0, 0, 0, 0];
  for (const line of splitLines(unifiedDiff)) {
    // Only a hunk's counts tell a header from a changed line that begins with "--" or "++".
    const inHunk = oldLeft > 0 || newLeft > 0;
    const hunk = HUNK_HEADER.exec(line);
    if (hunk) {
      [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
    } else if (!inHunk && line.startsWith("+++ ")) {
      fileLines.push(lines.push(line.replace(/\t.*/, "")) - 1);
      continue;
    } else if (!inHunk && /^(?:Index: |={3,}$|--- |diff --git |index )/.test(line)) {
      continue;
    } else if (line.startsWith("+")) {
      added++;
      newLeft--;
    } else if (line.startsWith("-")) {
      removed++;
      oldLeft--;
    } else if (!line.startsWith("\\")) {
      oldLeft--;
      newLeft--;
    }
    lines.push(line);
  }
  const diff = lines.filter((_, index) => fileLines.length > 1 || index !== fileLines[0]).join("\n");
  return diff ? { ...call, diff, added, removed } : call;
}

export function clampItem(item: Item): Item {
  if (item.kind !== "tool") return item;
  let clamped = item;
  for (const field of ["input", "diff", "output"] as const) {
    const text = item[field];
    if (text === undefined || (text.length <= FIELD_BYTES && Buffer.byteLength(text) <= FIELD_BYTES)) continue;
    // Going through a buffer drops half a character, and lets go of the long string that a slice would keep alive.
    const start = new StringDecoder().write(Buffer.from(text.slice(0, FIELD_BYTES)).subarray(0, FIELD_BYTES));
    clamped = { ...clamped, [field]: start, truncated: true };
  }
  return clamped;
}

function splitLines(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}

function joinLines(lines: string[]): string {
  return `${lines.join("\n")}\n`;
}
