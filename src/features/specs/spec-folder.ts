import fs from "node:fs";
import { dirname, extname, join } from "node:path";
import { diffArrays } from "diff";
import { decodeForRewrite, decodeText, errnoOf, listFolder, NOT_UTF8, writeAtomic } from "../../platform/files.ts";
import { Recent } from "../../platform/recent.ts";
import { randomHex, sha256 } from "../../platform/secrets.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { SpecAttachment } from "../../protocol/spec.ts";
import { UPLOAD_LIMIT } from "../../protocol/upload-rules.ts";
import { MEDIA_TYPES } from "./attachments.ts";
import type { NamedBytes } from "./attachments.ts";
import { LARGEST_SPEC, parseSpec, TOO_LARGE, unreadable } from "./document.ts";
import type { SpecDocument } from "./document.ts";
import { SPEC_FILE } from "./work-tree.ts";

/** A spec's files as they are at one moment. */
export interface SpecFiles {
  folder: string;
  path: string;
  text: string;
  document: SpecDocument;
  attachments: SpecAttachment[];
}

/** They are the user's files, for their repository. */
const FILE_MODE = 0o666;
const SETTLED_MS = 2000;
const digests = new Recent<string>(500);

export function readSpecFiles(folder: string): SpecFiles {
  const path = join(folder, SPEC_FILE);
  const attachments = listFolder(folder)
    .toSorted()
    .flatMap((name) => attachmentAt(folder, name) ?? []);
  const { text = "", fault } = readSpecText(path);
  return { folder, path, text, document: fault ? unreadable(fault) : parseSpec(text), attachments };
}

export function hashOf({ document, attachments }: SpecFiles): string {
  const contents = attachments.map((file) => [file.name, digestOf(file)]);
  return sha256(JSON.stringify([document.meaning, contents])).slice(0, 32);
}

export function withUnixLines(text: string): string {
  return text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}

/** The folder appears whole, or not at all. */
export function createSpecFolder(folder: string, text: string, files: NamedBytes[]): void {
  const partial = join(dirname(folder), `.new-${randomHex(6)}`);
  writing(folder, () => {
    const made = fs.mkdirSync(partial, { recursive: true });
    try {
      for (const { name, bytes } of [...files, { name: SPEC_FILE, bytes: text }])
        fs.writeFileSync(join(partial, name), bytes, { flush: true });
      fs.renameSync(partial, folder);
    } catch (error) {
      fs.rmSync(made ?? partial, { recursive: true, force: true });
      throw error;
    }
  });
}

/** The file keeps the byte order mark and the line ends that it had. */
export function updateSpecFolder(
  before: SpecFiles,
  text: string,
  added: NamedBytes[] = [],
  removed: string[] = [],
): void {
  const { folder, path } = before;
  writing(folder, () => {
    const { fault } = readSpecText(path);
    if (fault) throw new CodeTapError("conflict", `${path}: ${fault}`);
    const saved = decodeForRewrite(path, fs.readFileSync(path));
    const content = saved.bom + withLineEndsOf(saved.text, text);
    const fresh = added.filter(({ name }) => !removed.includes(name));
    try {
      for (const { name, bytes } of added) writeAtomic(join(folder, name), bytes, FILE_MODE);
      if (text !== before.text) writeAtomic(path, content);
    } catch (error) {
      for (const { name } of fresh) fs.rmSync(join(folder, name), { force: true });
      throw error;
    }
    for (const name of removed) if (!added.some((file) => file.name === name)) fs.rmSync(join(folder, name));
  });
}

/** Where a file mixes them, each line keeps its own, or that of the line that it replaces. */
function withLineEndsOf(saved: string, text: string): string {
  const ends = saved.match(/\r\n?|\n/g) ?? [];
  const [usual = "\n"] = ends;
  if (ends.every((end) => end === usual)) return text.replaceAll("\n", usual);
  let replaced: string[] = [];
  const next = diffArrays(saved.split(/\r\n?|\n/), text.split("\n")).flatMap(({ added, removed, value }) => {
    const own = added ? replaced : ends.splice(0, value.length);
    replaced = removed ? own : [];
    return removed ? [] : value.map((_, at) => own[at]);
  });
  return text.replace(/\n/g, () => next.shift() ?? usual);
}

/** Line ends count for nothing, since git may change them in a checkout. */
function digestOf({ path, mediaType }: SpecAttachment): string {
  const digest = (): string => {
    const bytes = fs.readFileSync(path);
    return sha256(/xml|json/.test(mediaType) ? decodeText(bytes).replaceAll("\r", "") : bytes);
  };
  try {
    const { ino, ctimeMs } = fs.statSync(path);
    // A second write within one tick of the file system's clock would leave the same time.
    return Date.now() - ctimeMs < SETTLED_MS ? digest() : digests.get(`${ino} ${ctimeMs} ${path}`, digest);
  } catch {
    return "unreadable";
  }
}

function attachmentAt(folder: string, name: string): SpecAttachment | undefined {
  const [path, mediaType] = [join(folder, name), MEDIA_TYPES[extname(name).toLowerCase()]];
  const stats = mediaType && !name.startsWith(".") ? fs.lstatSync(path, { throwIfNoEntry: false }) : undefined;
  if (!mediaType || !stats?.isFile() || stats.size > UPLOAD_LIMIT) return undefined;
  return { name, path, mediaType, size: stats.size };
}

function readSpecText(path: string): { text?: string; fault?: string } {
  try {
    const stats = fs.lstatSync(path);
    if (!stats.isFile()) return { fault: "It is a link or a folder. Make it a plain file." };
    // A character takes up to four bytes.
    if (stats.size > 4 * LARGEST_SPEC) return { fault: TOO_LARGE };
    // Strictly, so that nobody approves or runs a command that has lost characters.
    return { text: withUnixLines(decodeForRewrite(path, fs.readFileSync(path)).text) };
  } catch (error) {
    if (error instanceof CodeTapError) return { fault: NOT_UTF8 };
    return { fault: `It cannot be read (${errnoOf(error) ?? messageOf(error)}).` };
  }
}

function writing(folder: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    if (error instanceof CodeTapError) throw error;
    const cause = errnoOf(error) ?? messageOf(error);
    throw new CodeTapError(
      "bad_folder",
      `${folder} cannot be written (${cause}). See that ${dirname(folder)} is a folder that you may write to.`,
    );
  }
}
