import fs from "node:fs";
import { readText, writeAtomic } from "../../platform/files.ts";
import { newToken } from "../../platform/secrets.ts";

/** The owner is whoever can read this file. */
export function ensureOwnerToken(path: string): string {
  const token = readText(path)?.trim() || newToken();
  if (readText(path) !== token) writeAtomic(path, token);
  fs.chmodSync(path, 0o600);
  return token;
}
