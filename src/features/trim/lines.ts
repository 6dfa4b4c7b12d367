import fs from "node:fs";
import type { JsonRecord } from "../../agents/conversation/format.ts";
import { isRecord } from "../../agents/conversation/lenient.ts";
import { parseJson } from "../../platform/files.ts";

const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_BYTES = 64 * 1024 * 1024;

/** Every byte of a file, a line at a time. A line too long to hold comes in pieces, none of which is a record. */
export async function* linesOf(path: string, length = Infinity): AsyncGenerator<Buffer> {
  if (length === 0) return;
  const stream: AsyncIterable<Buffer> = fs.createReadStream(path, { end: length - 1, highWaterMark: CHUNK_BYTES });
  let pending: Buffer[] = [];
  for await (let chunk of stream) {
    for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE)) {
      const end = chunk.subarray(0, index + 1);
      yield pending.length > 0 ? Buffer.concat([...pending, end]) : end;
      pending = [];
      chunk = chunk.subarray(index + 1);
    }
    if (chunk.length > 0) pending.push(chunk);
    if (pending.length * CHUNK_BYTES > MAX_LINE_BYTES) yield* pending.splice(0);
  }
  if (pending.length > 0) yield Buffer.concat(pending);
}

/** Where a line's record starts: after a byte order mark, or after the NULs that a crash can leave. */
export function recordStart(line: Buffer): number {
  const start = line.indexOf("{");
  return start > 0 && /^(?:\xef\xbb\xbf)?[\0\s]*$/.test(line.toString("latin1", 0, start)) ? start : 0;
}

export function recordOf(line: Buffer): JsonRecord | undefined {
  const value = parseJson(line.toString("utf8", recordStart(line)));
  return isRecord(value) ? value : undefined;
}
