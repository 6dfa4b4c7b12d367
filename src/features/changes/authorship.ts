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
  /** The files that its edit tools name, each with its calls. */
  edited: Map<string, ToolItem[]>;
  /** The files that its shell commands visibly write, as with `>` or `sed -i`. */
  scripted: Set<string>;
  /** The files that its shell commands visibly remove. */
  removed: Set<string>;
  /** The turn changed no file but those in `edited`. Any command, subagent or unknown tool rules that out. */
  isComplete: boolean;
  /** Its calls that may write files which they do not name. */
  opaque: OpaqueCall[];
}

export interface OpaqueCall {
  /** Set for a shell command. The other calls are those of subagents and MCP tools, and edits that were cut short. */
  command?: string;
  /**
   * From the item before the call until the agent next speaks. Some agents save a call when it has ended, and others
   * save all the calls of a reply before the first has run.
   */
  span: Span;
}

/** When a command began and ended. */
export type Span = [from: number, to: number];

const READ_ONLY: ToolCategory[] = ["read", "search", "web", "todo", "question", "plan"];
const WORD = String.raw`"[^"]+"|'[^']+'|[^\s;&|<>()]+`;
const REDIRECT = new RegExp(String.raw`>\s*(${WORD})`, "g");
const WRITING_COMMAND = new RegExp(String.raw`\b(?:tee|touch|sed +-i\S*)((?: +(?:${WORD}))+)`, "g");
const REMOVING_COMMAND = new RegExp(String.raw`\brm((?: +(?:${WORD}))+)`, "g");
/** A file's times come from a clock that lags by a few milliseconds. */
export const COARSE_MS = 10;

/** The writes of each of these turns of a session, in the same order. */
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
  const calls = items
    .filter((item) => item.kind === "tool")
    .filter(({ status, category }) => status !== "denied" && !READ_ONLY.includes(category));
  const edited: Writes["edited"] = new Map();
  for (const call of calls.filter(isEdit))
    for (const path of new Set(editedBy(call).map((name) => resolve(cwd, name))))
      edited.set(path, [...(edited.get(path) ?? []), call]);
  const commands = calls.flatMap((call) => commandOf(call) ?? []);
  const targetsOf = (...patterns: RegExp[]): Set<string> =>
    new Set(commands.flatMap((command) => targetsIn(command, patterns)).map((name) => resolve(cwd, name)));
  const hasUnseenEdits = calls.some(hidesEdits);
  return {
    turn,
    edited,
    scripted: targetsOf(REDIRECT, WRITING_COMMAND),
    removed: targetsOf(REMOVING_COMMAND),
    isComplete: isSavedWhole && !hasUnseenEdits && calls.every(isEdit),
    opaque: opaqueCalls(turn, items, new Set(calls)),
  };
}

function opaqueCalls({ startedAt, endedAt = Infinity }: Turn, items: Item[], calls: Set<Item>): OpaqueCall[] {
  const opaque: OpaqueCall[] = [];
  let until = endedAt;
  for (const [index, item] of [...items.entries()].toReversed()) {
    if (item.kind === "user" || item.kind === "assistant") until = item.at ?? until;
    if (item.kind === "tool" && calls.has(item) && (!isEdit(item) || hidesEdits(item)))
      opaque.push({ command: commandOf(item), span: [items[index - 1]?.at ?? startedAt, until] });
  }
  return opaque.toReversed();
}

function commandOf({ category, input, summary }: ToolItem): string | undefined {
  return category === "shell" ? (input ?? summary) : undefined;
}

/** Whether the turn's tool calls visibly write or remove this file. */
export function names({ edited, scripted, removed }: Writes, path: string): boolean {
  return edited.has(path) || scripted.has(path) || removed.has(path);
}

/** The files that the tool calls of these turns visibly write. */
export function writtenIn(all: Writes[]): Set<string> {
  return new Set(all.flatMap(({ edited, scripted }) => [...edited.keys(), ...scripted]));
}

/** Whether a file with this time of change may be from the turn. */
export function wasRunningAt({ startedAt, endedAt = Infinity }: Turn, time: number): boolean {
  return time >= startedAt - COARSE_MS && time < endedAt + 1;
}

/** The files of a patch from `root` in which a line was added or removed that the agent's edits do not account for. */
export function withForeignLines(all: Writes[], root: string, patch: string): string[] {
  return parsePatch(patch).flatMap(({ newFileName = "", hunks }) => {
    const path = newFileName.replace(/^b\//, "");
    const full = resolve(root, path);
    const calls = all.flatMap(({ edited }) => edited.get(full) ?? []);
    const isKnownWhole = calls.length > 0 && calls.every(({ diff, truncated }) => diff && !truncated);
    if (!isKnownWhole || all.some(({ scripted, removed }) => scripted.has(full) || removed.has(full))) return [];
    const lines = hunks.flatMap((hunk) => hunk.lines);
    const ownLines = calls.flatMap(({ diff = "" }) => diff.split("\n"));
    // A call that writes a whole file does not show the lines that it replaces.
    const isRewritten = calls.some(({ category }) => category === "write");
    return accountsFor(ownLines, lines, "+") && (isRewritten || accountsFor(ownLines, lines, "-")) ? [] : path;
  });
}

/** Whether each of `lines` with this sign is among `ownLines`, or has only moved. */
function accountsFor(ownLines: string[], lines: string[], sign: "+" | "-"): boolean {
  const own = new Set(linesWith(sign, ownLines));
  const moved = new Set(linesWith(sign === "+" ? "-" : "+", lines));
  // An edit may replace only a part of a line. A part as short as a brace would explain any line.
  const parts = [...own].filter((part) => part.length > 3);
  return linesWith(sign, lines).every(
    (line) => own.has(line) || moved.has(line) || parts.some((part) => line.includes(part)),
  );
}

function isEdit({ category }: ToolItem): boolean {
  return category === "edit" || category === "write";
}

/** An edit's summary that is only the tool's name, or that was cut short, does not name every file. */
function hidesEdits(call: ToolItem): boolean {
  const { category, name, summary } = call;
  return isEdit(call) ? summary === name || summary.endsWith("…") : category === "subagent" || category === "mcp";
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

function targetsIn(command: string, patterns: RegExp[]): string[] {
  const targets = patterns.flatMap((pattern) => [...command.matchAll(pattern)]);
  const words = targets.flatMap(([, text = ""]) => text.match(new RegExp(WORD, "g")) ?? []);
  return words.map((word) => word.replace(/^(["'])(.*)\1$/s, "$2"));
}
