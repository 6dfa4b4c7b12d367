// A rewind is written after the turns that it abandons, so only the rest of a file tells which items still stand.
import { Recent } from "../../platform/recent.ts";
import type { ConversationFormat } from "./format.ts";
import type { Source } from "./source.ts";
import type { Transcript } from "./transcript.ts";
import { openWindow } from "./window.ts";

const LOOK_BACK_BYTES = 64 * 1024;
const MOST_REMEMBERED = 8;

/** How far a file was read: its inode, its size, its last bytes, and where its last item begins. */
export interface Mark {
  inode: number;
  changedAt: number;
  size: number;
  fingerprint: string;
  lastOffset: number;
}

interface Known {
  format: ConversationFormat;
  mark: Mark;
  /** `offsets` has every standing item from here on. */
  from: number;
  offsets: number[];
}

const remembered = new Recent<{ known?: Known }>(MOST_REMEMBERED);

/**
 * The offsets of the items from `from` on that no rewind has dropped. If the file was read lately, only its new part is
 * read.
 */
export function* standingFrom(format: ConversationFormat, source: Source, from: number): Generator<void, Set<number>> {
  const slot = remembered.get(source.path, () => ({}));
  const { known } = slot;
  const before = known?.format === format && known.from <= from && isAppended(source, known.mark) ? known : undefined;
  if (before?.mark.size === source.size) return new Set(before.offsets);
  const transcript = yield* readEnd(format, source, before?.mark.lastOffset ?? from);
  const read = transcript.entries.map(({ offset }) => offset);
  const start = transcript.fromStart ? 0 : (read[0] ?? 0);
  const offsets = [...(before?.offsets.filter((offset) => offset < start) ?? []), ...read];
  slot.known = { format, mark: markOf(source, transcript), from: Math.min(before?.from ?? from, start), offsets };
  return new Set(offsets);
}

/**
 * Reads ever further back until the items include the one at `lastOffset`, or an earlier one. A rewind may have dropped
 * that item and many before it.
 */
export function* readEnd(format: ConversationFormat, source: Source, lastOffset: number): Generator<void, Transcript> {
  for (let bytes = LOOK_BACK_BYTES; ; bytes *= 8) {
    const { window, lines } = openWindow(format, source, { start: lastOffset - bytes, detail: "text" });
    for (const line of lines) {
      if (line) window.apply(line);
      else yield;
    }
    const { transcript } = window;
    if (transcript.fromStart || (transcript.entries[0]?.offset ?? Infinity) <= lastOffset) return transcript;
  }
}

/** For a transcript that was read to the end of its source. */
export function markOf(source: Source, { entries }: Transcript): Mark {
  const { stats, size } = source;
  const lastOffset = entries.at(-1)?.offset ?? 0;
  return { inode: stats.ino, changedAt: stats.ctimeMs, size, lastOffset, fingerprint: fingerprintOf(source, size) };
}

/**
 * Whether the file has only grown since the mark. An unchanged file counts too, since the last read may already have
 * seen the append.
 */
export function isAppended(source: Source, { inode, changedAt, size, fingerprint }: Mark): boolean {
  const { ino, ctimeMs } = source.stats;
  const mayBe = source.size > size || (source.size === size && ctimeMs === changedAt);
  return ino === inode && mayBe && fingerprintOf(source, size) === fingerprint;
}

function fingerprintOf(source: Source, end: number): string {
  return source.fingerprint(end).toString("base64");
}
