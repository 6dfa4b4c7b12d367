import { extname, parse } from "node:path";
import { decodeText } from "../../platform/files.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { NewFile } from "../../protocol/upload.ts";
import { PDF, UPLOAD_LIMIT, uploadTooLarge } from "../../protocol/upload-rules.ts";
import { safeName } from "../uploads/uploads.ts";
import type { Size } from "./context/pictures.ts";
import type { TokenFile } from "./tokens/token-file.ts";

export interface NamedBytes {
  name: string;
  bytes: Buffer;
}

/** What a file turned out to be. Its name has the extension that fits. */
export interface Attachment extends NamedBytes {
  kind: string;
  size?: Size;
  text?: string;
  tokens?: TokenFile;
}

/** Resolves with the text, which may be empty, and rejects if the file is no PDF that can be opened. */
export type PdfReader = (bytes: Buffer) => Promise<string>;

export const MEDIA_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".webp": "image/webp",
  ".gif": "image/gif",
  ".svg": "image/svg+xml",
  ".pdf": PDF,
  ".json": "application/json",
};
const PICTURES: Record<string, string> = { png: "PNG", apng: "PNG", jpg: "JPEG", webp: "WebP", gif: "GIF" };
const TOKEN_NAME = /figma|design-tokens|tokens\.json|variables\.json/i;

/** Recognises a file by its content. A file that `isStored` beside a spec may hold tokens whatever its name is. */
export async function recognise(
  { name, bytes }: NamedBytes,
  readPdf: PdfReader,
  isStored = false,
): Promise<Attachment> {
  if (bytes.length > UPLOAD_LIMIT) throw uploadTooLarge(name);
  if (bytes.length === 0) throw new CodeTapError("unsupported", `"${name}" is empty. Attach it again.`);
  const found = await examine(bytes, readPdf, isStored || TOKEN_NAME.test(name)).catch((error: unknown) => {
    const cause = error instanceof RangeError ? "it is nested too deeply" : messageOf(error);
    throw new CodeTapError("unsupported", `"${name}" cannot be used: ${cause}. Export it again, or leave it out.`);
  });
  if (found) return { ...found, bytes, name: isStored ? name : safeName(name) + found.extension };
  throw new CodeTapError(
    "unsupported",
    `"${name}" is not a PNG, JPEG, WebP, GIF, SVG or PDF file, nor JSON with design tokens. Attach it as one of those.`,
  );
}

export function decodeBase64({ name, base64: text }: NewFile): NamedBytes {
  const base64 = text.replace(/^data:[^,]*;base64,/, "");
  if (!/[^\w+/=\s-]/.test(base64)) return { name, bytes: Buffer.from(base64, "base64") };
  throw new CodeTapError("bad_request", `The content of "${name}" is not base64. Encode the whole file.`);
}

/** Leaves out what is there already, and numbers a name that is taken. Some file systems ignore case. */
export function placeBeside(added: Attachment[], kept: Attachment[], otherNames: string[]): Attachment[] {
  const placed: Attachment[] = [];
  const taken = new Set(otherNames.map((name) => name.toLowerCase()));
  for (const file of added) {
    if ([...kept, ...placed].some(({ bytes }) => bytes.equals(file.bytes))) continue;
    let { name } = file;
    for (let count = 2; taken.has(name.toLowerCase()); count++)
      name = `${parse(file.name).name}-${count}${extname(file.name)}`;
    taken.add(name.toLowerCase());
    placed.push({ ...file, name });
  }
  return placed;
}

async function examine(
  bytes: Buffer,
  readPdf: PdfReader,
  isNamedTokens: boolean,
): Promise<(Omit<Attachment, keyof NamedBytes> & { extension: string }) | undefined> {
  const { fileTypeFromBuffer } = await import("file-type");
  const type = (await fileTypeFromBuffer(bytes).catch(() => undefined))?.ext ?? "";
  const kind = PICTURES[type];
  if (kind) {
    const { measurePicture } = await import("./context/pictures.ts");
    return { kind, extension: type === "apng" ? ".png" : `.${type}`, size: measurePicture(kind, bytes) };
  }
  // Illustrator's files are PDFs.
  if (type === "pdf" || type === "ai") return { kind: "PDF", extension: ".pdf", text: await readPdf(bytes) };
  const text = decodeText(bytes).trim();
  if (text.startsWith("<") && /<(\w+:)?svg[\s>]/.test(text)) {
    const svg = (await import("./context/svg.ts")).readSvg(text);
    return svg && { kind: "SVG", extension: ".svg", ...svg };
  }
  if (!/^(\{|\[|\/[/*])/.test(text)) return undefined;
  const tokens = (await import("./tokens/tokens.ts")).readTokens(text, isNamedTokens);
  return tokens && { kind: "design tokens", extension: ".json", tokens };
}
