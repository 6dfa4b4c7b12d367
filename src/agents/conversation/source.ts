import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { errnoOf } from "../../platform/files.ts";
import { isCompressed, type OpenFile, openUnpacked } from "./compressed.ts";
import type { FilePart } from "./format.ts";

const FINGERPRINT_BYTES = 256;

/** A conversation's bytes: the parts of earlier files that it continues, then its own file. Close it after use. */
export class Source {
  readonly path: string;
  readonly stats: Stats;
  readonly size: number;
  readonly #parts: FilePart[];
  readonly #files = new Map<string, OpenFile>();

  /** Undefined when there is no such file. */
  static open(path: string, earlierParts?: (path: string) => FilePart[]): Source | undefined {
    let file: ReturnType<typeof openFile>;
    try {
      file = openFile(path);
    } catch (error) {
      if (["ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? "")) return undefined;
      throw error;
    }
    let source: Source | undefined;
    try {
      if (file.stats.isFile()) source = new Source(path, file, file.stats, earlierParts?.(path) ?? []);
      return source;
    } finally {
      if (!source) file.close();
    }
  }

  private constructor(path: string, file: OpenFile, stats: Stats, earlier: FilePart[]) {
    this.path = path;
    this.stats = stats;
    this.#parts = [...earlier, { path, length: file.size }];
    this.#files.set(path, file);
    this.size = this.#parts.reduce((sum, part) => sum + part.length, 0);
  }

  /** At most `length` bytes, and none only at the end. */
  read(offset: number, length: number): Buffer {
    let position = offset;
    for (const part of this.#parts) {
      if (position < part.length) {
        const buffer = Buffer.allocUnsafe(Math.min(length, part.length - position));
        return buffer.subarray(0, readSync(this.#descriptor(part.path), buffer, 0, buffer.length, position));
      }
      position -= part.length;
    }
    return Buffer.alloc(0);
  }

  /** The bytes just before `end`. They stay through an append, and change when the file is rewritten. */
  fingerprint(end: number): Buffer {
    const start = Math.max(0, end - FINGERPRINT_BYTES);
    return this.read(start, end - start);
  }

  close(): void {
    for (const file of this.#files.values()) file.close();
    this.#files.clear();
  }

  #descriptor(path: string): number {
    const file = this.#files.get(path) ?? openFile(path);
    this.#files.set(path, file);
    return file.descriptor;
  }
}

/** `stats` are those of the file as it lies on disk. */
function openFile(path: string): OpenFile & { stats: Stats } {
  // Without O_NONBLOCK, opening a named pipe would hang the process.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const close = (): void => closeSync(descriptor);
  let isInUse = false;
  try {
    const stats = fstatSync(descriptor);
    isInUse = !stats.isFile() || !isCompressed(path);
    return { ...(isInUse ? { descriptor, size: stats.size, close } : openUnpacked(descriptor, stats)), stats };
  } finally {
    if (!isInUse) close();
  }
}
