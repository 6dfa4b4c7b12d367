import { readJsonc } from "../../platform/jsonc.ts";

/** Undefined for a broken file, since Gemini itself says best what is wrong with it. */
export function readLeniently(path: string): unknown {
  try {
    return readJsonc(path);
  } catch {
    return undefined;
  }
}
