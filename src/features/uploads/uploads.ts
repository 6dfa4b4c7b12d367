import fs from "node:fs";
import { basename, dirname, extname, join, parse } from "node:path";
import { Readable } from "node:stream";
import type { CoreApi } from "../../core/api.ts";
import { listFolder, makePrivateFolder, removeIfEmpty, removeOlder, writeAtomic } from "../../platform/files.ts";
import { UPLOADS_KEPT_MS, uploadsFolder } from "../../platform/home.ts";
import type { Home } from "../../platform/home.ts";
import { randomHex } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { PDF, UPLOAD_LIMIT, uploadTooLarge } from "../../protocol/upload-rules.ts";
import type { NewFile, StoredUpload } from "../../protocol/upload.ts";
import { printPdf } from "./pdf.ts";

const MEDIA_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".webp": "image/webp",
  ".pdf": PDF,
};

/** Pictures and PDFs on their way to agents. Each is a folder in CodeTap's home, so no project is touched. */
export class Uploads {
  readonly #home: Home;
  readonly #outbox: Pick<CoreApi["outbox"], "unsettled">;
  readonly #pdfProgram: string;

  /** `pdfProgram` is the built `pdf-text.ts`. */
  constructor(home: Home, outbox: Pick<CoreApi["outbox"], "unsettled">, pdfProgram: string) {
    this.#pdfProgram = pdfProgram;
    this.#home = home;
    this.#outbox = outbox;
  }

  /** The same id again changes nothing. An upload is there whole, or not at all. */
  async save(sessionId: string, id: string, name: string, bytes: AsyncIterable<Buffer>): Promise<StoredUpload> {
    this.sweep();
    const folder = uploadsFolder(this.#home, sessionId);
    const partial = join(folder, `.${randomHex(8)}`);
    makePrivateFolder(partial);
    try {
      const received = join(partial, "received");
      await fs.promises.writeFile(received, limited(bytes, name), { mode: 0o600, flush: true });
      const path = join(partial, safeName(name) + (await extensionOf(received, name)));
      fs.renameSync(received, path);
      if (extname(path) === ".pdf") await this.#saveText(path);
      if (!this.find(sessionId, id)) fs.renameSync(partial, join(folder, id));
      return this.get(sessionId, id);
    } finally {
      fs.rmSync(partial, { recursive: true, force: true });
    }
  }

  /** For the first message of a session that is about to be made. If one is refused, none is kept. */
  async saveAll(sessionId: string, files: NewFile[]): Promise<StoredUpload[]> {
    const saved: StoredUpload[] = [];
    try {
      for (const [index, { name, base64 }] of files.entries())
        saved.push(await this.save(sessionId, `first-${index}`, name, Readable.from(Buffer.from(base64, "base64"))));
      return saved;
    } catch (error) {
      fs.rmSync(uploadsFolder(this.#home, sessionId), { recursive: true, force: true });
      throw error;
    }
  }

  /** For a text of our own that a prompt cannot hold. */
  saveText(sessionId: string, id: string, name: string, text: string): StoredUpload {
    const path = join(uploadsFolder(this.#home, sessionId), id, `${name}.txt`);
    makePrivateFolder(dirname(path));
    writeAtomic(path, text);
    return { id, name: basename(path), mediaType: "text/plain", path, size: Buffer.byteLength(text) };
  }

  get(sessionId: string, id: string): StoredUpload {
    const upload = this.find(sessionId, id);
    if (!upload) throw new CodeTapError("not_found", `This session has no upload "${id}". Attach the file again.`);
    return upload;
  }

  remove(sessionId: string, id: string): void {
    const folder = join(uploadsFolder(this.#home, sessionId), id);
    if (this.#isAwaited(folder))
      throw new CodeTapError("conflict", "A message that is on its way carries this upload. Cancel that first.");
    fs.rmSync(folder, { recursive: true, force: true });
  }

  /** Removes the old ones, unless a message still waits to carry them. */
  sweep(): void {
    for (const session of listFolder(this.#home.uploads).map((name) => join(this.#home.uploads, name))) {
      removeOlder(session, UPLOADS_KEPT_MS, (folder) => this.#isAwaited(folder));
      removeIfEmpty(session);
    }
  }

  /** Saves a PDF's text beside it. A scanned, locked or broken PDF has none, and is sent as it is. */
  async #saveText(pdf: string): Promise<void> {
    const { code, stdout } = await printPdf(this.#pdfProgram, pdf);
    const heading = `The text of ${basename(pdf)}, which lies beside this file. Its pictures are left out.`;
    if (code === 0 && stdout) fs.writeFileSync(`${pdf}.txt`, `${heading}\n\n${stdout}`, { mode: 0o600 });
  }

  #isAwaited(folder: string): boolean {
    return this.#outbox.unsettled().some(({ uploads }) => uploads?.some(({ path }) => path.startsWith(`${folder}/`)));
  }

  find(sessionId: string, id: string): StoredUpload | undefined {
    const folder = join(uploadsFolder(this.#home, sessionId), id);
    for (const name of listFolder(folder)) {
      const [path, mediaType] = [join(folder, name), MEDIA_TYPES[extname(name)]];
      const textPath = fs.existsSync(`${path}.txt`) ? `${path}.txt` : undefined;
      if (mediaType) return { id, name, mediaType, path, textPath, size: fs.statSync(path).size };
    }
    return undefined;
  }
}

/** Reads to the end even when there is too much: a browser that is cut off in mid-send never sees the reason. */
async function* limited(bytes: AsyncIterable<Buffer>, name: string): AsyncIterable<Buffer> {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size <= UPLOAD_LIMIT) yield chunk;
  }
  if (size > UPLOAD_LIMIT) throw uploadTooLarge(name);
}

/**
 * The extension follows from the content. Agents go by it, and a model refuses a picture of another type than it
 * claims.
 */
async function extensionOf(path: string, name: string): Promise<string> {
  const { fileTypeFromFile } = await import("file-type");
  const found = (await fileTypeFromFile(path).catch(() => undefined))?.ext;
  const extension = `.${found === "apng" ? "png" : found}`;
  if (extension in MEDIA_TYPES) return extension;
  throw new CodeTapError("unsupported", `"${name}" is not a PNG, JPEG, WebP or PDF file. Send it as one of those.`);
}

/** The path is typed into a prompt, so nothing in it may mean something to an agent or a shell. */
export function safeName(name: string): string {
  const words = parse(name.normalize("NFC")).name.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ["file"];
  return Array.from(words.join("-")).slice(0, 50).join("");
}
