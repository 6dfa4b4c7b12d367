import { squash } from "./text.ts";
import { withoutUploads } from "./upload-rules.ts";

/** Agents change whitespace and mark pictures; we may have added notes on files, escaped text, or spelt an `@file` anew. */
export function comparable(text: string): string {
  return squash(withoutUploads(text)).replace(/[\\"]/g, "");
}
