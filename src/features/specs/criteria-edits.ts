// Turns one list of criteria into another with the smallest cuts, so that groups, notes, nesting and ticks stay.
import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import type { Criterion } from "../../protocol/check.ts";
import { codeBlock } from "../../protocol/text.ts";
import { writeCommand, writeCriterion } from "./criteria.ts";
import type { Placed, Span } from "./criteria.ts";
import { indented, inlineCode } from "./markdown.ts";

type Cut = [start: number, end: number, put: string];

/** `old` is not empty. */
export function rewriteCriteria(text: string, old: Placed[], wanted: Criterion[]): string {
  const becomes = match(old, wanted);
  const kept = new Set(becomes.values());
  const gone = old.filter((one) => !kept.has(one));
  const cuts = gone.flatMap(({ blocks }) => blocks.map((span) => withoutLines(text, span)));
  let before: Placed | undefined;
  let added = 0;
  for (const [index, criterion] of wanted.entries()) {
    const own = becomes.get(index);
    if (own) {
      cuts.push(...change(text, own, criterion));
      [before, added] = [own, 0];
      continue;
    }
    const next = old.find((one) => kept.has(one) && (!before || one.item > before.item));
    const neighbour = before ?? next;
    if (!neighbour) continue;
    // Above a nested criterion it is nested too, or that one would become its child.
    const like = next && next.item !== next.outermost ? next.item : neighbour.outermost;
    const marker = markerAt(text, like).replace(/\d+/, (number) => String(Number(number) + (before ? ++added : 0)));
    const moved = gone.find((one) => isSame(one, criterion));
    const item = moved ? move(text, moved, marker) : writeCriterion(criterion, marker);
    const at = before ? lineEnd(text, before.blocks.at(-1)?.[1] ?? before.item) : lineStart(text, neighbour.item) - 1;
    cuts.push([at, at, `\n${item}`]);
  }

  let [edited, done] = ["", 0];
  for (const [start, end, put] of cuts.toSorted((a, b) => a[0] - b[0] || a[1] - b[1])) {
    edited += text.slice(done, start) + put;
    done = Math.max(done, end);
  }
  return edited + text.slice(done);
}

/** The old criterion that each wanted one takes the place of: the same, else one like it, else the one that was there. */
function match(old: Placed[], wanted: Criterion[]): Map<number, Placed> {
  const becomes = new Map<number, Placed>();
  const isMoved = (a: Criterion, b: Criterion): boolean =>
    wanted.some((one) => isDeepStrictEqual(one, a)) || old.some((one) => isSame(one, b));
  const likenesses: ((a: Criterion, b: Criterion) => boolean)[] = [
    isDeepStrictEqual,
    (a, b) => !isMoved(a, b) && (a.text === b.text || (a.command !== undefined && a.command === b.command)),
    (a, b) => !isMoved(a, b),
  ];
  function pair([from, to]: Span, [first, last]: Span, level: number): void {
    const comparator = likenesses[level];
    if (!comparator) return;
    const criteria = old.slice(from, to).map(({ criterion }) => criterion);
    let [a, b, gapA, gapB] = [from, first, from, first];
    for (const { added, removed, count } of diffArrays(criteria, wanted.slice(first, last), { comparator })) {
      if (!added) a += count;
      if (!removed) b += count;
      if (added || removed) continue;
      pair([gapA, a - count], [gapB, b - count], level + 1);
      for (const [at, one] of old.slice(a - count, a).entries()) becomes.set(b - count + at, one);
      [gapA, gapB] = [a, b];
    }
    pair([gapA, to], [gapB, last], level + 1);
  }
  pair([0, old.length], [0, wanted.length], 0);
  return becomes;
}

function change(text: string, own: Placed, { text: words, command }: Criterion): Cut[] {
  const [[start, end] = [0, 0], ...more] = own.words;
  const cuts: Cut[] = [];
  const isReworded = words !== own.criterion.text;
  if (isReworded) {
    const needsBox = !/^\p{L}/u.test(words) && !text.slice(own.item, start).includes("[");
    cuts.push([start, end, needsBox ? `[ ] ${words}` : words]);
    cuts.push(...more.map((span) => withoutLines(text, span)));
  }
  const old = own.command;
  // What makes a label of "Check:" in the middle of a line may have gone with the old words.
  const isUprooted = isReworded && old?.parts.some(([from]) => isInWords(text, own, from));
  if (command === own.criterion.command && !isUprooted) return cuts;
  if (old && command && !isUprooted && (old.isBlock || !command.includes("\n"))) {
    const margin = text.slice(lineStart(text, old.code[0]), old.code[0]).replace(/\S/g, " ");
    const code = old.isBlock ? indented(codeBlock(command, "sh"), margin) : inlineCode(command);
    return [...cuts, [old.code[0], text.slice(0, old.code[1]).trimEnd().length, code]];
  }
  for (const part of old?.parts ?? []) {
    const owner = own.words.find(([, to]) => /^\s*$/.test(text.slice(to, part[0])) && to <= part[0]);
    cuts.push(isInWords(text, own, part[0]) ? [owner?.[1] ?? part[0], part[1], ""] : withoutLines(text, part));
  }
  const at = lineEnd(text, end);
  return command ? [...cuts, [at, at, `\n${writeCommand(command, markerAt(text, own.item))}`]] : cuts;
}

function move(text: string, { item, blocks }: Placed, marker: string): string {
  const from = markerAt(text, item).length;
  const source = blocks.map(([start, end]) => text.slice(lineStart(text, start), end)).join("\n\n");
  const margin = new RegExp(String.raw`(?<=\n) {${from}}`, "g");
  return marker + source.slice(from).replace(margin, marker.replace(/\S/g, " "));
}

function isSame({ criterion }: Placed, other: Criterion): boolean {
  return isDeepStrictEqual(criterion, other);
}

function isInWords(text: string, { words }: Placed, offset: number): boolean {
  return words.some(([, end]) => lineStart(text, end) === lineStart(text, offset));
}

/** From the start of the line to the item's content. */
function markerAt(text: string, item: number): string {
  return text.slice(lineStart(text, item), item) + (/^\S+[ \t]*/.exec(text.slice(item))?.[0] ?? "- ");
}

/** With the line break before them, and an empty line that would be one too many. */
function withoutLines(text: string, [start, end]: Span): Cut {
  const [from, to] = [lineStart(text, start) - 1, lineEnd(text, end)];
  return [text[from - 1] === "\n" && (text[to + 1] ?? "\n") === "\n" ? from - 1 : from, to, ""];
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset - 1) + 1;
}

function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}
