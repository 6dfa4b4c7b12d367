// Gemini fills in what its environment lacks from the nearest `.env` file in or above its folder.
import fs from "node:fs";
import { isFolder, readText } from "../../platform/files.ts";
import { pathsAbove } from "../../platform/folders.ts";

export const KEY = "GEMINI_API_KEY";

/** In the order in which Gemini looks for them. */
export function envFilesAbove(folder: string): string[] {
  return pathsAbove(folder, ".gemini/.env", ".env").filter((path) => !isFolder(path));
}

export function namesIn(path: string): string[] {
  try {
    // A password manager may serve the file as a pipe, and reading that would block.
    if (!fs.statSync(path).isFile()) return [KEY];
    return [...(readText(path) ?? "").matchAll(/^\s*(?:export\s+)?([\w.-]+)(?=\s*[=:])/gm)].map(
      ([, name = ""]) => name,
    );
  } catch {
    return [];
  }
}
