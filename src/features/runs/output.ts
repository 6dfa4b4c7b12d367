import fs from "node:fs";
import type { JsonRecord } from "../../agents/conversation/format.ts";
import { isRecord } from "../../agents/conversation/lenient.ts";
import { parseJson } from "../../platform/files.ts";

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;
/** How many braces of one noisy line are tried, at each end. */
const MOST_TRIES = 8;

/** The JSON object in a line. Wrappers, shells and the agents themselves print other things before and after it. */
export function recordIn(line: string): JsonRecord | undefined {
  let start = line.indexOf("{");
  for (let starts = 0; start >= 0 && starts < MOST_TRIES; starts++, start = line.indexOf("{", start + 1)) {
    let end = line.lastIndexOf("}");
    for (let ends = 0; end > start && ends < MOST_TRIES; ends++, end = line.lastIndexOf("}", end - 1)) {
      const value = parseJson(line.slice(start, end + 1));
      if (isRecord(value) && typeof value.type === "string") return value;
    }
  }
  return undefined;
}

/** Reads the records of a file that a process is writing. */
export class OutputReader {
  readonly #file: number;
  readonly #onRecord: (record: JsonRecord) => void;
  #unfinished: Buffer[] = [];

  constructor(path: string, onRecord: (record: JsonRecord) => void) {
    this.#file = fs.openSync(path, "r");
    this.#onRecord = onRecord;
  }

  /** As far as the file goes now. */
  read(): void {
    for (;;) {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      let rest = buffer.subarray(0, fs.readSync(this.#file, buffer));
      if (rest.length === 0) return;
      for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
        this.#unfinished.push(rest.subarray(0, end));
        rest = rest.subarray(end + 1);
        this.#endLine();
      }
      if (rest.length > 0) this.#unfinished.push(rest);
    }
  }

  /** The writer has ended, so a last line needs no newline. */
  readToEnd(): void {
    this.read();
    this.#endLine();
  }

  close(): void {
    fs.closeSync(this.#file);
  }

  #endLine(): void {
    const record = recordIn(Buffer.concat(this.#unfinished.splice(0)).toString());
    if (record) this.#onRecord(record);
  }
}
