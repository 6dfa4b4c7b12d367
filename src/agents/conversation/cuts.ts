import { setImmediate } from "node:timers/promises";
import type { Item } from "../../protocol/item.ts";
import { formatCursor } from "./cursor.ts";
import type { ConversationFormat } from "./format.ts";
import type { Line } from "./lines.ts";
import type { Source } from "./source.ts";
import { openWindow } from "./window.ts";

/** A place at which a conversation can be cut. */
export interface Cut {
  /** The first item that is left out, and its cursor. At the very end there is none. */
  next?: { item: Item; place: string };
  /** The offset of the first record that is left out. */
  end: number;
  /** The offset of the last item that stays. */
  previous: number;
  /** Something other than a command or a notice stays. */
  hasPast: boolean;
}

export interface Cuts {
  /** One before each item that was ever shown, also those that a rewind took back. Oldest first. */
  all: Cut[];
  /** The ids of the items that the conversation has now. */
  shown: Set<string>;
  whole: Cut;
}

/** Reads the whole conversation. */
export async function readCuts(format: ConversationFormat, source: Source): Promise<Cuts> {
  const { window, lines } = openWindow(format, source, { start: 0, detail: "text" });
  const { entries } = window.transcript;
  const all: Cut[] = [];
  // An item that follows a rewind takes the place of the first that was dropped, and the cut must drop those too.
  const ends: number[] = [];
  const cutAt = (index: number, end: number): Cut => {
    const said = entries.findIndex(({ item }) => isSaid(item));
    return { end, previous: entries[index - 1]?.offset ?? 0, hasPast: said >= 0 && said < index };
  };
  window.transcript.onChange = (change) => {
    const [index, entry] = [entries.length - 1, entries.at(-1)];
    if (change.type !== "added" || !entry) return;
    ends.length = index + 1;
    const next = { item: change.item, place: formatCursor(entry) };
    all.push({ ...cutAt(index, (ends[index] ??= entry.offset)), next });
  };
  for await (const line of pacedLines(lines)) window.apply(line);
  return { all, shown: new Set(entries.map(({ item }) => item.id)), whole: cutAt(entries.length, Infinity) };
}

/** Every record, from the first. */
export function readLines(format: ConversationFormat, source: Source): AsyncIterable<Line> {
  return pacedLines(openWindow(format, source, { start: 0 }).lines);
}

async function* pacedLines(lines: Iterable<Line | undefined>): AsyncIterable<Line> {
  for (const line of lines) {
    if (line) yield line;
    else await setImmediate();
  }
}

function isSaid(item: Item): boolean {
  return item.kind !== "notice" && !(item.kind === "user" && /^\/[\w:-]+$/.test(item.text));
}
