import fs from "node:fs/promises";
import { basename, resolve } from "node:path";
import { CodeTapError } from "../protocol/errors.ts";
import { UPLOAD_LIMIT, uploadTooLarge } from "../protocol/upload-rules.ts";
import { errnoOf } from "./files.ts";
import { isInside } from "./folders.ts";
import { expandTilde } from "./home.ts";

/** With `within`, only a file below that folder is read, wherever its links lead. */
export async function readAttachedFile(
  given: string,
  cwd: string,
  within?: string,
): Promise<{ name: string; bytes: Buffer }> {
  const path = resolve(cwd, expandTilde(given));
  try {
    const real = await fs.realpath(path);
    if (within && !isInside(within, real)) {
      throw new CodeTapError(
        "forbidden",
        `"${given}" leads outside the project. Copy it into the project, or give its content as base64.`,
      );
    }
    const stats = await fs.stat(real);
    // Opening a pipe or a device could wait for ever.
    if (!stats.isFile()) throw new CodeTapError("unsupported", `"${given}" is not a plain file. Name one.`);
    if (stats.size > UPLOAD_LIMIT) throw uploadTooLarge(given);
    return { name: basename(path), bytes: await fs.readFile(real) };
  } catch (error) {
    if (error instanceof CodeTapError) throw error;
    const cause = errnoOf(error) === "ENOENT" ? "does not exist" : `cannot be read (${errnoOf(error)})`;
    throw new CodeTapError("not_found", `"${given}" ${cause}. Check the path.`);
  }
}
