import type { Readable } from "node:stream";

const NEWLINE = 0x0a;

/** Calls `take` with each line of a stream. `readline` would also split at U+2028. A line over `mostBytes` is cut short. */
export function onLines(stream: Readable, take: (line: Buffer) => void, mostBytes = Infinity): void {
  let pending: Buffer[] = [];
  let bytes = 0;
  const keep = (part: Buffer): void => {
    if (bytes < mostBytes) pending.push(part);
    bytes += part.length;
  };
  const flush = (): void => {
    const line = Buffer.concat(pending);
    [pending, bytes] = [[], 0];
    if (line.length > 0) take(line);
  };
  stream.on("end", flush).on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      keep(chunk.subarray(start, end));
      start = end + 1;
      flush();
    }
    keep(chunk.subarray(start));
  });
}
