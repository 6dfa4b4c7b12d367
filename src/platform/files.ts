import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { CodeTapError } from "../protocol/errors.ts";

export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function makePrivateFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  const uid = process.getuid?.();
  if (fs.lstatSync(path).uid !== uid || fs.statSync(path).uid !== uid) {
    throw new CodeTapError("bad_config", `${path} belongs to another user. Remove it, or choose another CODETAP_HOME.`);
  }
  // Even a change to the same mode wakes whoever watches the folder.
  if ((fs.statSync(path).mode & 0o7777) !== 0o700) fs.chmodSync(path, 0o700);
}

/** Readers see the old file or the new one. A symlink is followed and an existing file keeps its mode. */
export function writeAtomic(path: string, text: string | Buffer, newFileMode = 0o600): void {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const target = old ? fs.realpathSync.native(path) : path;
  const temporary = `${target}.${crypto.randomUUID().slice(-12)}.tmp`;
  fs.mkdirSync(dirname(target), { recursive: true });
  try {
    fs.writeFileSync(temporary, text, { mode: old ? old.mode & 0o777 : newFileMode, flush: true });
    fs.renameSync(temporary, target);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

/** A file that already has this text is left alone, so this then works on a full disk too. */
export function writeIfChanged(path: string, text: string, newFileMode?: number): void {
  if (readText(path) !== text) writeAtomic(path, text, newFileMode);
}

/** A text file however an editor saved it: with a BOM, or as UTF-16. Undefined if there is none. */
export function readText(path: string): string | undefined {
  try {
    return decodeText(fs.readFileSync(path));
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The Encoding Standard's "decode": UTF-8, or the encoding that a byte order mark names. */
export function decodeText(bytes: Buffer): string {
  return legacyHookDecode(bytes);
}

export const NOT_UTF8 = "It is not UTF-8 text. Save it as UTF-8, and try again.";

/**
 * For a file that will be written back, which is always as UTF-8. `bom` is what to put before the new text.
 * It refuses a file whose text does not stand for all its bytes, since writing that text would destroy them.
 */
export function decodeForRewrite(path: string, bytes: Buffer): { text: string; bom: string } {
  const text = decodeText(bytes);
  if (text.includes("\0") || (text.includes("\ufffd") && !isUtf8(bytes)))
    throw new CodeTapError("conflict", `${path}: ${NOT_UTF8}`);
  return { text, bom: getBOMEncoding(bytes) === "utf-8" ? "\ufeff" : "" };
}

/** Replaces the text of a user's file, and keeps its byte order mark. It refuses a file that would lose bytes by that. */
export function rewriteText(path: string, text: string): void {
  const bom = fs.existsSync(path) ? decodeForRewrite(path, fs.readFileSync(path)).bom : "";
  writeAtomic(path, bom + text);
}

/** Removes the entries of a folder that have not changed for so long. */
export function removeOlder(folder: string, ageMs: number, keep: (path: string) => boolean = () => false): void {
  for (const path of listFolder(folder).map((name) => join(folder, name))) {
    const changedAt = fs.lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - changedAt > ageMs && !keep(path)) fs.rmSync(path, { recursive: true, force: true });
  }
}

export function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It holds something, or is gone.
  }
}

export function listFolder(path: string): string[] {
  try {
    return fs.readdirSync(path);
  } catch {
    return [];
  }
}

/** Lists files at any depth. Links are not followed. */
export function filesUnder(folder: string): string[] {
  return listFolder(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    return stats?.isDirectory() ? filesUnder(path) : stats?.isFile() ? [path] : [];
  });
}

export function isFolder(path: string): boolean {
  try {
    return fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}

/** Like `lstat`, but gives undefined if the path is missing or cannot be read. */
export function statsOf(...path: string[]): fs.Stats | undefined {
  try {
    return fs.lstatSync(join(...path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}
