import fs from "node:fs";
import { resolve } from "node:path";

/** Gemini finds no file for `@"a b.txt"`, but it does for `@a\ b.txt`. Other text in that shape stays as it is. */
export function spellMentions(text: string, cwd: string): string {
  return text.replace(/(?<![\w\\])@"([^"\n]+)"/g, (whole, path: string) =>
    fs.existsSync(resolve(cwd, path)) ? `@${path.replace(/[\s,;!?()[\]{}'`\\]/g, "\\$&")}` : whole,
  );
}
