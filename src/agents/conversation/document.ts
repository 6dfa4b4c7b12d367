import { parseJson } from "../../platform/files.ts";
import type { JsonRecord } from "./format.ts";
import { isRecord } from "./lenient.ts";
import { type Framing, type Line, parseRecord } from "./lines.ts";
import type { Source } from "./source.ts";

// A document is one JSON object whose lists hold the records. Each of its other fields counts as a record too.

const SPACE = 0x20;

/** Whether the document is indented as `JSON.stringify(document, null, 2)` does it. Reading can then start anywhere. */
export function isIndented(source: Source): boolean {
  return /^\uFEFF?\{\r?\n {2}"/.test(source.read(0, 16).toString());
}

export class IndentedRecords implements Framing {
  openAt: number | undefined;
  #lines: Buffer[] = [];

  take(bytes: Buffer, offset: number): Line | undefined {
    const { openAt } = this;
    // Most lines lie deep inside a record.
    const text = bytes[4] === SPACE && bytes[2] === SPACE ? "" : bytes.toString().trimEnd();
    if (text === "    {") {
      [this.openAt, this.#lines] = [offset, [bytes]];
      return openAt === undefined ? undefined : { record: {}, offset: openAt, damaged: true };
    }
    if (openAt === undefined) {
      const field = text.startsWith('  "') ? parseJson(`{${text.replace(/,$/, "")}}`) : undefined;
      return isRecord(field) ? { record: field, offset } : undefined;
    }
    if (!/^ {4}\},?$/.test(text)) return void this.#lines.push(bytes);
    const record = parseRecord(Buffer.concat([...this.#lines, Buffer.from("}")]));
    [this.openAt, this.#lines] = [undefined, []];
    return record ? { record, offset: openAt } : { record: {}, offset: openAt, damaged: true };
  }
}

/** Reads a document that another program has saved in another layout. The offsets are only numbers in order. */
export function wholeDocument(source: Source): Line[] {
  const document = parseRecord(source.read(0, source.size));
  if (!document) return source.size > 0 ? [{ record: {}, offset: 0, damaged: true }] : [];
  return Object.entries(document)
    .flatMap(([name, value]): JsonRecord[] => (Array.isArray(value) ? value.filter(isRecord) : [{ [name]: value }]))
    .map((record, offset) => ({ record, offset }));
}
