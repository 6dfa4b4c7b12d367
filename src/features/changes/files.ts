import fs from "node:fs/promises";
import { basename, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { decodeText, errnoOf, isFolder } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import type { ProjectEntry } from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";

/** The most bytes of a file or a diff that are shown. */
export const MOST_TEXT = 2 ** 20;
const MOST_PICTURE = 5 * 2 ** 20;
const MOST_ENTRIES = 2000;
/** Like git, we take a file for binary if it has a NUL within this many bytes. */
const SNIFFED = 8000;
const PICTURES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
};

/** A folder's entries or a file's content. Links are followed, but never out of the root. */
export function readEntry(root: string, path: string): Promise<ProjectEntry> {
  return explaining(path, async () => {
    const real = await realInside(root, path);
    const stats = await fs.stat(real);
    if (stats.isDirectory()) return readFolder(real);
    // Opening a pipe or a device could wait for ever.
    return stats.isFile() ? readFile(real, stats.size) : { kind: "binary", size: 0 };
  });
}

/** Reads a file as git would add it, so a link gives the text of its target. */
export function readUntracked(root: string, path: string): Promise<ProjectEntry> {
  return explaining(path, async () => {
    const link = join(await realInside(root, dirname(path)), basename(path));
    if (!(await fs.lstat(link)).isSymbolicLink()) return readEntry(root, path);
    const text = await fs.readlink(link);
    return { kind: "text", size: text.length, text, truncated: false };
  });
}

/** Throws if a path leads outside the root. Only its text is checked, so it need not exist. */
export function checkInside(root: string, path: string): void {
  if (isAbsolute(path) || !isInside(root, resolve(root, path))) throw outside(path);
}

async function realInside(root: string, path: string): Promise<string> {
  checkInside(root, path);
  const real = await fs.realpath(resolve(root, path));
  if (!isInside(await fs.realpath(root), real)) throw outside(path);
  return real;
}

function outside(path: string): CodeTapError {
  return new CodeTapError("forbidden", `"${path}" leads outside the project. Only what is inside it can be shown.`);
}

async function readFolder(folder: string): Promise<ProjectEntry> {
  const entries = (await fs.readdir(folder, { withFileTypes: true }))
    .filter(({ name }) => name !== ".git")
    .map((entry) => ({
      name: entry.name,
      isFolder: entry.isDirectory() || (entry.isSymbolicLink() && isFolder(join(folder, entry.name))),
    }))
    .toSorted((a, b) => Number(b.isFolder) - Number(a.isFolder) || a.name.localeCompare(b.name));
  return { kind: "folder", entries: entries.slice(0, MOST_ENTRIES), total: entries.length };
}

async function readFile(path: string, size: number): Promise<ProjectEntry> {
  const mediaType = PICTURES[extname(path).toLowerCase()];
  if (mediaType && size <= MOST_PICTURE)
    return { kind: "picture", size, mediaType, base64: await fs.readFile(path, "base64") };
  const file = await fs.open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(size, MOST_TEXT))).finally(() => file.close());
  const text = decodeText(buffer.subarray(0, bytesRead));
  if (text.slice(0, SNIFFED).includes("\0")) return { kind: "binary", size };
  const truncated = size > MOST_TEXT;
  return { kind: "text", size, truncated, text: truncated ? text.slice(0, text.lastIndexOf("\n") + 1) || text : text };
}

async function explaining(path: string, read: () => Promise<ProjectEntry>): Promise<ProjectEntry> {
  try {
    return await read();
  } catch (error) {
    const errno = errnoOf(error) ?? "";
    if (["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"].includes(errno))
      throw new CodeTapError("not_found", `The project has no "${path}". It may have been moved or deleted.`);
    if (["EACCES", "EPERM"].includes(errno))
      throw new CodeTapError("forbidden", `"${path}" may not be read by this user. Change its permissions.`);
    throw error;
  }
}
