import { oneLine, plainText } from "../../protocol/text.ts";
import type { Turn } from "../../protocol/turn.ts";

const LENGTH = 200;
/** A line can have megabytes, and only its ends are of use. */
const LOOKED_AT = 2000;
const FENCE = /^\s*(```|~~~)/;
const HEADING = /^\s*(#{1,6}\s|\*\*[^*?？]+\*\*:?\s*$)/;
const LIST_ITEM = /^\s*([-*+•]|\d+[.)]|\(?[a-z]\))\s/i;
/** A full-width mark needs no space after it. */
const SENTENCE_END = /(?<=[.!?؟]["'”’)]*)\s+|(?<=[。！？])/u;
const ASKS = /[\p{L}\p{N}\p{Pe}\p{Pf}"'`] ?[?؟？]["'”’)]*$/u;

/** What a list shows of a reply. */
export function gistOfReply(reply: string): Pick<Turn, "firstLine" | "question"> {
  const all = plainText(reply).split("\n");
  const lines = outsideCode(all).filter(hasWords);
  // A heading such as "Summary" tells nothing.
  const first =
    lines.find((line) => !HEADING.test(line)) ?? lines[0] ?? all.find((line) => !FENCE.test(line) && hasWords(line));
  // The choices may follow the question, as a list.
  const lead = lines.findLast((line) => !LIST_ITEM.test(line) && !/^\s{2}/.test(line));
  const question = questionIn(lines.at(-1)) ?? questionIn(lead);
  return {
    firstLine: first && shown(first.slice(0, LOOKED_AT)),
    question: question && shown(question),
  };
}

function outsideCode(lines: string[]): string[] {
  let isInCode = false;
  return lines.filter((line) => (FENCE.test(line) ? ((isInCode = !isInCode), false) : !isInCode));
}

function hasWords(line: string): boolean {
  return /[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(line);
}

/** One more sentence may follow it, such as "Let me know." */
function questionIn(line: string | undefined): string | undefined {
  if (line === undefined || /^\s*[>|]/.test(line)) return undefined;
  // A mark in code asks nothing. Plain text has no NUL, so that can stand in for it.
  const masked = line.slice(-LOOKED_AT).replace(/`[^`]*`/g, (code) => code.replaceAll("?", "\0"));
  const sentences = withoutMarks(masked).trim().split(SENTENCE_END);
  return sentences
    .filter(hasWords)
    .slice(-2)
    .findLast((sentence) => ASKS.test(sentence))
    ?.replaceAll("\0", "?");
}

function withoutMarks(line: string): string {
  return line
    .replace(/^\s*(#{1,6}|>|[-*+•])\s+/, "")
    .replace(/!?\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .replace(/(?<![\w*/])(\*{1,3})([^\s*](?:[^*]*[^\s*])?)\1(?![\w*/])/g, "$2");
}

function shown(text: string): string {
  return oneLine(withoutMarks(text).replaceAll("`", ""), LENGTH);
}
