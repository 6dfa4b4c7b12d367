import { setImmediate } from "node:timers/promises";
import type { Timeline } from "../../protocol/item.ts";
import { DAMAGED } from "./content.ts";
import { type Cursor, entriesBefore, formatCursor } from "./cursor.ts";
import { IndentedRecords, isIndented, wholeDocument } from "./document.ts";
import type { ConversationFormat, RecordReader } from "./format.ts";
import { timeOf } from "./lenient.ts";
import { type Framing, type Line, LineReader } from "./lines.ts";
import type { Source } from "./source.ts";
import { type Detail, Transcript } from "./transcript.ts";

/** What an item takes in a file, roughly. */
const BYTES_PER_ITEM = 4 * 1024;
const LEAST_WINDOW_BYTES = 32 * 1024;

export interface WindowOptions {
  limit: number;
  cursor?: Cursor;
  /** How many items after the cursor's are wanted too. */
  ahead?: number;
  /** The offsets of the items that no rewind drops. If given, reading goes on until the items ahead are among them. */
  standing?: Set<number>;
  detail?: Detail;
  /** Where to stop reading, if before the end. */
  end?: number;
  firstWindowBytes?: number;
  /** A window of this size will do with fewer items, as long as it has any. */
  enoughBytes?: number;
}

/** A conversation as read from some offset on. */
export class Window {
  readonly transcript: Transcript;
  readonly lines: LineReader;
  /** False when reading stopped before the end of the file. */
  isAtEnd = true;
  readonly #read: RecordReader;

  constructor(format: ConversationFormat, start: number, detail?: Detail, framing?: Framing) {
    this.transcript = new Transcript(start === 0, detail);
    this.lines = new LineReader(start, framing);
    this.#read = format.createReader(this.transcript);
  }

  apply({ record, offset, damaged }: Line): void {
    const { transcript } = this;
    transcript.offset = offset;
    transcript.at = timeOf(record.timestamp);
    if (damaged) this.#sayDamaged();
    try {
      this.#read(record);
    } catch {
      // Whatever trips the reader, such as arguments nested beyond the stack's depth, costs only its record.
      this.#sayDamaged();
    }
  }

  /** One item more than the page is needed to know that there is a page before it. */
  holds(limit: number, cursor?: Cursor): boolean {
    return this.transcript.fromStart || entriesBefore(this.transcript.entries, cursor).length > limit;
  }

  page(limit: number, cursor?: Cursor): Timeline {
    const end = entriesBefore(this.transcript.entries, cursor).length;
    return this.slice(end - Math.max(1, limit), end);
  }

  slice(from: number, to: number): Timeline {
    const page = this.transcript.entries.slice(Math.max(0, from), to);
    const more = from > 0 || !this.transcript.fromStart;
    return { items: page.map((entry) => entry.item), before: more && page[0] ? formatCursor(page[0]) : null };
  }

  /** Several bad lines in a row get one notice. */
  #sayDamaged(): void {
    const last = this.transcript.entries.at(-1)?.item;
    if (last?.kind === "notice" && last.text === DAMAGED) return;
    this.transcript.addNotice(`damaged:${this.transcript.offset}`, "info", DAMAGED);
  }
}

/** A window, and the lines to apply to it. They are undefined wherever the caller may pause. */
export function openWindow(
  format: ConversationFormat,
  source: Source,
  { start, end = source.size, detail }: { start: number; end?: number; detail?: Detail },
): { window: Window; lines: Iterable<Line | undefined> } {
  const isDocument = format.isDocument?.(source.path);
  if (isDocument && !isIndented(source)) {
    const lines = wholeDocument(source).flatMap((line) => (line.offset % 200 === 199 ? [line, undefined] : line));
    return { window: new Window(format, 0, detail), lines };
  }
  const window = new Window(format, Math.max(0, start), detail, isDocument ? new IndentedRecords() : undefined);
  return { window, lines: window.lines.read(source, end) };
}

/** Reads ever larger windows until one holds the page. It yields wherever the caller may pause. */
export function* loadWindow(
  format: ConversationFormat,
  source: Source,
  options: WindowOptions,
): Generator<void, Window> {
  const { limit, cursor, ahead = 0, standing, detail, end = source.size, enoughBytes = Infinity } = options;
  const pageEnd = Math.min(cursor?.offset ?? end, end);
  for (let bytes = options.firstWindowBytes ?? Math.max(LEAST_WINDOW_BYTES, limit * BYTES_PER_ITEM); ;) {
    const { window, lines } = openWindow(format, source, { start: pageEnd - bytes, end, detail });
    for (const line of lines) {
      if (!line) yield;
      else if (line.offset > pageEnd && isSettled(window.transcript, pageEnd, ahead, standing)) {
        window.isAtEnd = false;
        break;
      } else window.apply(line);
    }
    if (window.holds(bytes >= enoughBytes ? 0 : limit, cursor)) return window;
    // Aim a little past what the items found so far suggest, since falling short means reading it all again.
    const shortfall = limit / (entriesBefore(window.transcript.entries, cursor).length + 1);
    const next = Math.ceil(bytes * Math.min(Math.max(1.3 * shortfall, 2), 6));
    bytes = bytes < enoughBytes ? Math.min(next, enoughBytes) : next;
  }
}

/** Past the items that are wanted, only the results of their tool calls matter. */
function isSettled(transcript: Transcript, pageEnd: number, ahead: number, standing?: Set<number>): boolean {
  if (ahead === 0) return !transcript.hasOpenCallUpTo(pageEnd);
  const { entries } = transcript;
  const next = entries[entries.findLastIndex((entry) => entry.offset <= pageEnd) + ahead + 1];
  return next !== undefined && standing?.has(next.offset) !== false && !transcript.hasOpenCallUpTo(next.offset);
}

/** Runs a read to its end, and lets other work in between its steps. */
export async function paced<T>(steps: Generator<void, T>): Promise<T> {
  let step = steps.next();
  for (; !step.done; step = steps.next()) await setImmediate();
  return step.value;
}
