import fs from "node:fs";
import { resolve } from "node:path";
import { isFolder } from "../../platform/files.ts";
import { addToNote } from "../../protocol/upload-rules.ts";

const MENTION = /(?<![\w\\])@(?:"([^"\n]+)"|([^\s"\\@]+))/g;
/** Gemini ends a name at any of these. */
const STOPS = /[\s,;!?()[\]{}'`\\]/g;
/** Gemini takes a file's whole path as a pattern, and one with an ellipsis for a piece of a log. */
const UNATTACHABLE = /\[.*\]|\{.*\}|[@+!]\(|\.{3}/;

/**
 * Gemini finds no file for `@"a b.txt"`, but it does once the name is escaped. Text that names no file stays as it is.
 * No spelling makes it attach a file such as `app/[id]/page.tsx`, so in a prompt its model is told to read that.
 */
export function spellMentions(given: string, cwd: string, as: "text" | "command"): string {
  const unattached = new Set<string>();
  const text = given.replace(MENTION, (whole, quoted: string | undefined, bare: string | undefined) => {
    const word = quoted ?? bare ?? "";
    const path = (quoted ? [quoted] : namesIn(word)).find((name) => fs.existsSync(resolve(cwd, name)));
    if (path === undefined) return whole;
    const full = resolve(cwd, path);
    if (UNATTACHABLE.test(full) && !isFolder(full)) unattached.add(full);
    return `@${path.replace(STOPS, "\\$&")}${word.slice(path.length)}`;
  });
  if (as === "command" || unattached.size === 0) return text;
  return addToNote(text, `The user meant to attach these files. Read them first: ${[...unattached].join(", ")}`);
}

/** Longest first, since the punctuation at its end may be the sentence's. */
function namesIn(word: string): string[] {
  const names = [word];
  while (names.length < 5 && /.[.,;:!?)\]}'`]$/.test(names.at(-1) ?? "")) names.push(word.slice(0, -names.length));
  return names;
}

/** Gemini also finds a file in the middle of a word, as in `x@.env`. */
export function withoutMentions(text: string): string {
  return text.replace(/(?<=\w)@(?=\S)/g, "\\@");
}
