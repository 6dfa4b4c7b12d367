import type { JsonRecord } from "../../../agents/conversation/format.ts";
import type { ConversationFiles } from "../../../agents/conversation/history.ts";
import { jsonLine, type Line, parseRecord } from "../../../agents/conversation/lines.ts";
import type { Identity } from "../../../agents/conversation/saved.ts";
import { Source } from "../../../agents/conversation/source.ts";
import { loadWindow, openWindow, Window } from "../../../agents/conversation/window.ts";
import type { Transcript } from "../../../agents/conversation/transcript.ts";
import { firstPromptIn, lastMessageIn } from "../../../core/api.ts";

/** A first prompt comes long before this, also behind a large picture. */
const MOST_HEAD_BYTES = 32 * 2 ** 20;
const MOST_HEAD_RECORDS = 200;
const TITLE_BYTES = { afterPrompt: 2048, atEnd: 8192 };
/** A few commands and notices may follow the last message. */
const END_ITEMS = 4;
const ITEM_BYTES = 6000;
const NEWLINE = 0x0a;

/** Without `identity`, the file is not listed. */
export type Skimmed = { identity: Identity; firstPrompt: string | null; title?: string } | { problem?: string };

interface Head {
  window: Window;
  records: JsonRecord[];
  firstPrompt: string | null;
}

/** What a list needs of a file, from its first lines and a few of its last. */
export function skim(agent: ConversationFiles, path: string, folders: () => Iterable<string>): Skimmed {
  const { format, saved } = agent;
  return (
    withSource(Source.open(path), (source) => {
      if (source.size === 0) return { problem: "It is empty." };
      const isDocument = format.isDocument?.(path);
      let head = isDocument ? undefined : quickHead(agent, source);
      let identity = head && saved.identify(path, head.records, folders);
      if (!head?.firstPrompt || identity?.cwd === undefined) {
        head = wholeHead(agent, source);
        if (head.records.length === 0) return { problem: "It has no readable record." };
        identity = saved.identify(path, head.records, folders);
      }
      if (!identity) return {};
      const { window } = head;
      if (identity.continues)
        head = withSource(Source.open(path, format.earlierParts), (all) => wholeHead(agent, all)) ?? head;
      const wasAnswered = head.window.transcript.entries.some(
        ({ item }) => item.kind === "assistant" || item.kind === "tool",
      );
      if (head.firstPrompt === null && !wasAnswered) return {};
      if (!isDocument) readTitles(window, source, saved.titleMarkers);
      return { identity, firstPrompt: head.firstPrompt, title: window.transcript.facts.title };
    }) ?? {}
  );
}

/** When the last message was written. It costs several times as much as a skim. */
export function readLastMessage({ format }: ConversationFiles, path: string): number | undefined {
  return withSource(Source.open(path, format.earlierParts), (source) => {
    const among = (limit: number): number | undefined => {
      const reading = loadWindow(format, source, { limit, detail: "text", firstWindowBytes: limit * ITEM_BYTES });
      let step = reading.next();
      while (!step.done) step = reading.next();
      return lastMessageOf(step.value.transcript);
    };
    return among(1) ?? among(END_ITEMS);
  });
}

/** A time that a wrong clock has put in the future would keep its conversation at the top. */
export function lastMessageOf({ entries }: Transcript): number | undefined {
  const now = Date.now();
  return lastMessageIn(entries.map(({ item }) => item).filter(({ at = 0 }) => at <= now));
}

/** Decoding and parsing are nearly all of the cost, and most of what precedes a prompt is the model's instructions. */
function quickHead({ format, saved }: ConversationFiles, source: Source): Head {
  const take = (bytes: Buffer, offset: number): Line | undefined => {
    const part = saved.skim(bytes);
    return part && jsonLine(part, offset);
  };
  const window = new Window(format, 0, "text", { take });
  return readHead(window, window.lines.read(source, Math.min(source.size, MOST_HEAD_BYTES)));
}

function wholeHead({ format }: ConversationFiles, source: Source): Head {
  const { window, lines } = openWindow(format, source, {
    start: 0,
    end: Math.min(source.size, MOST_HEAD_BYTES),
    detail: "text",
  });
  return readHead(window, lines);
}

function readHead(window: Window, lines: Iterable<Line | undefined>): Head {
  const { entries } = window.transcript;
  const records: JsonRecord[] = [];
  for (const line of lines) {
    if (!line) continue;
    const known = entries.length;
    window.apply(line);
    if (!line.damaged && records.length < MOST_HEAD_RECORDS) records.push(line.record);
    const firstPrompt = firstPromptIn(entries.slice(known).map(({ item }) => item));
    if (firstPrompt !== null) return { window, records, firstPrompt };
  }
  return { window, records, firstPrompt: null };
}

/** A title often follows the first prompt, and a newer one stands near the end. */
function readTitles(window: Window, source: Source, markers: Buffer[]): void {
  if (markers.length === 0) return;
  const { position } = window.lines;
  const tail = Math.max(position, source.size - TITLE_BYTES.atEnd);
  for (const bytes of [source.read(position, TITLE_BYTES.afterPrompt), source.read(tail, TITLE_BYTES.atEnd)]) {
    for (const marker of markers) {
      const index = bytes.lastIndexOf(marker);
      const end = index < 0 ? -1 : bytes.indexOf(NEWLINE, index);
      const record = end < 0 ? undefined : parseRecord(bytes.subarray(bytes.lastIndexOf(NEWLINE, index) + 1, end));
      if (record) window.apply({ record, offset: position });
    }
  }
}

function withSource<T>(source: Source | undefined, use: (source: Source) => T): T | undefined {
  try {
    return source && use(source);
  } finally {
    source?.close();
  }
}
