// Tells an agent's changes from those of the user and of other programs, as far as its tool calls show them.
import { resolve } from "node:path";
import { parsePatch } from "diff";
import type { CoreApi } from "../../core/api.ts";
import type { Item, ToolCategory, ToolItem } from "../../protocol/item.ts";
import { turnAt } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";

/** What the tool calls of one turn did to files. All paths are absolute. */
export interface Writes {
  turn: Turn;
  /** The files that its edit tools name. Each has its calls. */
  edited: Map<string, ToolItem[]>;
  /** The files that its shell commands visibly write, as with `>` or `sed -i`. */
  scripted: Set<string>;
  /** It changed no file but those in `edited`. Any command, subagent or unknown tool rules that out. */
  isComplete: boolean;
}

const READ_ONLY: ToolCategory[] = ["read", "search", "web", "todo", "question", "plan"];
const WORD = String.raw`"[^"]+"|'[^']+'|[^\s;&|<>()]+`;
const REDIRECT = new RegExp(String.raw`>\s*(${WORD})`, "g");
const WRITING_COMMAND = new RegExp(String.raw`\b(?:tee|touch|rm|sed +-i\S*)((?: +(?:${WORD}))+)`, "g");
/** A file's times come from a clock that lags by a few milliseconds. */
export const COARSE_MS = 10;

/** For each of these turns of a session, in their order. */
export async function writesOf(core: CoreApi, sessionId: string, turns: Turn[]): Promise<Writes[]> {
  const record = core.records.table.find(sessionId);
  const from = turns[0]?.startedAt;
  // A conversation that cannot be read shows nothing, so none of its turns is complete.
  const items = record && from !== undefined ? await core.outcomes.itemsSince(record.id, from).catch(() => []) : [];
  const all = turns.map((turn) => ({ ...turn, endedAt: turn.endedAt ?? Infinity }));
  const byTurn = new Map<string | undefined, Item[]>(turns.map(({ id }) => [id, []]));
  for (const item of items) byTurn.get(turnAt(all, item.at)?.id)?.push(item);
  const hasUndated = items.some(({ kind, at }) => kind === "tool" && at === undefined);
  return turns.map((turn) => {
    const writes = readWrites(turn, byTurn.get(turn.id) ?? [], record?.cwd ?? "/");
    return { ...writes, isComplete: writes.isComplete && !hasUndated };
  });
}

export function allWritesOf(core: CoreApi, sessionId: string): Promise<Writes[]> {
  return writesOf(core, sessionId, core.turns.of(sessionId));
}

export function readWrites(turn: Turn, items: Item[], cwd: string): Writes {
  // An agent that was cut off may not have saved its last calls, and one that was rewound has dropped the turn.
  const isSavedWhole =
    turn.outcome === "completed" && ["user", "assistant"].every((kind) => items.some((item) => item.kind === kind));
  const writes: Writes = { turn, edited: new Map(), scripted: new Set(), isComplete: isSavedWhole };
  for (const item of items) {
    if (item.kind !== "tool" || item.status === "denied" || READ_ONLY.includes(item.category)) continue;
    const isEdit = item.category === "edit" || item.category === "write";
    // A summary that is only the tool's name, or that was cut short, does not name every file.
    if (!isEdit || item.summary === item.name || item.summary.endsWith("…")) writes.isComplete = false;
    for (const path of isEdit ? new Set(editedBy(item).map((name) => resolve(cwd, name))) : [])
      writes.edited.set(path, [...(writes.edited.get(path) ?? []), item]);
    if (item.category === "shell")
      for (const name of scriptedBy(item.input ?? item.summary)) writes.scripted.add(resolve(cwd, name));
  }
  return writes;
}

export function names({ edited, scripted }: Writes, path: string): boolean {
  return edited.has(path) || scripted.has(path);
}

/** Whether a command of the agent's may have been running at this time. */
export function mayHaveRunAt(all: Writes[], time: number): boolean {
  return all.some(
    ({ isComplete, turn: { startedAt, endedAt = Infinity } }) =>
      !isComplete && time >= startedAt - COARSE_MS && time < endedAt + 1,
  );
}

/** The files of a patch from `root` that have gained a line which none of the calls that edited them has written. */
export function withForeignLines(all: Writes[], root: string, patch: string): string[] {
  return parsePatch(patch).flatMap(({ newFileName = "", hunks }) => {
    const path = newFileName.replace(/^b\//, "");
    const full = resolve(root, path);
    const calls = all.flatMap(({ edited }) => edited.get(full) ?? []);
    const isKnownWhole = calls.length > 0 && calls.every(({ diff, truncated }) => diff && !truncated);
    if (!isKnownWhole || all.some(({ scripted }) => scripted.has(full))) return [];
    const written = new Set(calls.flatMap(({ diff = "" }) => linesWith("+", diff.split("\n"))));
    const lines = hunks.flatMap((hunk) => hunk.lines);
    const moved = new Set(linesWith("-", lines));
    // An edit may replace only a part of a line. A part as short as a brace would explain any line.
    const parts = [...written].filter((part) => part.length > 3);
    const isOwn = (line: string): boolean =>
      written.has(line) || moved.has(line) || parts.some((part) => line.includes(part));
    return linesWith("+", lines).every(isOwn) ? [] : path;
  });
}

function linesWith(sign: "+" | "-", lines: string[]): string[] {
  return lines.flatMap((line) => (line.startsWith(sign) && line.slice(1).trim()) || []);
}

/** A summary lists several files with commas, a move with an arrow, and marks a deletion. */
function editedBy({ summary, input = "", diff = "" }: ToolItem): string[] {
  const listed = summary.split(/, | → /).map((name) => name.replace(/ \(deleted\)$/, ""));
  const headers = [...diff.matchAll(/^\+\+\+ (.+)$/gm)].map(([, name = ""]) => name);
  return [summary, ...listed, ...headers, ...(input && !input.includes("\n") ? [input] : [])];
}

function scriptedBy(command: string): string[] {
  const targets = [REDIRECT, WRITING_COMMAND].flatMap((pattern) => [...command.matchAll(pattern)]);
  const words = targets.flatMap(([, text = ""]) => text.match(new RegExp(WORD, "g")) ?? []);
  return words.map((word) => word.replace(/^(["'])(.*)\1$/s, "$2"));
}
