import fs from "node:fs";
import { resolve } from "node:path";

/** Gemini finds no file for `@"a b.txt"`, but it does for `@a\ b.txt`. Other text in that shape stays as it is. */
export function spellMentions(text: string, cwd: string): string {
  return text.replace(/(?<![\w\\])@"([^"\n]+)"/g, (whole, path: string) =>
    fs.existsSync(resolve(cwd, path)) ? `@${path.replace(/[\s,;!?()[\]{}'`\\]/g, "\\$&")}` : whole,
  );
}

/** Gemini also finds a file in the middle of a word, as in `x@.env`. */
export function withoutMentions(text: string): string {
  return text.replace(/(?<=\w)@(?=\S)/g, "\\@");
}
