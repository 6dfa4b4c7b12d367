import type { Code, InlineCode, Nodes, Paragraph, RootContent } from "mdast";
import type { Criterion } from "../../protocol/check.ts";
import type { SpecProblem } from "../../protocol/spec.ts";
import { codeBlock } from "../../protocol/text.ts";
import { indented, inlineCode, singleLine } from "./markdown.ts";

export type Span = [start: number, end: number];

/** A criterion, and where its parts are in the file. */
export interface Placed {
  criterion: Criterion;
  /** Where its list item starts, and the one at the top of the list that holds it. */
  item: number;
  outermost: number;
  words: Span[];
  /** `parts` are the code with its label. */
  command?: { code: Span; isBlock: boolean; parts: Span[] };
  /** All that is its own, notes included. */
  blocks: Span[];
}

interface Block {
  node: Nodes;
  /** The list items around it, outermost first. */
  items: Nodes[];
}

export const CHECKBOX = /^\[[ xX]\](?:\s+|$)/;
const LABEL = String.raw`[*_]{0,2}(?:check|command)[*_]{0,2} ?:[*_]{0,2}`;
/** After a line start, a bracket, a dash or a sentence. In "the install command:" the word is prose. */
const LAST_LABEL = new RegExp(String.raw`(?:^|[\n([\u2013\u2014]|\s-|(?<=[.!?])[ \t]|(?<=\u3002))[ \t]*${LABEL}$`, "i");
const FIRST_LABEL = new RegExp(String.raw`^\s*${LABEL}`, "i");
const HOW = "Write the command as Check: `COMMAND`, in backticks, under its criterion.";

/** Each list item is a criterion. A command belongs to the criterion before it, however it is indented. */
export function readCriteria(text: string, section: RootContent[]): { placed: Placed[]; problems: SpecProblem[] } {
  const placed: Placed[] = [];
  const problems: SpecProblem[] = [];
  const complain = (node: Nodes, message: string, below = 0): unknown =>
    problems.push({ line: (node.position?.start.line ?? 1) + below, message });

  function addCommand(node: Nodes, code: Code | InlineCode, parts: Span[]): void {
    const [last, isBlock] = [placed.at(-1), code.type === "code"];
    const command = (isBlock ? code.value : code.value.replace(/\n\s*/g, " ")).trim();
    if (!last) complain(node, "This command has no criterion. Put a list item above it that says what it proves.");
    else if (last.command) complain(node, "This criterion has a command already. Join the two with &&.");
    else if (!command) complain(node, `The command is empty. ${HOW}`);
    else [last.criterion.command, last.command] = [command, { code: spanOf(code), isBlock, parts }];
  }

  /** Gives the place of its label, if it has one. */
  function readParagraph(node: Paragraph, items: Nodes[], next: Nodes | undefined): Span | undefined {
    const { span, label, code } = splitParagraph(text, node, next?.type === "code");
    const [words, last, [outermost], item] = [text.slice(...span), placed.at(-1), items, items.at(-1)];
    const startsItem = item?.type === "listItem" && item.children[0] === node;
    // A criterion may itself begin with the word.
    const stray = words
      .split("\n")
      .findIndex((line, at) => FIRST_LABEL.test(line) && (at > 0 || !startsItem || items.length > 1));
    if (stray >= 0) complain(node, `This command cannot be read. ${HOW}`, stray);
    else if (words && startsItem && outermost) {
      const starts = { item: spanOf(item)[0], outermost: spanOf(outermost)[0] };
      placed.push({ criterion: { text: singleLine(words) }, ...starts, words: [span], blocks: [] });
    } else if (words && item && last) {
      last.criterion.text += ` ${singleLine(words)}`;
      last.words.push(span);
    }
    if (label && code) addCommand(node, code, [label]);
    else if (label && next?.type === "code") addCommand(next, next, [label, spanOf(next)]);
    return label;
  }

  const blocks = section.flatMap((node) => flatten(node, []));
  let wasOwn = false;
  for (const [index, { node, items }] of blocks.entries()) {
    const [before, next] = [blocks[index - 1]?.node, blocks[index + 1]?.node];
    const label = node.type === "paragraph" ? readParagraph(node, items, next) : undefined;
    const last = placed.at(-1);
    const isCommand = last?.command?.code[0] === spanOf(node)[0];
    // Words that end in a colon bring an example.
    const isShown = before?.type === "paragraph" && /:[*_\s]*$/.test(sourceOf(text, before));
    if (node.type === "code" && items.length > 0 && !isShown && /^(sh|bash|shell)$/i.test(node.lang ?? ""))
      addCommand(node, node, [spanOf(node)]);

    const isOwn: boolean = items.length > 0 || isCommand || label !== undefined;
    const run = wasOwn ? last?.blocks.at(-1) : undefined;
    if (isOwn && run) run[1] = spanOf(node)[1];
    else if (isOwn) last?.blocks.push(spanOf(node));
    wasOwn = isOwn;
  }
  const prose = section.find(({ type }) => type === "paragraph" || type === "code");
  if (prose && !section.some(({ type }) => type === "list"))
    complain(prose, "The criteria must be a list. Start each with a dash and a space.");
  return { placed, problems };
}

/** `marker` is all that goes before the item's content. */
export function writeCriterion({ text, command }: Criterion, marker = "- "): string {
  // The box also keeps the text's first character from meaning something.
  return `${marker}[ ] ${text}${command ? `\n${writeCommand(command, marker)}` : ""}`;
}

/** For under an item with this marker. */
export function writeCommand(command: string, marker: string): string {
  const margin = marker.replace(/\S/g, " ");
  const code = command.includes("\n")
    ? indented(`\n${codeBlock(command, "sh")}`, `${margin}  `)
    : ` ${inlineCode(command)}`;
  return `${margin}- Check:${code}`;
}

/** As they will read back. Those with no words and no command are left out. */
export function tidyCriteria(criteria: Criterion[]): Criterion[] {
  return criteria.flatMap((given) => {
    const command = given.command?.replace(/\r\n?/g, "\n").trim();
    const text = singleLine(given.text) || (command ? `${inlineCode(singleLine(command))} succeeds` : "");
    return text ? [{ text, ...(command && { command }) }] : [];
  });
}

export function sourceOf(text: string, node: Nodes): string {
  return text.slice(...spanOf(node));
}

function spanOf({ position }: Nodes): Span {
  return [position?.start.offset ?? 0, position?.end.offset ?? 0];
}

function flatten(node: RootContent, items: Nodes[]): Block[] {
  if (node.type !== "list") return [{ node, items }];
  return node.children.flatMap((item) => item.children.flatMap((child) => flatten(child, [...items, item])));
}

/** `span` is that of its words. `label` runs from there to its end, and has `code` unless a block follows. */
function splitParagraph(
  text: string,
  node: Paragraph,
  isBeforeCode: boolean,
): { span: Span; label?: Span; code?: InlineCode } {
  const [first, end] = spanOf(node);
  const start = first + (CHECKBOX.exec(sourceOf(text, node))?.[0].length ?? 0);
  const upTo = (offset: number): string => text.slice(start, offset).trimEnd();
  function labelled(offset: number): { span: Span; label: Span } | undefined {
    const found = LAST_LABEL.exec(upTo(offset));
    if (!found) return undefined;
    const at = start + found.index;
    return { span: [start, start + upTo(at).length], label: [at + found[0].search(/\S/), end] };
  }
  const code = node.children.findLast((child) => child.type === "inlineCode");
  const inline = code && /^[.)\]\s]*$/.test(text.slice(spanOf(code)[1], end)) && labelled(spanOf(code)[0]);
  if (inline) return { ...inline, code };
  return (isBeforeCode && labelled(end)) || { span: [start, start + upTo(end).length] };
}
