import { CodeTapError } from "../../protocol/errors.ts";

/** A shell can sit in a folder that has been removed. */
export function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    throw new CodeTapError("bad_folder", "The current folder no longer exists. Change to one that does.");
  }
}
