import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Decompress } from "fzstd";

const SUFFIX = ".zst";
const CHUNK_BYTES = 2 ** 20;
/** Unpacked files are kept for a while, since paging and forks read the same few again and again. */
const KEPT = { files: 4, ms: 60_000 };

export function isCompressed(path: string): boolean {
  return path.endsWith(SUFFIX);
}

/** The names that a file has in turn, for an agent that compresses old ones. The plain one is first. */
export function formsOf(path: string): [plain: string, compressed: string] {
  const plain = isCompressed(path) ? path.slice(0, -SUFFIX.length) : path;
  return [plain, plain + SUFFIX];
}

/** An open file that can be read at any offset. */
export interface OpenFile {
  descriptor: number;
  size: number;
  close(): void;
}

/** The unpacked files, oldest first. The key changes when the compressed file does. */
const recent = new Map<string, { share(): OpenFile; forget(): void }>();

/** What a zstd file holds. It is unpacked into a file that has no name, so that nothing is left behind. */
export function openUnpacked(descriptor: number, { dev, ino, size, ctimeMs }: fs.Stats): OpenFile {
  const key = [dev, ino, size, ctimeMs].join();
  const known = recent.get(key);
  if (known) return known.share();
  const unpacked = unpack(descriptor);
  let users = 1;
  const close = (): void => {
    if (--users === 0) fs.closeSync(unpacked.descriptor);
  };
  const timer = setTimeout(() => entry.forget(), KEPT.ms).unref();
  const entry = {
    share(): OpenFile {
      users++;
      return { ...unpacked, close };
    },
    forget(): void {
      clearTimeout(timer);
      recent.delete(key);
      close();
    },
  };
  recent.set(key, entry);
  if (recent.size > KEPT.files) recent.values().next().value?.forget();
  return entry.share();
}

function unpack(from: number): Omit<OpenFile, "close"> {
  const path = join(tmpdir(), `codetap-${crypto.randomUUID()}`);
  const descriptor = fs.openSync(path, "wx+", 0o600);
  try {
    fs.unlinkSync(path);
    const stream = new Decompress((bytes) => fs.writeFileSync(descriptor, bytes));
    for (let offset = 0, length = 1; length > 0; offset += length) {
      // The decoder keeps hold of what it is given.
      const chunk = new Uint8Array(CHUNK_BYTES);
      length = fs.readSync(from, chunk, 0, CHUNK_BYTES, offset);
      stream.push(chunk.subarray(0, length), length === 0);
    }
    return { descriptor, size: fs.fstatSync(descriptor).size };
  } catch (error) {
    fs.closeSync(descriptor);
    // The decoder's own errors have a number for a code.
    if (!(error instanceof Error && "code" in error && typeof error.code === "number")) throw error;
    throw Object.assign(new Error(`its compression is damaged: ${error.message}`), { code: "EILSEQ" });
  }
}
