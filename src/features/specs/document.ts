import type { Heading, Nodes, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { Recent } from "../../platform/recent.ts";
import type { Criterion } from "../../protocol/check.ts";
import type { SpecProblem } from "../../protocol/spec.ts";
import { CHECKBOX, readCriteria, sourceOf } from "./criteria.ts";
import type { Placed, Span } from "./criteria.ts";
import { lineAt, readFrontMatter } from "./front-matter.ts";
import { singleLine } from "./markdown.ts";

/** The parts that CodeTap writes, and writes again. Each lies between two comments. */
export type BlockName = "hints" | "described";

export interface SpecDocument {
  title: string;
  /** Up to the first heading. */
  description: string;
  /** The headings between the description and the criteria. */
  sections: string[];
  criteria: Criterion[];
  placed: Placed[];
  /** All other sections. */
  details: string;
  problems: SpecProblem[];
  /** The same for two files that read the same. The status and ticked boxes are no part of it. */
  meaning: string;
  /** `lead` is the description with its sections, and `criteria` all that is under that heading. */
  spans: { heading?: Span; description: Span; lead: Span; criteria?: Span } & { [name in BlockName]?: Span };
}

export const CRITERIA_HEADING = "## Acceptance criteria";
const IS_CRITERIA = /^(\d+[.)]? )?acceptance criteria ?:?$/i;
const MARK = /^<!-- (\/?)codetap:(hints|described)\b.*-->[^\S\n]*$/;

/** Only blocks and code spans matter here, and some texts would keep the parser on the rest for minutes. */
const UNUSED = ["attention", "autolink", "definition", "htmlText", "labelEnd", "labelStartImage", "labelStartLink"];
const MOST_LINES = 4000;
const TOO_DEEP = /^(?:[ \t]{0,4}(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){20}|^[ \t]{100,}[-*+\d]|[ \t]{2000}/m;
export const LARGEST_SPEC = 300_000;
export const TOO_LARGE = `It is over the limit of ${LARGEST_SPEC / 1000} kB or ${MOST_LINES} lines. Move the bulk into other files.`;

/** An edit reads its text several times, and an open screen asks again and again. */
const recent = new Recent<SpecDocument>(200);

/** `text` has \n for its line ends, and no byte order mark. */
export function parseSpec(text: string): SpecDocument {
  if (text.length > LARGEST_SPEC || lineAt(text, text.length) > MOST_LINES) return unreadable(TOO_LARGE);
  return recent.get(text, () => {
    const deep = tooDeepLine(text);
    return deep ? unreadable("This line is nested or indented too deeply. Flatten it.", deep) : read(text);
  });
}

export function unreadable(message: string, line = 1): SpecDocument {
  return { ...read(""), problems: [{ line, message }] };
}

/** In a code block such a line is only text. Where those are shows in a reading with the deep lines made harmless. */
function tooDeepLine(text: string): number | undefined {
  if (!TOO_DEEP.test(text)) return undefined;
  const lines = text.split("\n");
  const harmless = lines.map((line) => (TOO_DEEP.test(line) ? `${/^[ \t]{0,99}/.exec(line)?.[0]}x` : line)).join("\n");
  return lineOutsideCode(text, nodesOf(harmless, readFrontMatter(harmless).end), TOO_DEEP);
}

function lineOutsideCode(text: string, nodes: Nodes[], pattern: RegExp): number | undefined {
  const holds = (node: Nodes, line: number): boolean =>
    line > (node.position?.start.line ?? 0) &&
    line <= (node.position?.end.line ?? 0) &&
    (node.type === "code" || ("children" in node && node.children.some((child) => holds(child, line))));
  const index = text
    .split("\n")
    .findIndex((line, at) => pattern.test(line) && !nodes.some((node) => holds(node, at + 1)));
  return index < 0 ? undefined : index + 1;
}

function nodesOf(text: string, start: number): RootContent[] {
  // Blanked and not cut off, so that lines and offsets stay those of the file.
  return fromMarkdown(text.slice(0, start).replace(/[^\n]/g, " ") + text.slice(start), {
    extensions: [{ disable: { null: UNUSED } }],
  }).children;
}

function read(text: string): SpecDocument {
  const front = readFrontMatter(text);
  const nodes = nodesOf(text, front.end);
  const [heading, second] = nodes.filter(isCriteriaHeading);
  const named = front.fields.get("title")?.value;
  const [first] = nodes;
  const isTitle = first?.type === "heading" && first.depth === 1 && first !== heading;
  const title = named || (isTitle ? wordsOf(first) : "");
  const titleNode = isTitle && wordsOf(first) === title ? first : undefined;

  const after = heading ? nodes.slice(nodes.indexOf(heading) + 1) : [];
  const next = after.findIndex(
    (node) => markOf(node) ?? (node.type === "heading" && node.depth <= (heading?.depth ?? 0)),
  );
  const section = next < 0 ? after : after.slice(0, next);
  const { placed, problems: criteriaProblems } = readCriteria(text, section);
  const criteria = placed.map(({ criterion }) => criterion);
  const sectionEnd = heading && endOf(section.at(-1) ?? heading);
  const leadEnd = nodes.find((node) => node === heading || markOf(node))?.position?.start.offset ?? text.length;
  const lead = nodes.filter((node) => node !== titleNode && startOf(node) < leadEnd);
  const sections = lead.filter((node) => node.type === "heading");
  const descriptionEnd = sections[0] ? startOf(sections[0]) : leadEnd;
  const leadStart = titleNode ? endOf(titleNode) : front.end;
  const upTo = (end: number): Span => {
    const start = lead[0] && startOf(lead[0]) < end ? startOf(lead[0]) : leadStart;
    return [start, start + text.slice(start, end).trimEnd().length];
  };
  const description = upTo(descriptionEnd);

  const problems = [...front.problems, ...criteriaProblems, ...textProblems(text, nodes)];
  if (second)
    problems.push({ line: lineAt(text, startOf(second)), message: "The criteria have a heading already. Keep one." });
  if (problems.length === 0 && !title)
    problems.push({ line: 1, message: "The spec has no title. Put `title: ...` in its front matter." });
  if (problems.length === 0 && !heading)
    problems.push({
      line: lineAt(text, text.trimEnd().length),
      message: `The heading \`${CRITERIA_HEADING}\` is missing. Add it, with a list below.`,
    });

  const rest = [text.slice(descriptionEnd, heading && startOf(heading)), text.slice(sectionEnd ?? text.length)].join(
    "\n",
  );
  return {
    title,
    description: text.slice(...description).trim(),
    sections: sections.map(wordsOf),
    criteria,
    placed,
    details: rest
      .split("\n")
      .filter((line) => !MARK.test(line))
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim(),
    problems: problems.toSorted((a, b) => a.line - b.line),
    meaning: JSON.stringify([title, criteria, nodes.filter((node) => node !== titleNode).flatMap(meaningOf)]),
    spans: {
      heading: titleNode && [startOf(titleNode), endOf(titleNode)],
      description,
      lead: upTo(leadEnd),
      criteria: heading && [endOf(heading), endOf(section.at(-1) ?? heading)],
      hints: blockSpan(nodes, "hints"),
      described: blockSpan(nodes, "described"),
    },
  };
}

/** Faults that Markdown would take without a word, and that would hide what follows. */
function textProblems(text: string, nodes: RootContent[]): SpecProblem[] {
  const conflict = lineOutsideCode(text, nodes, /^<{7} /);
  if (conflict) return [{ line: conflict, message: "A merge conflict starts here. Resolve it." }];
  const unclosed = (node: Nodes): Nodes[] => {
    if ("children" in node) return node.children.flatMap(unclosed);
    const source = sourceOf(text, node).trim();
    if (node.type === "html") return source.startsWith("<!--") && !source.includes("-->") ? [node] : [];
    const fence = node.type === "code" ? /^(`{3,}|~{3,})/.exec(source)?.[0] : undefined;
    return fence && !(source.includes("\n") && source.endsWith(fence)) ? [node] : [];
  };
  return nodes
    .filter(({ type }) => type !== "blockquote")
    .flatMap(unclosed)
    .map((node) => ({
      line: lineAt(text, startOf(node)),
      message: `The ${node.type === "code" ? "code block" : "comment"} that starts here has no end. Close it.`,
    }));
}

function meaningOf(node: Nodes): string[] {
  if (node.type === "heading") return [wordsOf(node).toLowerCase()];
  if (node.type === "text")
    return [singleLine(node.value).replace(CHECKBOX, "").replace(/-{3,}/g, "---").replaceAll("*", "_")].filter(Boolean);
  if (node.type === "code" || node.type === "html") return [node.value.replace(/[^\S\n]+$/gm, "")];
  return "children" in node ? node.children.flatMap(meaningOf) : "value" in node ? [node.value] : [];
}

function isCriteriaHeading(node: RootContent): node is Heading {
  return node.type === "heading" && IS_CRITERIA.test(wordsOf(node).replace(/[*_]/g, ""));
}

function wordsOf(heading: Heading): string {
  const collect = (node: Nodes): string =>
    "children" in node ? node.children.map(collect).join("") : "value" in node ? node.value : "";
  return singleLine(collect(heading));
}

/** `hints` for the comment that opens that block, and `/hints` for the one that closes it. */
function markOf(node: RootContent): string | undefined {
  return node.type === "html" ? MARK.exec(node.value)?.slice(1, 3).join("") : undefined;
}

function blockSpan(nodes: RootContent[], name: BlockName): Span | undefined {
  const closing = nodes.findLastIndex((node) => markOf(node) === `/${name}`);
  return spanOf(
    nodes.findLast((node, index) => index < closing && markOf(node) === name),
    nodes[closing],
  );
}

function spanOf(first: Nodes | undefined, last: Nodes | undefined): Span | undefined {
  return first && last && [startOf(first), endOf(last)];
}

function startOf(node: Nodes): number {
  return node.position?.start.offset ?? 0;
}

function endOf(node: Nodes): number {
  return node.position?.end.offset ?? 0;
}
