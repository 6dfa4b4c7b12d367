import { parseJson } from "../../platform/files.ts";
import type { JsonRecord } from "./format.ts";
import { isRecord } from "./lenient.ts";
import { Source } from "./source.ts";

/** Reads start small, since a list needs only the first lines of each file. */
const FIRST_CHUNK_BYTES = 16 * 1024;
export const CHUNK_BYTES = 128 * 1024;
const MAX_LINE_BYTES = 64 * 1024 * 1024;
const NEWLINE = 0x0a;
const CLOSING_BRACE = 0x7d;

export interface Line {
  record: JsonRecord;
  offset: number;
  /** Something here could not be read. The record is what could be saved of it, and may be empty. */
  damaged?: true;
}

/** Makes records of a file's lines. It is given each line in order, and may keep some for a later record. */
export interface Framing {
  take(bytes: Buffer, offset: number): Line | undefined;
  /** Where the record begins whose lines it is keeping. */
  openAt?: number;
}

export function parseRecord(bytes: Buffer): JsonRecord | undefined {
  // trim() also removes a byte order mark. A crash can leave NULs where data was not yet flushed.
  const text = bytes.toString().trim();
  const value = text ? (parseJson(text) ?? parseJson(text.replaceAll("\0", ""))) : undefined;
  return isRecord(value) ? value : undefined;
}

export function jsonLine(bytes: Buffer, offset: number): Line | undefined {
  const record = parseRecord(bytes);
  if (record) return { record, offset };
  const text = bytes.toString().trim();
  return text ? { record: lastObjectIn(text) ?? {}, offset, damaged: true } : undefined;
}

/**
 * Finds the whole record at the end of a damaged line. An agent that died in mid-line writes its next record onto the
 * same line.
 */
function lastObjectIn(text: string): JsonRecord | undefined {
  let [depth, inString] = [0, false];
  for (let index = text.endsWith("}") ? text.length - 1 : 0; index > 0; index--) {
    const char = text[index];
    if (char === '"' && !isEscaped(text, index)) inString = !inString;
    else if (!inString && char === "}") depth++;
    else if (!inString && char === "{" && --depth === 0) return [parseJson(text.slice(index))].find(isRecord);
  }
  return undefined;
}

function isEscaped(text: string, index: number): boolean {
  let start = index;
  while (text[start - 1] === "\\") start--;
  return (index - start) % 2 === 1;
}

/** Turns bytes into records. It splits on the newline byte, because `readline` also splits at U+2028. */
export class LineReader {
  /** The offset of the next byte to read. */
  position: number;
  readonly #framing: Framing;
  #lineStart: number;
  #pending: Buffer[] = [];
  #skipping: "first line" | "too long" | undefined;
  #chunkBytes = FIRST_CHUNK_BYTES;

  /** Starts with the first line that begins at or after `start`. */
  constructor(start: number, framing: Framing = { take: jsonLine }) {
    this.#framing = framing;
    this.#skipping = start > 0 ? "first line" : undefined;
    this.position = this.#lineStart = Math.max(0, start - 1);
  }

  /** Where the record begins that the file ends in the middle of. */
  get cutAt(): number | undefined {
    const hasStump = this.#pending.some((bytes) => /[^\s\0]/.test(bytes.toString()));
    return this.#framing.openAt ?? (hasStump ? this.#lineStart : undefined);
  }

  /** Reads up to `end`, and yields undefined after each chunk so that the caller can pause. */
  *read(source: Source, end: number): Generator<Line | undefined, void> {
    while (this.position < end) {
      let chunk = source.read(this.position, Math.min(this.#chunkBytes, end - this.position));
      this.#chunkBytes = Math.min(2 * this.#chunkBytes, CHUNK_BYTES);
      if (chunk.length === 0) break;
      for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE)) {
        this.#keep(chunk.subarray(0, index + 1));
        chunk = chunk.subarray(index + 1);
        const line = this.#parse();
        this.#beginLine();
        if (line) yield line;
      }
      this.#keep(chunk);
      yield undefined;
    }
    // The last record may lack its newline. Half a record never parses, and waits for the rest.
    if (this.#pending.at(-1)?.at(-1) !== CLOSING_BRACE) return;
    const last = this.#parse();
    if (last?.damaged) return;
    this.#beginLine();
    if (last) yield last;
  }

  #keep(bytes: Buffer): void {
    this.position += bytes.length;
    if (this.position - this.#lineStart > MAX_LINE_BYTES) this.#skipping ??= "too long";
    if (this.#skipping) this.#pending = [];
    else if (bytes.length > 0) this.#pending.push(bytes);
  }

  #parse(): Line | undefined {
    if (this.#skipping === "too long") return { record: {}, offset: this.#lineStart, damaged: true };
    const [first, second] = this.#pending;
    return first && this.#framing.take(second ? Buffer.concat(this.#pending) : first, this.#lineStart);
  }

  #beginLine(): void {
    this.#pending = [];
    this.#skipping = undefined;
    this.#lineStart = this.position;
  }
}

/** The first readable record in the first `maxBytes` of a file. */
export function readFirstRecord(path: string, maxBytes: number): JsonRecord | undefined {
  const source = Source.open(path);
  if (!source) return undefined;
  try {
    for (const line of new LineReader(0).read(source, Math.min(maxBytes, source.size))) {
      if (line && !line.damaged) return line.record;
    }
    return undefined;
  } finally {
    source.close();
  }
}
