// How text is cut into tokens, for the index and for a query alike. Each punctuation mark and each character of a
// script without spaces is a token of its own, so that any run of them can be found as a phrase.

import { plainText } from "../../protocol/text.ts";

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30FC`;
const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{N}\p{M}]`;
const SINGLE = new RegExp(String.raw`[^\p{L}\p{N}\p{M}\s]|[${UNSPACED}]`, "gu");
const WORD = new RegExp(`^${LETTER}`, "u");
const ACCENTED = /[\u00c0-\u024f\u0370-\u03ff\u1e00-\u1eff\uff01-\uff5e]/g;
/** A search keeps one bit for each term, and has sixteen. */
const MOST_TERMS = 12;
const MOST_TOKENS = 64;

/** SQLite only splits at the spaces that `tokenize` has put. */
export const TOKENIZER = `ascii tokenchars '!"#$%&''()*+,-./:;<=>?@[\\]^_\`{|}~'`;

/** One word of a query, with whatever punctuation it has. */
export interface Term {
  tokens: string[];
  /** Its last token may be the start of a longer one. */
  isPrefix: boolean;
  /** Finds the same in folded text. */
  pattern: RegExp;
}

/** The form in which text is stored. */
export function normalize(text: string): string {
  return plainText(text)
    .toWellFormed()
    .normalize("NFC")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

/** Drops case and accents. The length stays the same, so that a match can be marked in the text itself. */
export function fold(text: string): string {
  return text
    .replace(ACCENTED, (char) => char.normalize("NFKD").charAt(0))
    .toLowerCase()
    .replaceAll("ς", "σ");
}

export function tokenize(text: string): string {
  return fold(text).replace(SINGLE, " $& ");
}

export function termsOf(query: string): Term[] {
  return [...new Set(normalize(query).split(" "))].slice(0, MOST_TERMS).flatMap((word) => termOf(word) ?? []);
}

/** Its last word may be the start of a longer one, unless that is one letter, which nearly everything would match. */
export function termOf(text: string): Term | undefined {
  const tokens = tokenize(normalize(text)).split(" ").filter(Boolean).slice(0, MOST_TOKENS);
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (first === undefined || last === undefined) return undefined;
  const isPrefix = WORD.test(last) && last.length > 1;
  const body = tokens.map((token) => token.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(" ?");
  const [before, after] = [
    WORD.test(first) ? `(?<!${LETTER})` : "",
    WORD.test(last) && !isPrefix ? `(?!${LETTER})` : "",
  ];
  return {
    tokens,
    isPrefix,
    pattern: new RegExp(before + body + after, "gu"),
  };
}
